"""A sensor's unbroken blocks at the listener's rate."""

import numpy as np
import soxr

from edge_node.detection.events import Block, Samples
from edge_node.detection.spectra import RATE_HZ


class Resampler:
    """It takes away each track's first sample, or a DC offset would start and end with a click."""

    def __init__(self, first: Block) -> None:
        self.offsets = [track[0] for track in first.tracks]
        self._streams = [soxr.ResampleStream(first.rate_hz, RATE_HZ, 1) for _ in first.tracks]

    def push(self, block: Block) -> list[Samples]:
        tracks = zip(self._streams, block.tracks, self.offsets, strict=True)
        return [stream.resample_chunk(samples - offset) for stream, samples, offset in tracks]

    def finish(self) -> list[Samples]:
        nothing = np.empty(0, np.float32)
        return [stream.resample_chunk(nothing, last=True) for stream in self._streams]
