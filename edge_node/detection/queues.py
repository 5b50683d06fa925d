"""Finds queues: lasting engine noise in which passes cannot be told apart. See docs/queues.md.

Every 10 s, the last 40 s are judged, once all their passes are known. Six such judgements, with
hardly a break, make a queue. It is then dated back to its start, and lasts until a minute has
brought none. But engines that stay the same may be parked, and a city street is full of engines
when it flows. Until the sound rules out both, the traffic is only masked.
"""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from edge_node.detection.engine_noise import (
    FAINTEST_DB,
    STRETCH_SAMPLES,
    Stretch,
    engine_lines,
    engine_noise,
    has_engines,
    is_slow,
    line_pattern,
)
from edge_node.detection.events import Pass, Samples
from edge_node.detection.frames import sound_level_db
from edge_node.detection.gate import Decision
from edge_node.detection.masking import MaskingFinder
from edge_node.detection.peaks import quantiles
from edge_node.detection.site_profile import PASSES_KEPT, SiteProfile
from edge_node.detection.spectra import RATE_HZ
from roadside.arrays import Floats32, Interval, QueueSpell

_JUDGED_STRETCHES = 4
_LEAST_JUDGEMENTS = 6  # 90 s of sound, which is longer than most waits at a red light
_BREAK_BEFORE, _BREAK_WITHIN = 2, 6  # judgements in a row that may fail
_MARGIN_S = 10.0  # vehicles are already slow before a queue is clear to hear, and after it
_UNSURE_S = 35.0  # less sound than this, before a queue, does not show that traffic flowed
_DATED_BACK = 18  # judgements, when masked traffic proves to be a queue
_SEAM_S = 0.25

# The limits below were chosen with those of engine_noise.py, and on real city streets.
_CLEAR_RISE_DB = 5.0  # a pass that rises less is a swell of the noise
_FREE_RISE_DB = 10.0  # a pass that rises more shows the usual level of this road
_QUICK_PASS_S = 1.5  # a vehicle in a queue is hardly ever past so soon
_WIDEST_SWING_DB = 20.0  # of the whole band
_DROWNED_DB = -6.0  # noise in the tyres' band, against the usual pass
_QUEUE_SLOPE_DB = 1.6  # a queue stays under this, unless dense traffic flows the other way
_CRAWLING, _FLOWING = 0.5, 0.9  # a pair's slopes: 11 and 19 km/h in a lane 6 m away
_SAME_ENGINES = 0.7  # the correlation of their lines; it stays over 0.75 while nothing moves
_QUIET_FLOW = 0.5  # passes in 10 s, which is 180 an hour
_FLOW_STRETCHES = 18, 90  # the fewest and the most that give it


class _Heard(NamedTuple):
    """A pass, without its sound."""

    time_s: float
    level_db: float
    rise_db: float
    width_s: float
    slope: float  # NaN unless a pair measured it


def _slope_of(pass_: Pass) -> float:
    return (pass_.movement and pass_.movement.slope) or math.nan


class QueueFinder:
    """It remembers the level of its site's passes, so each node or recording needs its own."""

    def __init__(self, profile: SiteProfile | None = None, is_alone: bool = True) -> None:
        """Unless the node `is_alone`, the other nodes of its site settle the gate's doubts."""
        self.in_queue = False
        self.has_geophone = False  # which counts when noise hides a pass
        self._is_alone, self._masking = is_alone, MaskingFinder()
        self._decisions: list[Decision] = []
        self._found: list[QueueSpell] = []
        self._parts: list[Samples] = []  # not yet in a stretch
        self._first_s = self._end_s = -math.inf  # of the stream
        self._waiting: deque[tuple[Stretch, float]] = deque()  # each with its stream's start
        self._recent: deque[Stretch] = deque(maxlen=_JUDGED_STRETCHES)
        self._passes: list[_Heard] = []
        self._usual_db: deque[float] = deque(maxlen=PASSES_KEPT)
        if profile and profile.passes > 1:
            self._usual_db.append(float(sound_level_db(np.array(profile.bands_db, np.float32))))
        self._run: list[Interval] = []  # like a queue, and not yet given out
        self._unsure: deque[Interval] = deque(maxlen=_DATED_BACK)  # not yet given out as a queue
        self._judgements = self._failures = 0
        self._until_s = -math.inf
        self._flow: deque[int] = deque(maxlen=_FLOW_STRETCHES[1])  # clear passes in each stretch
        self._lines: Floats32 = np.empty(0, np.float32)  # of the engines when the run began
        self._changed = 0  # judgements in a row with other lines
        self._may_be_parked = False
        self._slopes_db: deque[float] = deque(maxlen=_LEAST_JUDGEMENTS)

    @property
    def _has_lasted(self) -> bool:
        return self._judgements >= _LEAST_JUDGEMENTS

    @property
    def _usual_pass_db(self) -> float | None:
        return quantiles(np.array(self._usual_db), 0.5)[0] if self._usual_db else None

    def take(self) -> list[QueueSpell]:
        """The time newly known to have no counting. A long spell comes in parts that touch."""
        found, self._found = self._found, []
        return found

    def hear(self, samples: Samples, start_s: float) -> None:
        """The microphone's next samples, at 4960 Hz."""
        if abs(start_s - self._end_s) > _SEAM_S:
            self._flush()
            self._first_s = start_s
        self._parts.append(samples)
        self._end_s = start_s + len(samples) / RATE_HZ
        if (count := sum(map(len, self._parts))) >= STRETCH_SAMPLES:
            joined, whole = np.concatenate(self._parts), count - count % STRETCH_SAMPLES
            for first in range(0, whole, STRETCH_SAMPLES):
                self._wait(joined[first : first + STRETCH_SAMPLES].copy(), count - first)
            self._parts = [joined[whole:].copy()]

    def advance(self, passes: list[Pass], decisions: list[Decision], settled_s: float) -> None:
        """With the new passes and decisions, and the time before which no more will come."""
        self._passes += [
            _Heard(p.time_s, p.level_db, p.rise_db, p.width_s, _slope_of(p))
            for p in passes
            if p.level_db is not None
        ]
        self._decisions += decisions if self._is_alone else []
        if settled_s == math.inf:
            self._flush()
        while self._waiting and self._waiting[0][0].end_s <= settled_s:
            stretch, first_s = self._waiting.popleft()
            self._judge(stretch, first_s)
            self._judge_masking(stretch)
        if settled_s == math.inf:
            self._end_run()

    def _wait(self, samples: Samples, before_end: int) -> None:
        start_s = round(self._end_s - before_end / RATE_HZ, 3)
        self._waiting.append((Stretch(samples, start_s), round(self._first_s, 3)))

    def _flush(self) -> None:
        if count := sum(map(len, self._parts)):
            self._wait(np.concatenate(self._parts), count)
        self._parts = []

    def _judge(self, stretch: Stretch, first_s: float) -> None:
        if len(stretch.samples) < STRETCH_SAMPLES:  # the end of a stream is as what came before it
            if self._judgements and self._failures <= _BREAK_BEFORE and self._until_s > first_s:
                self._extend(self._until_s, stretch.end_s)
            return
        if self._recent and self._recent[-1].start_s < first_s:
            self._recent.clear()
        self._recent.append(stretch)
        start_s, end_s = self._recent[0].start_s, stretch.end_s
        self._passes = sorted(one for one in self._passes if one.time_s >= start_s)
        heard = [one for one in self._passes if one.time_s < end_s]
        new = [one for one in heard if one.time_s >= stretch.start_s]
        self._usual_db += [one.level_db for one in new if one.rise_db >= _FREE_RISE_DB]
        if len(self._recent) < _JUDGED_STRETCHES:
            return
        clear = [one for one in new if one.rise_db >= _CLEAR_RISE_DB]
        if self._is_like_a_queue(heard):
            self._follow_engines(clear)
            is_unbroken = self._judgements and self._until_s >= first_s
            self._judgements, self._failures = self._judgements + 1, 0
            from_s = first_s if start_s - first_s < _UNSURE_S else start_s - _MARGIN_S
            self._extend(self._until_s if is_unbroken else from_s, end_s)
        elif self._judgements:
            self._failures += 1
            if self._failures == 1 and self._until_s >= first_s:  # the margin
                self._extend(self._until_s, end_s)
            if self._failures > (_BREAK_WITHIN if self._has_lasted else _BREAK_BEFORE):
                self._end_run()
        else:
            self._flow.append(len(clear))

    def _judge_masking(self, stretch: Stretch) -> None:
        own = [each for each in self._decisions if each.time_s < stretch.end_s]
        del self._decisions[: len(own)]
        if self.has_geophone:
            return
        usual_db = self._usual_pass_db
        is_drowned = usual_db is not None and stretch.drowns(usual_db + _DROWNED_DB)
        masked = self._masking.judge((stretch.start_s, round(stretch.end_s, 3)), own, is_drowned)
        self._found += [(*interval, False) for interval in masked]

    def _follow_engines(self, clear: list[_Heard]) -> None:
        """They may be parked if the flow was too small to fill the road, or if it goes on."""
        if self.in_queue:
            return
        if not self._judgements:
            is_known = len(self._flow) >= _FLOW_STRETCHES[0]
            self._may_be_parked = is_known and sum(self._flow) < _QUIET_FLOW * len(self._flow)
            self._lines = line_pattern(self._recent)
        are_same = self._lines @ line_pattern(self._recent) >= _SAME_ENGINES
        self._changed = 0 if are_same else self._changed + 1
        self._may_be_parked |= any(one.width_s < _QUICK_PASS_S for one in clear)
        self._slopes_db.append(engine_noise(self._recent).slope_db)
        self.in_queue = (
            self._judgements + 1 >= _LEAST_JUDGEMENTS
            and (
                self._changed >= _JUDGED_STRETCHES or not self._may_be_parked
            )  # one truck does less
            and median(self._slopes_db) <= _QUEUE_SLOPE_DB
        )

    def _extend(self, start_s: float, end_s: float) -> None:
        self._run.append((round(max(start_s, self._until_s), 3), round(end_s, 3)))
        self._unsure.append(self._run[-1])
        self._until_s = end_s
        if self.in_queue:
            self._run = [*self._unsure]
            self._unsure.clear()
        if self._has_lasted:
            self._found += [(*interval, self.in_queue) for interval in self._run]
            self._run = []

    def _end_run(self) -> None:
        self._run, self._judgements, self._failures, self.in_queue = [], 0, 0, False
        self._unsure.clear()

    def _is_like_a_queue(self, heard: list[_Heard]) -> bool:
        flowing = sum(one.slope >= _FLOWING for one in heard)
        if flowing > 1 and not any(one.slope < _CRAWLING for one in heard):
            return False
        usual_db = self._usual_pass_db
        levels_db = np.concatenate([stretch.levels_db for stretch in self._recent])
        low_db, high_db = quantiles(levels_db, 0.2, 0.9)
        # Most sound ends here, with no spectrum made.
        if high_db - low_db > _WIDEST_SWING_DB or low_db < (usual_db or -math.inf) + FAINTEST_DB:
            return False
        noise = engine_noise(self._recent)
        clear = sum(one.rise_db >= _CLEAR_RISE_DB for one in heard)
        if not is_slow(noise, clear):
            return False
        loudness_db = None if usual_db is None else noise.floor_db - usual_db
        return has_engines(noise, engine_lines(self._recent), len(heard) - clear, loudness_db)
