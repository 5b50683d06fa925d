"""Recorded or generated sound, played in real time."""

import fcntl
import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from io import FileIO
from itertools import dropwhile
from pathlib import Path
from threading import Event

from edge_node.capture.source import BLOCK_S, Source
from edge_node.detection.events import Block
from roadside.site.sensors import Channel, Sensor
from roadside.system.clock import boot_s

log = logging.getLogger(__name__)


class Playback(Source):
    """Plays blocks, timed from 0 and in order, as if they began at `start_s` on the boot clock."""

    reopens = False

    def __init__(
        self, channels: Collection[Channel], blocks: Iterable[Block], start_s: float
    ) -> None:
        self.channels = channels
        self._blocks = iter(blocks)
        self._start_s = start_s

    def blocks(self, stop: Event) -> Iterator[Block]:
        for block in self._blocks:
            start_s = self._start_s + block.start_s
            early_s = start_s + block.duration_s - boot_s()
            if early_s > 0 and stop.wait(early_s):
                return
            yield replace(block, start_s=start_s)


@dataclass(frozen=True)
class PlaybackStart:
    start_s: float  # when the files began, on the boot clock
    skip_s: float = 0.0


def play_files(sensors: Mapping[Channel, Sensor], start: PlaybackStart) -> Playback:
    from edge_node.recordings.reading import recorded_blocks

    for channel, sensor in sensors.items():
        next(recorded_blocks({channel: sensor}, BLOCK_S))  # a bad file is an error, not a gap
    blocks = recorded_blocks(sensors, BLOCK_S)
    remaining = dropwhile(lambda block: block.start_s < start.skip_s and len(block.samples), blocks)
    return Playback(list(sensors), remaining, start.start_s)


@contextmanager
def shared_start(folder: Path, node_id: str) -> Iterator[PlaybackStart]:
    """One start for the files of a site's nodes that run at once, or they could not be fused.

    The first node sets it. A later one catches up from the beginning of its files. One that is
    restarted continues from the present, so that it does not vote twice.
    """
    path = folder / "playback"
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            start = _join(path, stack.enter_context(path.open("ab+", buffering=0)), node_id)
        except OSError as error:
            log.warning("%s: %s. Files play from now, not in step.", path, error.strerror)
            start = PlaybackStart(boot_s())
        yield start


def _join(path: Path, playing: FileIO, node_id: str) -> PlaybackStart:
    """The file holds the start, then each node that has joined. Those that play keep it locked."""
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with suppress(BlockingIOError):  # another node is playing
            fcntl.flock(playing, fcntl.LOCK_EX | fcntl.LOCK_NB)
            playing.truncate(0)
        fcntl.flock(playing, fcntl.LOCK_SH)
        if not path.stat().st_size:
            playing.write(f"{boot_s()}\n".encode())
        start, *joined = path.read_text().split()
        playing.write(f"{node_id}\n".encode())
    return PlaybackStart(float(start), boot_s() - float(start) if node_id in joined else 0.0)
