"""Two microphones' samples in, one curve for each vehicle out.

The search proposes candidates, and a network says of each whether it is a vehicle and where
that vehicle's middle is. Candidates that point to the same middle, such as the axles of a
truck, are one vehicle. A curve comes about 3 s after its vehicle, whatever the blocks' size.
"""

from dataclasses import dataclass

import numpy as np

from edge_node.detection.events import Samples
from edge_node.detection.pair import search
from edge_node.detection.pair.correlogram import (
    STEP,
    Correlator,
    Rows,
    phases_of,
    power_of,
    spectra_of,
)
from edge_node.detection.pair.faults import PairFault
from edge_node.detection.pair.health import ROUND_STEPS, PairHealth
from edge_node.detection.pair.networks import CurveNetworks
from edge_node.detection.pair.search import AHEAD, BEHIND, Candidates
from edge_node.detection.spectra import RATE_HZ
from roadside.messages.message import Direction

ROUND = ROUND_STEPS * STEP  # samples are taken so many at a time
CLEAR_LOGIT, LEAST_LOGIT = 2.75, -3.0  # between these, a curve is doubtful
# The network learnt from streets where many vehicles are barely heard. On the validation clips and
# scenes it trusts a faint curve too much, and a clear one of an odd shape too little.
_USUAL_SCORE, _SCORE_WEIGHT = 0.045, 2.5
_WAIT_STEPS = 10  # for a better candidate of the same vehicle
# Two middles are one vehicle's within this time, or this share of the lane's distance.
_SAME_S, _SAME_X = 0.55, 0.6
_EXPLAINED_S = 1.5  # the sound of a clear vehicle is no support for a doubtful one this near
_KEPT_STEPS = 200  # longer than the slowest vehicle takes over that share


@dataclass(frozen=True, slots=True)
class Curve:
    sample: float  # when the vehicle's middle is closest, counted from the stream's first
    direction: Direction
    slope: float  # speed over distance, per second
    slope_sd: float  # as a share of the slope
    logit: float  # that it is a vehicle
    found_sample: int  # its candidate's, which may be an axle's; curves come in this order

    @property
    def is_clear(self) -> bool:
        return self.logit > CLEAR_LOGIT

    def is_explained_by(self, other: "Curve") -> bool:
        reach_s = max(_SAME_S, _SAME_X / max(self.slope, other.slope))
        apart_s = abs(self.sample - other.sample) / RATE_HZ
        if self.is_clear != other.is_clear:
            return other.is_clear and apart_s < max(reach_s, _EXPLAINED_S)
        return self.direction == other.direction and apart_s < reach_s


class CurveFinder:
    """Takes unbroken samples at 4960 Hz."""

    def __init__(self, spacing_m: float, networks: CurveNetworks) -> None:
        self.health = PairHealth(spacing_m)
        self._spacing_m = spacing_m
        self._networks = networks
        self._correlator = Correlator(spacing_m)
        self._samples: Samples = np.zeros((2, 1), np.float32)  # the last one used, and the unused
        self._history: Rows = np.zeros((search.HEARD + 1, BEHIND), np.int32)
        self._searched = 0  # steps
        self._waiting: list[Curve] = []
        self._given: list[Curve] = []

    @property
    def settled_sample(self) -> float:
        """No curve that is yet to come lies before this sample."""
        unsearched = (self._searched - AHEAD) * STEP
        return min([unsearched, *(curve.sample for curve in self._waiting)])

    @property
    def decided_sample(self) -> int:
        """No curve that is yet to come was found before this sample."""
        return (self._searched - _WAIT_STEPS) * STEP

    def push(self, first: Samples, second: Samples) -> tuple[list[Curve], list[PairFault | None]]:
        """The curves that are now certain, and the pair's fault after each new round."""
        self._samples = np.hstack((self._samples, (first, second)))
        length = (self._samples.shape[1] - 1) // ROUND * ROUND
        if not length:
            return [], []
        one, other = (spectra_of(track[: length + 1]) for track in self._samples)
        self._samples = self._samples[:, length:]
        phases, powers = phases_of(one, other), (power_of(one), power_of(other))
        signs = self.health.signs(phases)
        rows, coherences = self._correlator.rows(phases, signs)
        faults = self.health.faults(phases, coherences, *powers)
        rounds = zip(faults, signs[::ROUND_STEPS].tolist(), strict=True)
        faults = [fault or ("reversed" if sign < 0 else None) for fault, sign in rounds]
        self._search(search.history_of(rows, powers[0] + powers[1]))
        return self._decide(self.decided_sample), faults

    def finish(self) -> list[Curve]:
        unused = self._samples.shape[1] - 1
        end = (self._searched + self._history.shape[1] - BEHIND) * STEP + unused
        one, other = (
            spectra_of(track) for track in self._samples[:, : unused // (2 * STEP) * 2 * STEP + 1]
        )
        signs = np.full(len(one) // 2, -1 if self.health.is_reversed else 1, np.float32)
        rows, _ = self._correlator.rows(phases_of(one, other), signs)
        last = search.history_of(rows, power_of(one) + power_of(other))
        self._search(np.pad(last, ((0, 0), (0, AHEAD))))
        return [curve for curve in self._decide(self._searched * STEP) if curve.sample < end]

    def _search(self, fresh: Rows) -> None:
        self._history = np.hstack((self._history, fresh))
        count = self._history.shape[1] - BEHIND - AHEAD
        if count < 1:
            return
        sums = search.running_sums(self._history)
        found = search.find_candidates(sums)
        if len(found.steps):
            self._judge(sums, found)
        self._history = self._history[:, count:]
        self._searched += count

    def _judge(self, sums: Rows, found: Candidates) -> None:
        patches = search.patches(sums, found, self._spacing_m)
        logits, curves = self._networks.judge(patches, found)
        logits += _SCORE_WEIGHT * np.log(found.scores / _USUAL_SCORE)
        likely = logits > LEAST_LOGIT
        if not likely.any():
            return
        logits, curves = logits[likely], curves.chosen(likely)
        slopes, sds = self._networks.measure(search.patches(sums, curves, self._spacing_m), curves)
        steps = curves.steps - BEHIND + self._searched
        columns = (steps, (steps + curves.shifts + 0.5) * STEP, slopes, sds, logits)
        for step, sample, slope, sd, logit in zip(*(one.tolist() for one in columns), strict=True):
            direction: Direction = "forward" if slope > 0 else "backward"
            self._waiting.append(Curve(sample, direction, abs(slope), sd, logit, step * STEP))

    def _decide(self, before_sample: int) -> list[Curve]:
        curves = []
        while self._waiting and self._waiting[0].found_sample < before_sample:
            curve = self._waiting.pop(0)
            at = curve.found_sample
            self._given = [one for one in self._given if one.found_sample > at - _KEPT_STEPS * STEP]
            rivals = self._given + [
                other
                for other in self._waiting
                if other.found_sample <= at + _WAIT_STEPS * STEP
                and (other.is_clear, -other.slope_sd) > (curve.is_clear, -curve.slope_sd)
            ]
            if curve.sample >= 0 and not any(map(curve.is_explained_by, rivals)):
                self._given.append(curve)
                curves.append(curve)
        return curves
