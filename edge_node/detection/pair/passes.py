"""Joins a pair's curves with what one microphone hears.

A clear curve is a pass. A doubtful one is a pass if one microphone hears a pass there too. A
sound with no curve does not move, and is no pass, unless the pair has a fault: then the
microphone that works counts alone.
"""

import math
import statistics
from collections import deque
from dataclasses import replace

import numpy as np

from edge_node.detection.candidates import CandidateFinder
from edge_node.detection.events import Samples
from edge_node.detection.gate import Gate
from edge_node.detection.pair.curves import ROUND, Curve, CurveFinder
from edge_node.detection.pair.faults import PairFault
from edge_node.detection.pair.movement import Movement, lane_of
from edge_node.detection.peaks import Peak
from edge_node.detection.spectra import RATE_HZ
from roadside.site.sensors import Pair

POOREST_SLOPE_SD = 0.13  # a curve that is less certain gives no speed
_TOGETHER = 0.7 * RATE_HZ  # a curve and a peak of the level are the same pass within this
# Where vehicles draw strong curves, one so much fainter is doubtful. Chosen on validation scenes.
_FAINTER_LOGIT = 11.0
_LIKELY_LOGIT = 0.0  # of the pass network
_FAULT_ROUNDS_LATER = 4  # a fault takes time to show, so a pass goes by the state 2 s after it
# So many likely passes in this time, with no curve among them, are not chance sounds.
_CURVELESS_PASSES, _CURVELESS_SPAN = 10, 1200 * RATE_HZ
_KEPT_ROUNDS = 20
_WORKING = (None, "reversed")


class PairFinder:
    """Takes both microphones' unbroken samples at 4960 Hz."""

    def __init__(self, pair: Pair, gate: Gate) -> None:
        self._lanes_m = pair.lanes_m
        self._curve_finder = CurveFinder(pair.spacing_m, gate.curve_networks())
        self._candidates = CandidateFinder(gate.network)
        self._unjudged: Samples = np.empty((2, 0), np.float32)  # wait for their round's fault
        self._faults: list[PairFault | None] = [None]  # after each of the latest rounds
        self._rounds = 0
        self._curves: deque[Curve] = deque()
        self._sounds: deque[Peak] = deque()
        self._likely: deque[float] = deque(maxlen=_CURVELESS_PASSES)  # the latest such sounds
        self._logits: deque[float] = deque(maxlen=15)  # of the latest clear curves
        self._curveless = 0  # likely sounds since the last clear curve
        self._sees_no_curves = False

    @property
    def fault(self) -> PairFault | None:
        return self._fault_at(math.inf)

    @property
    def floor_db(self) -> float | None:
        return self._candidates.floor_db

    @property
    def settled_sample(self) -> float:
        waiting = [curve.sample for curve in self._curves] + [one.sample for one in self._sounds]
        return min(self._curve_finder.settled_sample, self._candidates.settled_sample, *waiting)

    def push(self, first: Samples, second: Samples) -> tuple[Samples, list[Peak]]:
        """The next samples of the microphone that works, and the new peaks."""
        curves, faults = self._curve_finder.push(first, second)
        tracks = np.hstack((self._unjudged, (first, second)))
        length = len(faults) * ROUND
        samples, self._unjudged = tracks[0, :length], tracks[:, length:]
        if not faults:
            return samples, []
        if "first_silent" in faults:
            silent = np.repeat([fault == "first_silent" for fault in faults], ROUND)
            samples = np.where(silent, tracks[1, :length], samples)
        self._faults = self._faults[-_KEPT_ROUNDS:] + faults
        self._rounds += len(faults)
        self._curves += curves
        self._sounds += self._candidates.push(samples)
        peaks = self._join(self._curve_finder.decided_sample, self._candidates.settled_sample)
        return samples, peaks

    def finish(self) -> tuple[Samples, list[Peak]]:
        samples = self._unjudged[int(self.fault == "first_silent")]
        self._curves += self._curve_finder.finish()
        self._sounds += self._candidates.push(samples) + self._candidates.finish()
        return samples, self._join(math.inf, math.inf)

    def _fault_at(self, sample: float) -> PairFault | None:
        rounds_ago = max(1, self._rounds - sample / ROUND - _FAULT_ROUNDS_LATER)
        fault = self._faults[-min(math.ceil(rounds_ago), len(self._faults))]
        return "no_curves" if self._sees_no_curves and fault in _WORKING else fault

    def _join(self, curves_until: float, sounds_until: float) -> list[Peak]:
        """Takes both kinds in one order of time, so that the size of the blocks cannot matter."""
        peaks: list[Peak | None] = []
        while True:
            curve = self._curves[0] if self._curves else None
            next_curve = curve.found_sample if curve else curves_until
            if self._sounds and self._sounds[0].sample < next_curve:
                peaks.append(self._take_sound(self._sounds.popleft()))
            elif curve and sounds_until > self._last_needed(curve):
                peaks.append(self._take_curve(self._curves.popleft()))
            else:
                return [peak for peak in peaks if peak]

    def _stands_alone(self, curve: Curve) -> bool:
        usual = statistics.median_low(self._logits) if self._logits else -math.inf
        return curve.is_clear and curve.logit > usual - _FAINTER_LOGIT

    def _last_needed(self, curve: Curve) -> float:
        """The sample up to which every sound must be known, before the curve is judged."""
        reach = 0 if self._stands_alone(curve) else _TOGETHER
        return max(curve.found_sample, curve.sample + reach)

    def _take_sound(self, sound: Peak) -> Peak | None:
        if _is_likely(sound):
            self._likely.append(sound.sample)
            self._curveless += 1
            are_frequent = sound.sample - self._likely[0] < _CURVELESS_SPAN
            self._sees_no_curves |= are_frequent and self._curveless > _CURVELESS_PASSES
        fault = self._fault_at(sound.sample)
        return None if fault in _WORKING else replace(sound, pair_fault=fault)

    def _take_curve(self, curve: Curve) -> Peak | None:
        fault = self._fault_at(curve.sample)
        stands_alone = self._stands_alone(curve)
        if curve.is_clear:
            self._logits.append(curve.logit)
        if stands_alone:
            self._curveless, self._sees_no_curves = 0, False
        else:
            likely = (*self._likely, *(sound.sample for sound in self._sounds if _is_likely(sound)))
            if all(abs(sample - curve.sample) > _TOGETHER for sample in likely):
                return None
        if fault not in _WORKING:  # one microphone has counted it
            return None
        slope = curve.slope if curve.slope_sd <= POOREST_SLOPE_SD else None
        lane_m = lane_of(self._lanes_m, curve.direction)
        movement = Movement(curve.direction, slope, lane_m, curve.slope_sd)
        return replace(self._candidates.peak_at(curve.sample), movement=movement, pair_fault=fault)


def _is_likely(sound: Peak) -> bool:
    return bool(sound.evidence and sound.evidence.logits[1] > _LIKELY_LOGIT)
