"""Sound files, read as blocks."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Protocol

import numpy as np

from edge_node.detection.events import Block, Samples, sensor_blocks
from edge_node.detection.spectra import RATES_HZ, resample
from edge_node.recordings.dead_channels import (
    MOST_PROBES,
    PROBE_EVERY_S,
    PROBE_S,
    first_live,
    levels_of,
    probe_starts_s,
)
from edge_node.recordings.lossless import open_lossless
from edge_node.recordings.triggered import TriggeredSound, is_triggered
from edge_node.recordings.wav_chunks import read_chunks
from roadside.errors import UserError
from roadside.site.sensors import Channel, Pair, Sensor

# Floats may hold 32-bit counts. What is larger, or not a number, is damage and would overflow.
LARGEST_SAMPLE = 2.0**31
LONGEST_CLIP_S = 600
# Long enough to hide Python's cost for each block, short enough to stay in the cache.
BLOCK_S = 12.0
BLOCK_SAMPLES = 480_000


class Decoder(Protocol):
    """One kind of file."""

    rate_hz: int
    channel_count: int
    tags: dict[str, str]
    seekable: bool

    @property
    def frame_count(self) -> int: ...

    def frames(self, length: int, first: int) -> Iterator[tuple[int, np.ndarray]]:
        """Up to `length` frames at a time, with the number of the first.

        They are floats, 16-bit, or the top 24 of 32 bits.
        """


class Recording(AbstractContextManager["Recording"]):
    def __init__(self, path: Path) -> None:
        self.path = path
        with ExitStack() as opened:
            try:
                self.chunks = read_chunks(path)
                if not path.stat().st_size:
                    raise UserError(path, "is empty", "Record or copy it again")
            except OSError as error:
                raise UserError.from_os_error(error) from error
            self._sound = sound = self._open(opened)
            self.rate_hz, self.channel_count = float(sound.rate_hz), sound.channel_count
            self.tags, self.seekable = sound.tags, sound.seekable
            self.triggered = isinstance(sound, TriggeredSound)
            if not RATES_HZ[0] <= self.rate_hz <= RATES_HZ[1]:
                cause = f"has a rate of {self.rate_hz:g} Hz"
                raise UserError(path, cause, "Use a recording of {} to {} Hz".format(*RATES_HZ))
            self._opened = opened.pop_all()

    def _open(self, opened: ExitStack) -> Decoder:
        if not (sound := open_lossless(self.path, self.chunks, opened)):
            from edge_node.recordings.compressed import CompressedSound  # a node stays light

            return CompressedSound(self.path, opened)
        if sound.channel_count == 1 and sound.is_16_bit and is_triggered(self.path, self.chunks):
            return TriggeredSound(self.path, sound, self.chunks.samples_at)
        return sound

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    @property
    def duration_s(self) -> float:
        if not self._sound.frame_count:
            raise UserError(self.path, "holds no samples", "Record or copy it again")
        return self._sound.frame_count / self.rate_hz

    def require(self, numbers: Mapping[Channel, int], pair: Pair | None = None) -> None:
        for channel, number in numbers.items():
            if not 1 <= number <= self.channel_count:
                cause = f"has {self.channel_count} channel(s), so no {channel} on channel {number}"
                raise UserError(self.path, cause, "Choose a channel that it has, counting from 1")
            if pair and channel == "microphone" and number == self.channel_count:
                cause = f"has no channel {number + 1} for the pair's second microphone"
                raise UserError(self.path, cause, "Record both in one file, or give no pair")

    def frames(self, seconds: float, start_s: float = 0.0) -> Iterator[tuple[float, np.ndarray]]:
        """A column for each channel, and when they start. Only a seekable file takes `start_s`."""
        length = max(1, min(round(seconds * self.rate_hz), BLOCK_SAMPLES // self.channel_count))
        for first, frames in self._sound.frames(length, round(start_s * self.rate_hz)):
            yield first / self.rate_hz, frames

    def blocks(
        self,
        numbers: Mapping[Channel, int],
        seconds: float = BLOCK_S,
        start_s: float = 0.0,
        pair: Pair | None = None,
    ) -> Iterator[Block]:
        """Blocks of the numbered channels, which count from 1."""
        self.require(numbers, pair)
        for at_s, frames in self.frames(seconds, start_s):
            track = partial(self._track, frames)
            yield from sensor_blocks(track, numbers, pair, self.rate_hz, at_s)

    def _track(self, frames: np.ndarray, index: int) -> Samples:
        if frames.dtype == np.int16 and self.channel_count == 2 and frames.flags.c_contiguous:
            # NumPy takes half of each 32-bit word twice as fast as it takes every second number.
            words = frames.view("<i4")[:, 0]
            return self._scaled((words >> 16 if index else words).astype(np.int16))
        return self._scaled(frames[:, index])

    def probe_levels(self) -> np.ndarray:
        """As `levels_of`. A file that is not seekable is probed in its first minute."""
        if self.seekable:
            probes = (next(self.frames(PROBE_S, at_s)) for at_s in probe_starts_s(self.duration_s))
            sounds = (self._scaled(frames) for _, frames in probes)
        else:
            first_minute = islice(self.frames(PROBE_EVERY_S), 1, MOST_PROBES)
            sounds = (self._scaled(frames) for _, frames in first_minute)
        return levels_of(sounds, self.rate_hz, self.channel_count)

    def _scaled(self, frames: np.ndarray) -> Samples:
        """A copy with full scale at 1, and with damaged samples set to 0."""
        if frames.dtype == np.int32:
            return np.multiply(frames >> 8, 2.0**-23, dtype=np.float32)
        samples = frames.astype(np.float32)
        if frames.dtype == np.int16:
            samples *= 1 / 32768
            return samples
        damaged = ~(np.abs(samples) <= LARGEST_SAMPLE)
        if 2 * np.count_nonzero(damaged) > samples.size:
            cause = "holds numbers too large to be sound"
            raise UserError(self.path, cause, "Record or copy it again")
        samples[damaged] = 0
        return samples


def read_clip(path: Path, number: int | None = 1) -> Samples:
    """One channel of a short file, at 4960 Hz. None means the first that is live."""
    with Recording(path) as clip:
        if clip.seekable:  # any other file must be read through to learn its length
            _require_short(path, clip.duration_s)
        if not number and clip.channel_count > 1:
            number = 1 + (first_live(clip.probe_levels()) or 0)
        blocks = []
        for block in clip.blocks({"microphone": number or 1}):
            _require_short(path, block.end_s)
            blocks.append(block.samples)
    if not blocks:
        raise UserError(path, "holds no samples", "Record or copy it again")
    return resample(np.concatenate(blocks), clip.rate_hz)


def _require_short(path: Path, length_s: float) -> None:
    if length_s > LONGEST_CLIP_S:
        cause = f"is longer than {LONGEST_CLIP_S} s"
        raise UserError(path, cause, "Cut a clip for each vehicle, or use `passby replay`")


def recorded_blocks(
    sensors: Mapping[Channel, Sensor],
    seconds: float = BLOCK_S,
    report: Callable[[float], None] = lambda share: None,
) -> Iterator[Block]:
    """The blocks of files that start together, in order of time. An empty one ends a channel."""
    files: dict[Path, dict[Channel, int]] = {}
    for channel, sensor in sensors.items():
        if sensor.file is None:
            raise UserError(channel, "is not a recording", 'Give it `{ file = "NAME.wav" }`')
        files.setdefault(sensor.file, {})[channel] = sensor.channel
    with ExitStack() as stack:
        recordings = [stack.enter_context(Recording(path)) for path in files]
        duration_s = max(recording.duration_s for recording in recordings)
        pair = sensors["microphone"].pair if "microphone" in sensors else None
        streams = [_to_the_end(each, files[each.path], seconds, pair) for each in recordings]
        for block in heapq.merge(*streams, key=attrgetter("start_s")):
            report(block.start_s / duration_s)
            yield block


def _to_the_end(
    recording: Recording, numbers: Mapping[Channel, int], seconds: float, pair: Pair | None
) -> Iterator[Block]:
    end_s = 0.0
    for block in recording.blocks(numbers, seconds, pair=pair):
        end_s = block.end_s
        yield block
    for channel in numbers:
        yield Block(channel, np.empty(0, np.float32), recording.rate_hz, end_s)
