"""Cuts a microphone's stream into stretches of 10 s, and keeps each until its passes are known."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.engine_noise import STRETCH_SAMPLES, Stretch
from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ


class StretchCutter:
    def __init__(self) -> None:
        self._parts: list[Samples] = []  # not yet in a stretch
        self._first_s = self._end_s = -math.inf  # of the stream
        self._waiting: deque[tuple[Stretch, float]] = deque()

    def push(self, samples: Samples, start_s: float) -> None:
        if abs(start_s - self._end_s) > GAP_S:
            self._flush()
            self._first_s = start_s
        self._parts.append(samples)
        self._end_s = start_s + len(samples) / RATE_HZ
        if (count := sum(map(len, self._parts))) >= STRETCH_SAMPLES:
            joined, whole = np.concatenate(self._parts), count - count % STRETCH_SAMPLES
            for first in range(0, whole, STRETCH_SAMPLES):
                self._wait(joined[first : first + STRETCH_SAMPLES].copy(), count - first)
            self._parts = [joined[whole:].copy()]

    def take(self, settled_s: float) -> Iterator[tuple[Stretch, float]]:
        """Those that have ended by then, each with its stream's start. A stream's last is short."""
        if settled_s == math.inf:
            self._flush()
        while self._waiting and self._waiting[0][0].end_s <= settled_s:
            yield self._waiting.popleft()

    def _wait(self, samples: Samples, before_end: int) -> None:
        start_s = round(self._end_s - before_end / RATE_HZ, 3)
        self._waiting.append((Stretch(samples, start_s), round(self._first_s, 3)))

    def _flush(self) -> None:
        if count := sum(map(len, self._parts)):
            self._wait(np.concatenate(self._parts), count)
        self._parts = []
