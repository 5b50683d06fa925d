"""Sound files, read as blocks."""

import heapq
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from operator import attrgetter
from pathlib import Path

import numpy as np
import soundfile

from edge_node.classification.gate_model import load_gate
from edge_node.detection.events import Block, Pass, Samples
from edge_node.detection.listener import passes_in
from edge_node.detection.spectra import RATES_HZ, resample
from edge_node.recordings.unfinished_wav import samples_past_header
from roadside.errors import UserError
from roadside.site.sensors import Channel, Sensor

# Floats may hold 32-bit counts. What is larger, or not a number, is damage and would overflow.
LARGEST_SAMPLE = 2.0**31
LONGEST_CLIP_S = 600
# Long enough to hide Python's cost for each block, short enough to stay in the cache.
BLOCK_S = 12.0
BLOCK_SAMPLES = 240_000
_PLAIN = ("PCM", "FLOAT", "DOUBLE")
_CONVERT = "Convert it to WAV or FLAC, for example with `ffmpeg -i FILE out.wav`"


class Recording(AbstractContextManager["Recording"]):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._opened = ExitStack()
        try:
            with path.open("rb") as file:
                head = file.read(12)
        except OSError as error:
            raise UserError.from_os_error(error) from error
        if not head:
            raise UserError(path, "is empty", "Record or copy it again")
        try:
            self._file = self._open()
        except (soundfile.LibsndfileError, TypeError) as error:
            kind = "MP4 (AAC) audio, whatever its name" if b"ftyp" in head else "of unknown format"
            raise UserError(path, f"cannot be read: it is {kind}", _CONVERT) from error
        self.rate_hz = float(self._file.samplerate)
        self.channel_count: int = self._file.channels
        self.duration_s: float = self._file.frames / self.rate_hz
        if not self._file.frames:
            raise UserError(path, "holds no samples", "Record or copy it again")
        if not RATES_HZ[0] <= self.rate_hz <= RATES_HZ[1]:
            cause = f"has a rate of {self.rate_hz:g} Hz"
            raise UserError(path, cause, "Use a recording of {} to {} Hz".format(*RATES_HZ))

    def _open(self) -> soundfile.SoundFile:
        file = self._opened.enter_context(soundfile.SoundFile(os.fsencode(self.path)))
        if file.subtype.startswith(_PLAIN) and (samples := samples_past_header(self.path)):
            layout = (file.samplerate, file.channels, file.subtype, "LITTLE", "RAW")
            bare = soundfile.SoundFile(self._opened.enter_context(samples), "r", *layout)
            return self._opened.enter_context(bare)
        return file

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def blocks(self, numbers: Mapping[Channel, int], seconds: float = BLOCK_S) -> Iterator[Block]:
        """Blocks of the numbered channels, which count from 1."""
        for channel, number in numbers.items():
            if not 1 <= number <= self.channel_count:
                cause = f"has {self.channel_count} channel(s), so no {channel} on channel {number}"
                raise UserError(self.path, cause, "Choose a channel that it has, counting from 1")
        # Decoding 16-bit samples as they are, and scaling them here, is three times as fast.
        whole = self._file.subtype == "PCM_16"
        length = max(1, min(round(seconds * self.rate_hz), BLOCK_SAMPLES // self.channel_count))
        buffer = np.empty((length, self.channel_count), np.int16 if whole else np.float32)
        done = 0
        while len(frames := self._read(buffer, done)):
            for channel, number in numbers.items():
                samples = frames[:, number - 1].astype(np.float32)
                if whole:
                    samples *= 1 / 32768
                else:
                    self._zero_damaged(samples)
                yield Block(channel, samples, self.rate_hz, done / self.rate_hz)
            done += len(frames)

    def _zero_damaged(self, samples: Samples) -> None:
        damaged = ~(np.abs(samples) <= LARGEST_SAMPLE)
        if 2 * np.count_nonzero(damaged) > len(samples):
            cause = "holds numbers too large to be sound"
            raise UserError(self.path, cause, "Record or copy it again")
        samples[damaged] = 0

    def _read(self, buffer: np.ndarray, done: int) -> np.ndarray:
        try:
            return self._file.read(out=buffer)
        except soundfile.LibsndfileError as error:
            cause = f"is damaged after {done / self.rate_hz:.0f} s ({error.error_string})"
            raise UserError(self.path, cause, _CONVERT) from error


def read_clip(path: Path, number: int = 1) -> Samples:
    """One channel of a short file, at 4960 Hz."""
    with Recording(path) as clip:
        if clip.duration_s > LONGEST_CLIP_S:
            cause = f"is longer than {LONGEST_CLIP_S} s"
            raise UserError(path, cause, "Cut a clip for each vehicle, or use `passby replay`")
        blocks = [block.samples for block in clip.blocks({"microphone": number})]
    if not blocks:
        raise UserError(path, "holds no samples", "Record or copy it again")
    return resample(np.concatenate(blocks), clip.rate_hz)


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
        streams = [_to_the_end(each, files[each.path], seconds) for each in recordings]
        for block in heapq.merge(*streams, key=attrgetter("start_s")):
            report(block.start_s / duration_s)
            yield block


def _to_the_end(
    recording: Recording, numbers: Mapping[Channel, int], seconds: float
) -> Iterator[Block]:
    end_s = 0.0
    for block in recording.blocks(numbers, seconds):
        end_s = block.start_s + len(block.samples) / block.rate_hz
        yield block
    for channel in numbers:
        yield Block(channel, np.empty(0, np.float32), recording.rate_hz, end_s)


def passes_in_recordings(
    sensors: Mapping[Channel, Sensor],
    report: Callable[[float], None] = lambda share: None,
) -> Iterator[Pass]:
    return passes_in(recorded_blocks(sensors, report=report), sensors, load_gate())
