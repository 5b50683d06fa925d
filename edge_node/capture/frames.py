"""The binary serial frame (docs/sensors.md): bytes in, runs of samples out, with no I/O."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from roadside.arrays import Floats, Floats32

SYNC = b"\xa5\x5a"
VERSION = 1
HEAD = struct.Struct("<2sBBHII")  # sync, version, channels, samples each, rate in Hz, counter
CRC = struct.Struct("<I")
# Bounds how long a damaged length can keep the framer waiting.
MAX_SAMPLE_BYTES = 2048
# A shorter loss is interpolated, so that one bad byte does not cut a pass in two.
LONGEST_PATCH_S = 0.1
FULL_SCALE = 32768


@dataclass(frozen=True, slots=True)
class Run:
    """Consecutive samples in the digitiser's own units, a column for each channel."""

    samples: Floats32 | Floats  # text may hold times, which need the longer type
    rate_hz: int  # 0 for text, which does not state it
    follows: bool  # False if an unknown time has passed since the last run
    patched: int = 0


class Framer:
    def __init__(self) -> None:
        self.newer_version: int | None = None
        self._rest = b""
        self._layout = (0, 0)  # channels and rate
        self._due = 0  # the counter of the next frame
        self._last = b""  # the last sample of each channel

    def feed(self, chunk: bytes) -> list[Run]:
        runs: list[Run] = []
        parts: list[bytes] = []
        follows, patched = True, 0
        for channels, rate_hz, counter, samples in self._frames(chunk):
            missing = (counter - self._due) % 2**32
            if (channels, rate_hz) != self._layout or missing > LONGEST_PATCH_S * rate_hz:
                runs += self._run(parts, follows, patched)
                parts, follows, patched = [], False, 0
                self._layout = (channels, rate_hz)
            elif missing:
                parts.append(_interpolate(self._last, samples[: 2 * channels], missing))
                patched += missing
            parts.append(samples)
            self._last = samples[-2 * channels :]
            self._due = counter + len(samples) // (2 * channels)
        return runs + self._run(parts, follows, patched)

    def _run(self, parts: list[bytes], follows: bool, patched: int) -> list[Run]:
        if not parts:
            return []
        channels, rate_hz = self._layout
        samples = np.frombuffer(b"".join(parts), "<i2").reshape(-1, channels)
        return [Run(samples.astype(np.float32), rate_hz, follows, patched)]

    def _frames(self, chunk: bytes) -> list[tuple[int, int, int, bytes]]:
        data, at, frames = self._rest + chunk, 0, []
        while 0 <= (at := data.find(SYNC, at)) <= len(data) - HEAD.size:
            _, version, channels, length, rate_hz, counter = HEAD.unpack_from(data, at)
            size = 2 * channels * length
            end = at + HEAD.size + size
            if 0 < size <= MAX_SAMPLE_BYTES:
                if end + CRC.size > len(data):
                    break
                if zlib.crc32(data[at:end]) == CRC.unpack_from(data, end)[0]:
                    if version == VERSION:
                        frames.append((channels, rate_hz, counter, data[end - size : end]))
                    else:
                        self.newer_version = version
                    at = end + CRC.size
                    continue
            at += 1
        self._rest = data[at:] if at >= 0 else data[-1:]
        return frames


def _interpolate(before: bytes, after: bytes, count: int) -> bytes:
    """A straight line between two samples, which clicks less than zeros or a held value."""
    first, last = np.frombuffer(before + after, "<i2").reshape(2, -1).astype(np.float32)
    shares = np.arange(1, count + 1)[:, None] / (count + 1)
    return np.rint(first + shares * (last - first)).astype("<i2").tobytes()
