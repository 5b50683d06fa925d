"""A sensor's unbroken blocks at the listener's rate."""

import numpy as np
import soxr

from edge_node.detection.events import Block, Samples
from edge_node.detection.ground_decimator import GroundDecimator
from edge_node.detection.spectra import RATE_HZ

_CHUNK_SAMPLES = 1 << 15


class Resampler:
    """It takes away each track's first sample, or a DC offset would start and end with a click."""

    def __init__(self, first: Block) -> None:
        self.offsets = [track[0] for track in first.tracks]
        is_ground = first.channel == "geophone" and GroundDecimator.suits(first.rate_hz)
        kind = GroundDecimator if is_ground else _SoxrStream
        self._streams = [kind(first.rate_hz, offset) for offset in self.offsets]

    def push(self, block: Block) -> list[Samples]:
        tracks = zip(self._streams, block.tracks, strict=True)
        return [stream.push(samples) for stream, samples in tracks]

    def finish(self) -> list[Samples]:
        return [stream.push(np.empty(0, np.float32), last=True) for stream in self._streams]


class _SoxrStream:
    def __init__(self, rate_hz: float, offset: float) -> None:
        self._stream = None if rate_hz == RATE_HZ else soxr.ResampleStream(rate_hz, RATE_HZ, 1)
        self._offset = offset

    def push(self, samples: Samples, last: bool = False) -> Samples:
        if self._stream is None:
            return samples - self._offset
        if len(samples) <= _CHUNK_SAMPLES:
            return self._stream.resample_chunk(samples - self._offset, last)
        # soxr keeps buffers of several times what it is given at once.
        starts = range(0, len(samples), _CHUNK_SAMPLES)
        return np.concatenate([self.push(samples[at : at + _CHUNK_SAMPLES]) for at in starts])
