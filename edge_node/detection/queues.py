"""Finds the time in which a microphone cannot count: queues, and masking. See docs/queues.md.

Every 10 s, the last 40 s are judged, once all their passes are known.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from edge_node.detection.engine_noise import (
    STRETCH_SAMPLES,
    EngineNoise,
    Stretch,
    engine_lines,
    engine_noise,
    has_engines,
    is_slow,
    may_be_slow,
)
from edge_node.detection.events import Pass, Samples
from edge_node.detection.frames import FIRST_TYRE_BAND, sound_level_db
from edge_node.detection.gate import Decision
from edge_node.detection.masking import MaskingFinder
from edge_node.detection.peaks import quantiles
from edge_node.detection.queue_runs import QueueRuns
from edge_node.detection.site_profile import PASSES_KEPT, SiteProfile
from edge_node.detection.stretch_cutter import StretchCutter
from roadside.arrays import QueueSpell

_JUDGED_STRETCHES = 4

# These limits were chosen with those of engine_noise.py, and on real city streets.
_CLEAR_RISE_DB = 5.0  # a pass that rises less is a swell of the noise
_FREE_RISE_DB = 10.0  # a pass that rises more shows the usual level of this road
_QUICK_PASS_S = 1.5  # a vehicle in a queue is hardly ever past so soon
_DROWNED_DB = -6.0  # noise in the tyres' band, against the usual pass
_BUFFETED_DB = -11.0  # the same against its tyres, in wind on the microphone; chosen in simulation
_CRAWLING, _FLOWING = 0.5, 0.9  # a pair's slopes: 11 and 19 km/h in a lane 6 m away


class _Heard(NamedTuple):
    """A pass, without its sound."""

    time_s: float
    level_db: float
    rise_db: float
    width_s: float
    slope: float  # NaN unless a pair measured it


def _slope_of(pass_: Pass) -> float:
    return (pass_.movement and pass_.movement.slope) or math.nan


def _median(levels_db: deque[float]) -> float | None:
    return quantiles(np.array(levels_db), 0.5)[0] if levels_db else None


class QueueFinder:
    """It remembers the level of its site's passes, so each node or recording needs its own."""

    def __init__(self, profile: SiteProfile | None = None, is_alone: bool = True) -> None:
        """Unless the node `is_alone`, the other nodes of its site settle the gate's doubts."""
        self.has_geophone = False  # which counts when noise hides a pass
        self._is_alone = is_alone
        self._is_pair = False  # which still counts in wind
        self._cutter, self._runs, self._masking = StretchCutter(), QueueRuns(), MaskingFinder()
        self._decisions: list[Decision] = []
        self._found: list[QueueSpell] = []
        self._recent: deque[Stretch] = deque(maxlen=_JUDGED_STRETCHES)
        self._passes: list[_Heard] = []
        self._usual_db: deque[float] = deque(maxlen=PASSES_KEPT)
        self._usual_tyres_db: deque[float] = deque(maxlen=PASSES_KEPT)
        if profile and profile.passes > 1:
            bands_db = np.array(profile.bands_db, np.float32)
            self._usual_db.append(float(sound_level_db(bands_db)))
            self._usual_tyres_db.append(float(sound_level_db(bands_db, FIRST_TYRE_BAND)))

    @property
    def in_queue(self) -> bool:
        return self._runs.in_queue

    def take(self) -> list[QueueSpell]:
        """The time newly known to have no counting. A long spell comes in parts that touch."""
        found, self._found = self._found, []
        return found

    def hear(self, samples: Samples, start_s: float) -> None:
        """The microphone's next samples, at 4960 Hz."""
        self._cutter.push(samples, start_s)

    def advance(self, passes: list[Pass], decisions: list[Decision], settled_s: float) -> None:
        """With the new passes and decisions, and the time before which no more will come."""
        self._passes += [
            _Heard(p.time_s, p.level_db, p.rise_db, p.width_s, _slope_of(p))
            for p in passes
            if p.level_db is not None
        ]
        self._decisions += decisions if self._is_alone else []
        for stretch, first_s in self._cutter.take(settled_s):
            self._judge(stretch, first_s)
            self._found += self._runs.take()
            self._judge_masking(stretch)
        if settled_s == math.inf:
            self._runs.end()

    def _judge(self, stretch: Stretch, first_s: float) -> None:
        if len(stretch.samples) < STRETCH_SAMPLES:
            self._runs.too_short_to_judge(stretch.end_s, first_s)
            return
        if self._recent and self._recent[-1].start_s < first_s:
            self._recent.clear()
        self._recent.append(stretch)
        self._passes = sorted(one for one in self._passes if one.time_s >= self._recent[0].start_s)
        heard = [one for one in self._passes if one.time_s < stretch.end_s]
        new = [one for one in heard if one.time_s >= stretch.start_s]
        self._usual_db += [one.level_db for one in new if one.rise_db >= _FREE_RISE_DB]
        self._is_pair |= any(not math.isnan(one.slope) for one in new)
        if len(self._recent) < _JUDGED_STRETCHES:
            return
        clear = [one for one in new if one.rise_db >= _CLEAR_RISE_DB]
        if noise := self._noise_of_a_queue(heard):
            has_quick_pass = any(one.width_s < _QUICK_PASS_S for one in clear)
            self._runs.like_a_queue(self._recent, first_s, noise.slope_db, has_quick_pass)
        else:
            self._runs.unlike_a_queue(stretch.end_s, first_s, len(clear))

    def _noise_of_a_queue(self, heard: list[_Heard]) -> EngineNoise | None:
        """None if the recent sound is not like a queue."""
        flowing = sum(one.slope >= _FLOWING for one in heard)
        if flowing > 1 and not any(one.slope < _CRAWLING for one in heard):
            return None
        usual_db = _median(self._usual_db)
        if not may_be_slow(self._recent, usual_db):
            return None
        noise = engine_noise(self._recent)
        clear = sum(one.rise_db >= _CLEAR_RISE_DB for one in heard)
        if not is_slow(noise, clear):
            return None
        lines, swells = engine_lines(self._recent), len(heard) - clear
        loudness_db = None if usual_db is None else noise.floor_db - usual_db
        return noise if has_engines(noise, lines, swells, loudness_db) else None

    def _judge_masking(self, stretch: Stretch) -> None:
        own = [each for each in self._decisions if each.time_s < stretch.end_s]
        del self._decisions[: len(own)]
        if self.has_geophone:
            return
        self._usual_tyres_db += [each.tyres_db for each in own if each.is_pass]
        usual_db, tyres_db = _median(self._usual_db), _median(self._usual_tyres_db)
        is_drowned = usual_db is not None and stretch.drowns(usual_db + _DROWNED_DB)
        # Wind on the microphone raises the level of each pass, but less that of its tyres.
        if self._is_alone and not (self._is_pair or is_drowned):
            is_drowned = stretch.is_buffeted((tyres_db or -math.inf) + _BUFFETED_DB)
        masked = self._masking.judge((stretch.start_s, round(stretch.end_s, 3)), own, is_drowned)
        self._found += [(*interval, False) for interval in masked]
