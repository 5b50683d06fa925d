"""Finds the moments at which a vehicle may be passing the microphone. See models/detector.md.

The pass network gives each frame the probability that a vehicle is closest just then. Each local
maximum is a candidate, however weak, and the gate decides. Nothing is learnt here: a candidate
depends only on the sound of the minute before it and of the 2.3 s after it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_node.detection.events import Samples, ScoredFrames
from edge_node.detection.frame_scores import FrameScorer
from edge_node.detection.frames import BANDS, FEATURES, SHORT_WINDOW, STEP, STEP_S, sound_level_db
from edge_node.detection.networks import AHEAD, EMBEDDING, PassNetwork
from edge_node.detection.peaks import FLOOR_WINDOW_S, Evidence, Peak, quantiles
from edge_node.detection.spectra import hop
from roadside.arrays import Floats32

APART = 6  # a candidate is the likeliest frame within 0.56 s; nearer ones are one ragged pass
# Probabilities of 5% and of 0.5%, under which the gate accepts almost nothing.
MIN_LOGITS = (-3.0, -5.3)
FLOOR_SHARE = 0.1

_FIRST_SAMPLE = (hop(SHORT_WINDOW) + SHORT_WINDOW) / 2  # the middle of the first frame
_NEARBY_BEFORE = 20
_EDGE_FRAMES = 3  # nearer to a stream's end, the vehicle may have passed outside it
_BATCH_FRAMES = 2  # halves the calls of a live node, for 0.1 s of delay
_FLOOR_FRAMES = round(FLOOR_WINDOW_S / STEP_S)
_SMOOTHING = np.array([1, 3, 5, 6, 5, 3, 1], np.float32) / 24
_SMOOTHING_REACH = 2 + len(_SMOOTHING) // 2  # with the median's
_KEPT_FRAMES = APART + AHEAD + 2  # a candidate's spectrum starts so far back
_OFFSETS = np.arange(-4, 5)
_NO_SAMPLES = np.empty(0, np.float32)


class CandidateFinder:
    def __init__(self, network: PassNetwork) -> None:
        self._scorer = FrameScorer(network)
        self._frames = np.empty((0, FEATURES), np.float32)  # the latest
        self._levels_db: Floats32 = np.empty(0, np.float32)  # smoothed, of the last minute or more
        self._scored = 0  # how many frames the network has given a row
        self._rows = np.full((_NEARBY_BEFORE + APART, 2 + EMBEDDING), -20, np.float32)

    @property
    def floor_db(self) -> float | None:
        levels_db = self._levels_db[-_FLOOR_FRAMES:]
        return quantiles(levels_db, FLOOR_SHARE)[0] if len(levels_db) else None

    @property
    def settled_sample(self) -> float:
        return sample_of(self._scored - APART + _OFFSETS.item(0))

    def push(self, samples: Samples, made: ScoredFrames | None = None) -> list[Peak]:
        return self._take(self._scorer.push(samples, made, _BATCH_FRAMES))

    def push_frames(self, frames: Floats32) -> list[Peak]:
        return self._take(self._scorer.push_frames(frames))

    def finish(self) -> list[Peak]:
        peaks = self._take(self._scorer.push(_NO_SAMPLES))
        last = sample_of(self._scorer.count - _EDGE_FRAMES)
        peaks += self.push_frames(self._frames[-1:].repeat(AHEAD + APART, axis=0))
        return [peak for peak in peaks if peak.sample < last]

    def peak_at(self, sample: float) -> Peak:
        """The level around a moment of the last 15 s, which must be 1.8 s past."""
        at = max(0.0, (sample - _FIRST_SAMPLE) / STEP)
        before = min(frame := int(at), _FLOOR_FRAMES * 3 // 4)
        levels_db = self._levels_between(frame - before, frame + AHEAD)
        return Peak(sample, levels_db, before + at - frame, STEP_S, FLOOR_SHARE)

    def _levels_between(self, first: int, last: int) -> Floats32:
        """The smoothed levels from frame `first`, as far as the frames up to `last` give them."""
        start = len(self._levels_db) + _SMOOTHING_REACH - (self._scorer.count - first)
        return self._levels_db[start : start + last - first + 1 - _SMOOTHING_REACH]

    def _take(self, fresh: ScoredFrames) -> list[Peak]:
        if not (count := len(fresh.frames)):
            return []
        before = self._frames if len(self._frames) else fresh.frames[[0] * _KEPT_FRAMES]
        self._frames = np.concatenate((before[-_KEPT_FRAMES:], fresh.frames))
        levels_db = _smoothed(sound_level_db(self._frames[-count - 2 * _SMOOTHING_REACH :]))
        self._levels_db = np.concatenate((self._levels_db[-2 * _FLOOR_FRAMES :], levels_db))
        return self._search(fresh.scores)

    def _search(self, scores: Floats32) -> list[Peak]:
        rows = np.concatenate((self._rows, scores))
        self._rows = rows[len(scores) :]
        first = self._scored - APART  # the first frame whose neighbours are now all scored
        self._scored += len(scores)
        peaks = []
        logits, middle = rows[:, 0], rows[_NEARBY_BEFORE:-APART]
        likely = (middle[:, 0] > MIN_LOGITS[0]) & (middle[:, 1] > MIN_LOGITS[1])
        likely &= middle[:, 0] >= logits[_NEARBY_BEFORE + 1 : 1 - APART]
        likely &= middle[:, 0] > logits[_NEARBY_BEFORE - 1 : -1 - APART]
        for index in likely.nonzero()[0].tolist():
            around = rows[index : index + _NEARBY_BEFORE + APART + 1]
            if around[-2 * APART - 1 :, 0].argmax() == APART and first + index >= _EDGE_FRAMES:
                peaks.append(self._peak(first + index, around))
        return peaks

    def _peak(self, frame: int, around: Floats32) -> Peak:
        probabilities = 1 / (1 + np.exp(np.minimum(-around[:, 0], 20)))
        weights = probabilities[_NEARBY_BEFORE + _OFFSETS] ** 2
        shift = float(weights @ _OFFSETS / weights.sum())
        index = len(self._frames) - (self._scorer.count - frame)
        bands = 10 ** (self._frames[index - 2 : index + 3, :BANDS] / 10)
        row = around[_NEARBY_BEFORE]
        evidence = Evidence(
            logits=row[:2],
            embedding=row[2:],
            nearby=probabilities.reshape(-1, 3).sum(axis=1),
            bands_db=10 * np.log10(bands.sum(axis=0) / len(bands)),
        )
        before = min(frame, _FLOOR_FRAMES)
        levels_db = self._levels_between(frame - before, frame + APART + AHEAD)
        return Peak(
            sample_of(frame + shift), levels_db, before + shift, STEP_S, FLOOR_SHARE, evidence
        )


def sample_of(frame: float) -> float:
    return _FIRST_SAMPLE + frame * STEP


def _smoothed(levels_db: Floats32) -> Floats32:
    """The median drops a knock or a click, and leaves a slope as it is."""
    medians_db = np.sort(sliding_window_view(levels_db, 5))[:, 2]
    return np.asarray(np.correlate(medians_db, _SMOOTHING), np.float32)
