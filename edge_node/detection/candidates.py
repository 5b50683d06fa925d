"""Finds the moments at which a vehicle may be passing the microphone. See models/detector.md.

The pass network gives each frame the probability that a vehicle is closest just then. Each local
maximum is a candidate, however weak, and the gate decides. Nothing is learnt here: a candidate
depends only on the sound of the minute before it and of the 2.3 s after it.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_node.detection.events import Samples
from edge_node.detection.frames import (
    BANDS,
    FEATURES,
    RECENT_FRAMES,
    SHORT_WINDOW,
    STEP,
    STEP_S,
    frame_features,
    level_of,
    network_input,
)
from edge_node.detection.peaks import FLOOR_WINDOW_S, Evidence, Peak, quantiles
from edge_node.detection.spectra import hop, power_spectra
from roadside.arrays import Floats32

# From `network_input` to a row for each frame: two logits, then the embedding.
PassNetwork = Callable[[Floats32], Floats32]

EMBEDDING = 24
# The frames that the network reads around each one. Those ahead delay every vote.
BEHIND, AHEAD = 42, 18
APART = 6  # a candidate is the likeliest frame within 0.56 s; nearer ones are one ragged pass
# Probabilities of 5% and of 0.5%, under which the gate accepts almost nothing.
MIN_LOGITS = (-3.0, -5.3)
FLOOR_SHARE = 0.1

_PADDING = BEHIND + RECENT_FRAMES - 1
_FIRST_SAMPLE = (hop(SHORT_WINDOW) + SHORT_WINDOW) / 2  # the middle of the first frame
_NEARBY_BEFORE = 20
_EDGE_FRAMES = 3  # nearer to a stream's end, the vehicle may have passed outside it
_BATCH_FRAMES = 2  # halves the calls of a live node, for 0.1 s of delay
_FLOOR_FRAMES = round(FLOOR_WINDOW_S / STEP_S)
_SMOOTHING = np.array([1, 3, 5, 6, 5, 3, 1], np.float32) / 24
_SMOOTHING_REACH = 2 + len(_SMOOTHING) // 2  # with the median's
_OFFSETS = np.arange(-4, 5)


class CandidateFinder:
    def __init__(self, network: PassNetwork) -> None:
        self._network = network
        self._samples: Samples = np.empty(0, np.float32)  # not yet in a frame
        self._frames = np.empty((0, FEATURES), np.float32)  # the latest
        self._count = 0  # of all frames so far
        self._scored = 0  # how many of them the network has given a row
        self._rows = np.full((_NEARBY_BEFORE + APART, 2 + EMBEDDING), -20, np.float32)

    @property
    def floor_db(self) -> float | None:
        levels_db = level_of(self._frames[-min(self._count, _FLOOR_FRAMES) :])
        return quantiles(levels_db, FLOOR_SHARE)[0] if self._count else None

    @property
    def settled_sample(self) -> float:
        return sample_of(self._scored - APART + _OFFSETS[0])

    def push(self, samples: Samples) -> list[Peak]:
        self._samples = np.concatenate((self._samples, samples))
        if len(self._samples) < _BATCH_FRAMES * STEP + SHORT_WINDOW:
            return []
        return self.push_frames(self._take_frames())

    def push_frames(self, frames: Floats32) -> list[Peak]:
        before = self._frames if self._count else frames[:1].repeat(_PADDING, axis=0)
        self._frames = np.concatenate((before[-_FLOOR_FRAMES - _PADDING :], frames))
        self._count += len(frames)
        return self._search()

    def finish(self) -> list[Peak]:
        peaks = self.push_frames(self._take_frames())
        last = sample_of(self._count - _EDGE_FRAMES)
        peaks += self.push_frames(self._frames[-1:].repeat(AHEAD + APART, axis=0))
        return [peak for peak in peaks if peak.sample < last]

    def peak_at(self, sample: float) -> Peak:
        """The level around a moment of the last 15 s, which must be 1.8 s past."""
        at = max(0.0, (sample - _FIRST_SAMPLE) / STEP)
        frame = int(at)
        index = len(self._frames) - (self._count - frame)
        before = min(frame, _FLOOR_FRAMES * 3 // 4)
        frames = self._frames[index - before - _SMOOTHING_REACH : index + AHEAD + 1]
        return Peak(sample, _smoothed(level_of(frames)), before + at - frame, STEP_S, FLOOR_SHARE)

    def _take_frames(self) -> Floats32:
        frames = frame_features(power_spectra(self._samples, SHORT_WINDOW))
        self._samples = self._samples[len(frames) * STEP :]
        return frames

    def _search(self) -> list[Peak]:
        fresh = self._count - AHEAD - self._scored
        if fresh < 1:
            return []
        scored = self._network(network_input(self._frames[-_PADDING - fresh - AHEAD :]))
        rows = np.concatenate((self._rows, scored))
        self._rows = rows[fresh:]
        first = self._scored - APART  # the first frame whose neighbours are now all scored
        self._scored += fresh
        peaks = []
        logits = rows[:, 0]
        likely = (rows[_NEARBY_BEFORE:-APART, :2] > MIN_LOGITS).all(axis=1)
        likely &= logits[_NEARBY_BEFORE:-APART] >= logits[_NEARBY_BEFORE + 1 : 1 - APART]
        likely &= logits[_NEARBY_BEFORE:-APART] > logits[_NEARBY_BEFORE - 1 : -1 - APART]
        for index in np.flatnonzero(likely).tolist():
            around = rows[index : index + _NEARBY_BEFORE + APART + 1]
            if around[-2 * APART - 1 :, 0].argmax() == APART and first + index >= _EDGE_FRAMES:
                peaks.append(self._peak(first + index, around))
        return peaks

    def _peak(self, frame: int, around: Floats32) -> Peak:
        probabilities = 1 / (1 + np.exp(-around[:, 0].clip(-20, 20)))
        weights = probabilities[_NEARBY_BEFORE + _OFFSETS] ** 2
        shift = float(weights @ _OFFSETS / weights.sum())
        index = len(self._frames) - (self._count - frame)
        before = min(frame, _FLOOR_FRAMES)
        frames = self._frames[index - before - _SMOOTHING_REACH : index + APART + AHEAD + 1]
        bands = 10 ** (self._frames[index - 2 : index + 3, :BANDS] / 10)
        row = around[_NEARBY_BEFORE]
        evidence = Evidence(
            logits=row[:2],
            embedding=row[2:],
            nearby=probabilities.reshape(-1, 3).sum(axis=1),
            bands_db=10 * np.log10(bands.sum(axis=0) / len(bands)),
        )
        levels_db = _smoothed(level_of(frames))
        return Peak(
            sample_of(frame + shift), levels_db, before + shift, STEP_S, FLOOR_SHARE, evidence
        )


def sample_of(frame: float) -> float:
    return _FIRST_SAMPLE + frame * STEP


def _smoothed(levels_db: Floats32) -> Floats32:
    """The median drops a knock or a click, and leaves a slope as it is."""
    medians_db = np.sort(sliding_window_view(levels_db, 5))[:, 2]
    return np.asarray(np.convolve(medians_db, _SMOOTHING, "valid"), np.float32)
