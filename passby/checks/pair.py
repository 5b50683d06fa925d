"""Checks how a microphone pair is wired and placed, by the delays of passing vehicles.

A far vehicle gives the longest delay, which is the spacing over the speed of sound. A vehicle
at its loudest is straight ahead, and gives no delay unless the pair is turned.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edge_node.classification.gate_model import load_gate
from edge_node.detection.events import Block, Samples
from edge_node.detection.listener import passes_in
from edge_node.detection.pair.correlogram import (
    BAND,
    SOUND_SPEED_M_S,
    STEP_S,
    Correlator,
    phases_of,
    power_of,
    spectra_of,
    steering,
)
from edge_node.detection.pair.curves import ROUND
from edge_node.detection.pair.faults import PAIR_FAULTS
from edge_node.detection.pair.health import PairHealth
from edge_node.detection.resampling import Resampler
from edge_node.detection.spectra import RATE_HZ
from edge_node.recordings.reading import recorded_blocks
from passby.checks.result import CheckResult
from roadside.arrays import Floats
from roadside.site import Node
from roadside.site.sensors import Pair

LONGEST_S = 600  # of sound that is kept
LEAST_VEHICLES = 3
MOST_TURN_DEG = 20  # a loud engine at one end of a vehicle can look like 10
SPACING_TOLERANCE = 0.1  # frost or heat changes the speed of sound by 4%
_PATHS_M = np.arange(-1.3, 1.3, 0.004)  # how much further the sound goes to the first microphone
_CLEAR_COHERENCE = 0.25  # of four steps of noise, the best is about 0.1
_POOLED_STEPS = 4
_AROUND_S = 4.0  # a vehicle is then far enough along the road
_AIM = "Turn it until the line through both microphones is level and parallel to the kerb"


class PairCheck:
    """Takes the microphone's blocks."""

    def __init__(self, pair: Pair) -> None:
        self._spacing_m = pair.spacing_m
        self._resampler: Resampler | None = None
        self._rate_hz = 0.0
        self._parts: list[Samples] = []
        self.heard_s = 0.0

    def push(self, block: Block) -> None:
        if block.pair and self.heard_s < LONGEST_S:
            if not self._resampler or block.rate_hz != self._rate_hz:
                self._resampler, self._rate_hz = Resampler(block), block.rate_hz
            self._parts.append(np.array(self._resampler.push(block)))
            self.heard_s += block.duration_s

    def results(self) -> Iterator[CheckResult]:
        tracks = np.hstack([np.zeros((2, 1), np.float32), *self._parts])
        tracks = tracks[:, : (tracks.shape[1] - 1) // (2 * ROUND) * 2 * ROUND + 1]
        if tracks.shape[1] == 1:
            yield _too_few(0)
            return
        first, second = map(spectra_of, tracks)
        phases, health = phases_of(first, second), PairHealth(self._spacing_m)
        signs = health.signs(phases)
        _, coherences = Correlator(self._spacing_m).rows(phases, signs)
        faults = health.faults(phases, coherences, power_of(first), power_of(second))
        [(fault, _)] = Counter(faults[len(faults) // 2 :]).most_common(1)
        if fault:
            yield CheckResult.failure("pair", PAIR_FAULTS[fault])
            return
        if health.is_reversed:
            yield CheckResult.failure("pair", PAIR_FAULTS["reversed"])
        parts = phases[:, BAND].view(np.float32) * signs[-1]
        pooled = parts.reshape(-1, _POOLED_STEPS, parts.shape[1]).mean(axis=1)
        correlogram = pooled @ steering(_PATHS_M / SOUND_SPEED_M_S)
        clear = correlogram.max(axis=1) > _CLEAR_COHERENCE
        times_s = (np.flatnonzero(clear) + 0.5) * _POOLED_STEPS * STEP_S
        block = Block("microphone", tracks[0], RATE_HZ, 0.0)
        passes_s = [pass_.time_s for pass_ in passes_in([block], ["microphone"], load_gate())]
        result = self._placement(times_s, _PATHS_M[correlogram.argmax(axis=1)[clear]], passes_s)
        if result.result != "ok" or not health.is_reversed:
            yield result

    def _placement(self, times_s: Floats, paths_m: Floats, passes_s: list[float]) -> CheckResult:
        if len(passes_s) < LEAST_VEHICLES:
            return _too_few(len(passes_s))
        rows = []
        for pass_s in passes_s:
            apart_s = abs(times_s - pass_s)
            if np.count_nonzero(apart_s < 1) >= 3:
                ends_m = np.percentile(paths_m[apart_s < _AROUND_S], (5, 95))
                rows.append((*ends_m, paths_m[apart_s.argmin()]))
        if len(rows) < max(LEAST_VEHICLES, len(passes_s) / 3):
            detail = (
                f"its microphones heard the same sound for {len(rows)} of {len(passes_s)} vehicles"
            )
            remedy = "Use two channels of one input, under 1 m apart, with a clear view of the road"
            return CheckResult("pair", "failed", detail, remedy)
        lows_m, highs_m, loudest_m = np.transpose(rows)
        # Slow vehicles, and those in a crowd, do not show the ends of their curves.
        low_m, high_m = np.percentile(lows_m, 20), np.percentile(highs_m, 80)
        spacing_m = max(high_m, -low_m, 1e-3)
        turn_deg = math.degrees(math.asin(min(1, abs(np.median(loudest_m)) / spacing_m)))
        if high_m - low_m < 0.5 * min(self._spacing_m, 0.2):
            detail = "it does not lie along the road, or its microphones are in one place"
            return CheckResult(
                "pair", "failed", detail, f"Set them {self._spacing_m:g} m apart. {_AIM}"
            )
        if turn_deg > MOST_TURN_DEG:
            detail = f"it does not lie along the road, but about {round(turn_deg, -1):.0f}° off"
            return CheckResult("pair", "failed", detail, _AIM)
        if abs(spacing_m / self._spacing_m - 1) > SPACING_TOLERANCE:
            detail = f"its spacing sounds like {spacing_m:.2f} m, but pair_m is {self._spacing_m:g}"
            remedy = "Measure between the microphones' centres, correct pair_m, and keep them level"
            return CheckResult("pair", "failed", detail, remedy)
        detail = f"{len(rows)} vehicles show a spacing of {spacing_m:.2f} m, along the road"
        return CheckResult("pair", "ok", detail)


def _too_few(count: int) -> CheckResult:
    detail = f"{count} vehicle(s) are too few to check its spacing and aim"
    return CheckResult("pair", "warning", detail, "Listen for longer, such as with --seconds 300")


def check_recorded_pair(node: Node) -> Iterator[CheckResult]:
    """Reads the start of a recording at once, as it need not be played in real time."""
    microphone = node.microphone
    if not (microphone and microphone.file and microphone.pair):
        return
    check = PairCheck(microphone.pair)
    for block in recorded_blocks({"microphone": microphone}):
        check.push(block)
        if check.heard_s >= LONGEST_S:
            break
    for result in check.results():
        yield replace(result, detail=f"{node.id}: {result.detail}")
