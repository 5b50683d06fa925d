"""An AudioMoth's triggered recording, with its quiet spells put back.

While the sound is under its threshold, the recorder writes one block of 256 samples for the whole
spell. The first 32 are +1 or -1: the bits, lowest first, of the spell's length in blocks. The rest
are 0. The maker's app expands each spell to zeros. Either way the road was observed, and was quiet.
"""

import mmap
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from edge_node.recordings.lossless import LosslessSound
from edge_node.recordings.wav_chunks import WavChunks

BLOCK, BITS = 256, 32
PROBE = 2048  # samples: an eighth of the buffer that the recorder keeps or drops as a whole
NOISE_SAMPLES = 1 << 18
_ZEROS = bytes(2 * (BLOCK - BITS))
_ZERO_RUN = re.compile(rb"\0*")


def is_triggered(path: Path, chunks: WavChunks) -> bool:
    said = re.search(rb"AudioMoth.*(threshold|trigger)", chunks.metadata.get(b"LIST", b""))
    return bool(chunks.samples_at and (said or re.search(r"\d{6}T(?![\dA-Za-z])", path.stem)))


class TriggeredSound:
    seekable = False  # it is, but each opening searches the whole file for the spells

    def __init__(self, path: Path, stored: LosslessSound, samples_at: int) -> None:
        self._stored = stored
        self.rate_hz, self.channel_count, self.tags = stored.rate_hz, 1, stored.tags
        # Sound and spells in turn: where each starts in time, and in the file if it is sound.
        self._starts: list[int] = [0]
        self._places: list[int | None] = []
        place = 0
        for first, end, length in _spells(path, samples_at, stored.frame_count):
            self._starts += [at := self._starts[-1] + first - place, at + length]
            self._places += [place, None]
            place = end
        self._starts.append(self._starts[-1] + stored.frame_count - place)
        self._places.append(place)
        self.frame_count = self._starts[-1]

    def frames(self, length: int, first: int) -> Iterator[tuple[int, np.ndarray]]:
        for start in range(first, self.frame_count, length):
            at, end, parts = start, min(start + length, self.frame_count), []
            while at < end:
                index = bisect_right(self._starts, at) - 1
                count = min(end, self._starts[index + 1]) - at
                if (place := self._places[index]) is None:
                    count = min(count, NOISE_SAMPLES - at % NOISE_SAMPLES)
                    parts.append(self._noise[at % NOISE_SAMPLES :][:count])
                else:
                    parts.append(self._read(place + at - self._starts[index], count))
                at += count
            yield start, np.concatenate(parts)[:, None]

    def _read(self, place: int, count: int) -> np.ndarray:
        return next(self._stored.frames(count, place))[1][:, 0]

    @cached_property
    def _noise(self) -> np.ndarray:
        """Like the quietest sound beside a spell. Zeros would make every sound seem loud."""
        edges = [
            self._read(place + offset, PROBE)
            for place, length in zip(self._places, np.diff(self._starts).tolist(), strict=True)
            if place is not None and length >= PROBE
            for offset in (0, length - PROBE)
        ]
        quietest = min(edges, key=np.var, default=np.zeros(PROBE))
        gains = np.abs(np.fft.rfft((quietest - quietest.mean()) * np.hanning(PROBE), NOISE_SAMPLES))
        phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(gains)))
        noise = np.fft.irfft(gains * phases)
        return (quietest.mean() + noise * quietest.std() / (noise.std() or 1)).astype(np.int16)


def _spells(path: Path, samples_at: int, count: int) -> Iterator[tuple[int, int, int]]:
    """Each spell's first stored sample, the one after its last, and its true length."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        at, last = samples_at, samples_at + 2 * count
        while (start := content.find(_ZEROS, at, last)) >= 0:
            start += start % 2
            code = np.frombuffer(content[max(at, start - 2 * BITS) : start], "<i2")
            if len(code) == BITS and (np.abs(code) == 1).all() and code[-1] < 0:
                start, at = start - 2 * BITS, start + len(_ZEROS)
                length = BLOCK * sum(1 << bit for bit in range(BITS) if code[bit] > 0)
            else:
                run = _ZERO_RUN.match(content, start, last)
                at = (run.end() if run else start) // 2 * 2
                length = (at - start) // 2
            yield (start - samples_at) // 2, (at - samples_at) // 2, length
