"""Recordings laid out in time, with gaps between them: a folder from `passby record`, or any files.

`record` names a file by its start and sensor. On closing it adds the true length, which differs
from the file's own if the digitiser's rate is off: 20270131T070000.000Z_geophone_600.012s.wav.
"""

import heapq
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import accumulate, chain
from operator import attrgetter
from pathlib import Path
from typing import cast

import numpy as np

from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block
from edge_node.recordings.files import AUDIO_SUFFIXES
from edge_node.recordings.reading import BLOCK_S, Recording
from roadside.errors import UserError
from roadside.site.sensors import Channel

NAME = re.compile(r"(\d{8}T\d{6}\.\d{3}Z)_(microphone|geophone)(?:_(\d+\.\d+)s)?\.\w+")
# Starts are typed to the minute, so one file may seem to run this far into the next.
OVERLAP_S = 60.0


@dataclass(frozen=True)
class DatedRecording:
    path: Path
    numbers: Mapping[Channel, int]
    start_epoch_s: float
    duration_s: float

    @property
    def end_epoch_s(self) -> float:
        return self.start_epoch_s + self.duration_s


def recording_name(channel: Channel, start_epoch_s: float, duration_s: float | None = None) -> str:
    start = f"{datetime.fromtimestamp(round(start_epoch_s, 3), UTC):%Y%m%dT%H%M%S.%f}"[:-3]
    return f"{start}Z_{channel}{'' if duration_s is None else f'_{duration_s:.3f}s'}.wav"


def find_recordings(
    paths: Sequence[Path],
    starts_epoch_s: Sequence[float] = (),
    numbers: Mapping[Channel, int] | None = None,
) -> list[DatedRecording]:
    """Date each file by its start in the list, else by its name, else as following the last.

    A folder takes one start, for its first file, unless there are more starts than paths. A first
    file with no date starts in 1970. `numbers` applies to files not named by `record`.
    """
    groups = [_files_in(path) if path.is_dir() else [path] for path in paths]
    files = list(chain.from_iterable(groups))
    if len(starts_epoch_s) > len(files):
        cause = f"is given {len(starts_epoch_s)} times for {len(files)} recording(s)"
        raise UserError("--start", cause, "Give it once for each, in the same order")
    firsts = accumulate(map(len, groups), initial=0)
    places = firsts if len(starts_epoch_s) <= len(paths) else range(len(files))
    starts = dict(zip(places, starts_epoch_s, strict=False))
    recordings: list[DatedRecording] = []
    correction_s = 0.0  # a start given for a named file corrects the recorder's clock
    for index, path in enumerate(files):
        if not (dated := _named(path, correction_s)):
            after_s = recordings[-1].end_epoch_s if recordings else 0.0
            dated = DatedRecording(path, numbers or {"microphone": 1}, after_s, _duration_s(path))
        if index in starts:
            if NAME.fullmatch(path.name):
                correction_s += starts[index] - dated.start_epoch_s
            dated = replace(dated, start_epoch_s=starts[index])
        recordings.append(dated)
    return _in_order(recordings)


def _files_in(folder: Path) -> list[Path]:
    """In the order of their names, with part9 before part10."""
    files = list(filter(_is_recording, folder.iterdir()))
    if not files:
        raise UserError(folder, "holds no recordings", "Name a folder of WAV or FLAC files")
    # A site's recordings are simultaneous: end to end, each vehicle would count at every node.
    if (folder / "site.toml").exists() and sum(not NAME.fullmatch(f.name) for f in files) > 1:
        remedy = f"Name the recordings, or run `passby replay {folder / 'site.toml'}`"
        raise UserError(folder, "holds a whole site, not one node's recordings", remedy)
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name))


def _is_recording(path: Path) -> bool:
    """False also for a file that `record` had only just begun when the power failed."""
    named = NAME.fullmatch(path.name)
    just_begun = named and not named[3] and path.stat().st_size < 256
    return path.suffix.lower() in AUDIO_SUFFIXES and not (path.name.startswith(".") or just_begun)


def _named(path: Path, correction_s: float) -> DatedRecording | None:
    if not (named := NAME.fullmatch(path.name)):
        return None
    start, channel, duration = named.groups()
    own_s = _duration_s(path)
    # A file that was cut since no longer has the length in its name.
    duration_s = float(duration) if duration and abs(float(duration) / own_s - 1) < 0.1 else own_s
    start_epoch_s = datetime.fromisoformat(start).timestamp() + correction_s
    return DatedRecording(path, {cast(Channel, channel): 1}, start_epoch_s, duration_s)


def _duration_s(path: Path) -> float:
    with Recording(path) as recording:
        return recording.duration_s


def _in_order(recordings: list[DatedRecording]) -> list[DatedRecording]:
    ordered: list[DatedRecording] = []
    last: dict[Channel, DatedRecording] = {}
    for dated in sorted(recordings, key=attrgetter("start_epoch_s")):
        for before in [last[channel] for channel in dated.numbers if channel in last]:
            overlap_s = before.end_epoch_s - dated.start_epoch_s
            if overlap_s > min(OVERLAP_S, before.duration_s / 2):
                cause = f"starts {overlap_s:.0f} s before {before.path.name} ends"
                raise UserError(dated.path, cause, "Check each --start, and name each file once")
            if overlap_s > GAP_S / 2:
                dated = replace(dated, start_epoch_s=before.end_epoch_s)
        last.update(dict.fromkeys(dated.numbers, dated))
        ordered.append(dated)
    return ordered


def sensors_in(recordings: Sequence[DatedRecording]) -> list[Channel]:
    return list(dict.fromkeys(channel for dated in recordings for channel in dated.numbers))


def dated_blocks(
    recordings: Sequence[DatedRecording], report: Callable[[float], None] = lambda share: None
) -> Iterator[Block]:
    """Blocks timed from the first recording's start. An empty one says that a channel pauses."""
    origin_s = recordings[0].start_epoch_s
    tracks: dict[tuple[Channel, ...], list[DatedRecording]] = {}
    for dated in recordings:
        tracks.setdefault(tuple(dated.numbers), []).append(dated)
    total_s, done_s = sum(dated.duration_s * len(dated.numbers) for dated in recordings), 0.0
    streams = [_track_blocks(track, origin_s) for track in tracks.values()]
    for block in heapq.merge(*streams, key=attrgetter("start_s")):
        done_s += len(block.samples) / block.rate_hz
        report(done_s / total_s)
        yield block


def _track_blocks(track: list[DatedRecording], origin_s: float) -> Iterator[Block]:
    def pause(at_s: float) -> Iterator[Block]:
        return (Block(channel, np.empty(0, np.float32), 1, at_s) for channel in track[0].numbers)

    if track[0].start_epoch_s - origin_s > GAP_S:
        yield from pause(0.0)
    for dated, following in zip(track, [*track[1:], None], strict=True):
        start_s = dated.start_epoch_s - origin_s
        with Recording(dated.path) as recording:
            scale = dated.duration_s / recording.duration_s
            # Each block must start close enough to the last one's end not to look like a gap.
            seconds = min(BLOCK_S, GAP_S / 4 / abs(scale - 1)) if scale != 1 else BLOCK_S
            for block in recording.blocks(dated.numbers, seconds):
                yield replace(block, start_s=start_s + block.start_s * scale)
        if not following or following.start_epoch_s - dated.end_epoch_s > GAP_S:
            yield from pause(start_s + dated.duration_s)
