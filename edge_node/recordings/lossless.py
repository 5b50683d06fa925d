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
    return LosslessSound(path, file) if file.frames or chunks.samples_at else None
