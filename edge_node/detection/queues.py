"""Finds queues: lasting engine noise in which passes cannot be told apart. See docs/queues.md.

Every 10 s, the last 40 s are judged, once all their passes are known. Six such judgements, with
hardly a break, make a queue. It is then dated back to its start, and lasts until a minute has
brought none. Engines that stay the same may be parked, if the flow was too small to fill the road.
The traffic is then only masked.
"""

import math
from collections import deque

import numpy as np

from edge_node.detection.engine_noise import (
    STRETCH_SAMPLES,
    EngineLines,
    EngineNoise,
    Stretch,
    engine_lines,
    engine_noise,
    line_pattern,
)
from edge_node.detection.events import Pass, Samples
from edge_node.detection.frames import sound_level_db
from edge_node.detection.peaks import quantiles
from edge_node.detection.site_profile import PASSES_KEPT, SiteProfile
from edge_node.detection.spectra import RATE_HZ
from roadside.arrays import Floats32, Interval, QueueSpell

_JUDGED_STRETCHES = 4
_LEAST_JUDGEMENTS = 6  # 90 s of sound, which is longer than most waits at a red light
_BREAK_BEFORE, _BREAK_WITHIN = 2, 6  # judgements in a row that may fail
_MARGIN_S = 10.0  # vehicles are already slow before a queue is clear to hear, and after it
_UNSURE_S = 35.0  # less sound than this, before a queue, does not show that traffic flowed
_SEAM_S = 0.25

# The limits below were chosen on simulated queues, on queues assembled from the buses of half the
# Tampere recordists, and on rain, wind and other sounds, alone and beside a quiet road.
_CLEAR_RISE_DB = 5.0  # a pass that rises less is a swell of the noise
_FREE_RISE_DB = 10.0  # a pass that rises more shows the usual level of this road
_WIDEST_SWING_DB = 20.0  # of the whole band
_FAINTEST_DB, _FAINT_DB, _LOUD_DB = -22.0, -14.0, -8.0  # the floor, against the usual pass
_SAME_ENGINES = 0.7  # the correlation of their lines; it stays over 0.75 while nothing moves
_QUIET_FLOW = 0.5  # passes in 10 s, which is 180 an hour
_FLOW_STRETCHES = 18, 90  # the fewest and the most that give it


class QueueFinder:
    """It remembers the level of its site's passes, so each node or recording needs its own."""

    def __init__(self, profile: SiteProfile | None = None) -> None:
        self._found: list[QueueSpell] = []
        self._parts: list[Samples] = []  # not yet in a stretch
        self._first_s = self._end_s = -math.inf  # of the stream
        self._waiting: deque[tuple[Stretch, float]] = deque()  # each with its stream's start
        self._recent: deque[Stretch] = deque(maxlen=_JUDGED_STRETCHES)
        self._passes: list[tuple[float, float, float]] = []  # time, level and rise
        self._usual_db: deque[float] = deque(maxlen=PASSES_KEPT)
        if profile and profile.passes > 1:
            self._usual_db.append(float(sound_level_db(np.array(profile.bands_db, np.float32))))
        self._run: list[Interval] = []  # like a queue, and not yet given out
        self._judgements = self._failures = 0
        self._until_s = -math.inf
        self._flow: deque[int] = deque(maxlen=_FLOW_STRETCHES[1])  # clear passes in each stretch
        self._parked: Floats32 | None = None  # the lines of engines that may be parked

    @property
    def in_queue(self) -> bool:
        return self._has_lasted and self._parked is None

    @property
    def _has_lasted(self) -> bool:
        return self._judgements >= _LEAST_JUDGEMENTS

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

    def advance(self, passes: list[Pass], settled_s: float) -> None:
        """With the new passes, and the time before which no more will come."""
        self._passes += [
            (p.time_s, p.level_db, p.rise_db) for p in passes if p.level_db is not None
        ]
        if settled_s == math.inf:
            self._flush()
        while self._waiting and self._waiting[0][0].end_s <= settled_s:
            self._judge(*self._waiting.popleft())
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
        self._passes = sorted(one for one in self._passes if one[0] >= start_s)
        heard = [one for one in self._passes if one[0] < end_s]
        self._usual_db += [
            level_db
            for time_s, level_db, rise_db in heard
            if time_s >= stretch.start_s and rise_db >= _FREE_RISE_DB
        ]
        if len(self._recent) < _JUDGED_STRETCHES:
            return
        if self._is_like_a_queue([rise_db for _, _, rise_db in heard]):
            self._follow_engines()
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
            new = (rise_db for time_s, _, rise_db in heard if time_s >= stretch.start_s)
            self._flow.append(sum(rise_db >= _CLEAR_RISE_DB for rise_db in new))

    def _follow_engines(self) -> None:
        if not self._judgements:
            is_known = len(self._flow) >= _FLOW_STRETCHES[0]
            was_quiet = is_known and sum(self._flow) < _QUIET_FLOW * len(self._flow)
            self._parked = line_pattern(self._recent) if was_quiet else None
        elif self._parked is not None and self._parked @ line_pattern(self._recent) < _SAME_ENGINES:
            self._parked = None

    def _extend(self, start_s: float, end_s: float) -> None:
        self._run.append((round(max(start_s, self._until_s), 3), round(end_s, 3)))
        self._until_s = end_s
        if self._has_lasted:
            self._found += [(*interval, self.in_queue) for interval in self._run]
            self._run = []

    def _end_run(self) -> None:
        self._run, self._judgements, self._failures = [], 0, 0

    def _is_like_a_queue(self, rises_db: list[float]) -> bool:
        usual_db = quantiles(np.array(self._usual_db), 0.5)[0] if self._usual_db else None
        levels_db = np.concatenate([stretch.levels_db for stretch in self._recent])
        low_db, high_db = quantiles(levels_db, 0.2, 0.9)
        # Most sound ends here, with no spectrum made.
        if high_db - low_db > _WIDEST_SWING_DB or low_db < (usual_db or -math.inf) + _FAINTEST_DB:
            return False
        noise = engine_noise(self._recent)
        clear = sum(rise_db >= _CLEAR_RISE_DB for rise_db in rises_db)
        if not _is_slow(noise, clear):
            return False
        loudness_db = None if usual_db is None else noise.floor_db - usual_db
        return _has_engines(noise, engine_lines(self._recent), len(rises_db) - clear, loudness_db)


def _is_slow(noise: EngineNoise, clear_passes: int) -> bool:
    """Clear passes may be in the other lane, but then the rest must leave no doubt."""
    if clear_passes > 2 and noise.bass_db < (4.0 if noise.drift_db < 1.4 else 6.5):
        return False
    return (
        -1.0 <= noise.bass_db <= 17.0
        and 2.0 <= noise.swing_db <= 14.0
        and noise.flutter_db <= 5.0
        and noise.slope_db <= 2.3
    )


def _has_engines(
    noise: EngineNoise, lines: EngineLines, swells: int, loudness_db: float | None
) -> bool:
    """Strong harmonics are enough. Other signs count only in steady sound that is near."""
    if loudness_db is not None and loudness_db < _FAINT_DB:
        return lines.lines_db2 >= 5.0 and loudness_db >= _FAINTEST_DB
    if lines.lines_db2 >= 3.8:
        return True
    if noise.swing_db > 9.0 or noise.bass_db < 2.0:
        return False
    if lines.weak_lines >= 0.01 and (noise.drift_db >= 0.45 or swells >= 2):
        return True  # noise alone gives 0, with a deviation of 0.003
    is_loud = loudness_db is not None and loudness_db >= _LOUD_DB
    return is_loud and noise.swing_db <= 7.0 and 0.48 <= noise.drift_db <= 1.1
