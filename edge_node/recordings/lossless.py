"""Plain samples and FLAC, read with libsndfile."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from edge_node.recordings.wav_chunks import BareSamples, WavChunks
from roadside.errors import UserError

_PLAIN = ("PCM", "FLOAT", "DOUBLE")  # FLAC's subtypes are among them


class LosslessSound:
    seekable = True

    def __init__(self, path: Path, file: soundfile.SoundFile) -> None:
        self._path, self._file = path, file
        self.rate_hz: int = file.samplerate
        self.channel_count: int = file.channels
        self.frame_count: int = file.frames
        self.is_16_bit: bool = file.subtype == "PCM_16"
        self.tags: dict[str, str] = {"comment": file.comment}

    def frames(self, length: int, first: int) -> Iterator[tuple[int, np.ndarray]]:
        # Decoding 16-bit samples as they are, and scaling them later, is three times as fast.
        buffer = np.empty((length, self.channel_count), np.int16 if self.is_16_bit else np.float32)
        try:
            self._file.seek(first)
            while len(frames := self._file.read(out=buffer)):
                yield first, frames
                first += len(frames)
        except soundfile.LibsndfileError as error:
            cause = f"is damaged after {first / self.rate_hz:.0f} s ({error.error_string})"
            raise UserError(self._path, cause, "Copy it again") from error


class Wav24Sound(LosslessSound):
    """What most field recorders write. libsndfile would take longer than all the other work."""

    def __init__(self, path: Path, file: soundfile.SoundFile, samples_at: int) -> None:
        super().__init__(path, file)
        self._samples_at = samples_at

    def frames(self, length: int, first: int) -> Iterator[tuple[int, np.ndarray]]:
        """Each sample is read as 32 bits, with the byte before it as the lowest."""
        width = 3 * self.channel_count
        for start in range(first, self.frame_count, length):
            count, at = min(length, self.frame_count - start), self._samples_at + start * width
            try:
                content = np.fromfile(self._path, np.uint8, 1 + count * width, offset=at - 1)
            except OSError as error:
                raise UserError(self._path, str(error), "Copy it again") from error
            shape = (len(content) - 1) // width, self.channel_count
            yield start, np.ndarray(shape, "<i4", content, strides=(width, 3))


def open_lossless(path: Path, chunks: WavChunks, opened: ExitStack) -> LosslessSound | None:
    """None for another format, and for a file other than WAV whose header was not finished."""
    if path.suffix.lower() == ".mp3":  # libsndfile's decoder would print warnings
        return None
    try:
        file = opened.enter_context(soundfile.SoundFile(os.fsencode(path)))
        if not file.subtype.startswith(_PLAIN):
            return None
        if file.format == "FLAC":
            file.seek(file.frames - 1)
    except (soundfile.LibsndfileError, TypeError):
        return None
    if chunks.unfinished:
        samples = opened.enter_context(BareSamples(path, chunks.samples_at))
        layout = (file.samplerate, file.channels, file.subtype, "LITTLE", "RAW")
        file = opened.enter_context(soundfile.SoundFile(samples, "r", *layout))
    if chunks.samples_at and file.subtype == "PCM_24":
        return Wav24Sound(path, file, chunks.samples_at)
    return LosslessSound(path, file) if file.frames or chunks.samples_at else None
