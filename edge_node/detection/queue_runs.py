"""Joins judgements that 40 s of sound are like a queue into spells. See docs/queues.md.

Six such judgements, with hardly a break, make a queue. It is then dated back to its start, and
lasts until a minute has brought none. But engines that stay the same may be parked, and a city
street is full of engines when it flows. Until the sound rules out both, the traffic is only masked.
"""

import math
from collections import deque
from collections.abc import Sequence
from statistics import median

import numpy as np

from edge_node.detection.engine_noise import Stretch, line_pattern
from roadside.arrays import Floats32, Interval, QueueSpell

_LEAST_JUDGEMENTS = 6  # 90 s of sound, which is longer than most waits at a red light
_BREAK_BEFORE, _BREAK_WITHIN = 2, 6  # judgements in a row that may fail
_MARGIN_S = 10.0  # vehicles are already slow before a queue is clear to hear, and after it
_UNSURE_S = 35.0  # less sound than this, before a queue, does not show that traffic flowed
_DATED_BACK = 18  # judgements, when masked traffic proves to be a queue

# The limits below were chosen with those of engine_noise.py, and on real city streets.
_QUEUE_SLOPE_DB = 1.6  # a queue stays under this, unless dense traffic flows the other way
_SAME_ENGINES = 0.7  # the correlation of their lines; it stays over 0.75 while nothing moves
_QUIET_FLOW = 0.5  # passes in 10 s, which is 180 an hour
_FLOW_STRETCHES = 18, 90  # the fewest and the most that give it


class QueueRuns:
    """`first_s` is the start of the stream that the judged sound belongs to."""

    def __init__(self) -> None:
        self.in_queue = False
        self._found: list[QueueSpell] = []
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

    def take(self) -> list[QueueSpell]:
        found, self._found = self._found, []
        return found

    def like_a_queue(
        self, recent: Sequence[Stretch], first_s: float, slope_db: float, has_quick_pass: bool
    ) -> None:
        is_unbroken = self._judgements and self._until_s >= first_s
        self._judgements, self._failures = self._judgements + 1, 0
        if not self.in_queue:
            self._slopes_db.append(slope_db)
            are_moving = self._engines_move(recent, has_quick_pass)
            is_crawl = median(self._slopes_db) <= _QUEUE_SLOPE_DB
            self.in_queue = self._has_lasted and are_moving and is_crawl
        start_s = recent[0].start_s
        from_s = first_s if start_s - first_s < _UNSURE_S else start_s - _MARGIN_S
        self._extend(self._until_s if is_unbroken else from_s, recent[-1].end_s)

    def unlike_a_queue(self, end_s: float, first_s: float, clear_passes: int) -> None:
        if not self._judgements:
            self._flow.append(clear_passes)
            return
        self._failures += 1
        if self._failures == 1 and self._until_s >= first_s:  # the margin
            self._extend(self._until_s, end_s)
        if self._failures > (_BREAK_WITHIN if self._has_lasted else _BREAK_BEFORE):
            self.end()

    def too_short_to_judge(self, end_s: float, first_s: float) -> None:
        """The end of a stream is as what came before it."""
        if self._judgements and self._failures <= _BREAK_BEFORE and self._until_s > first_s:
            self._extend(self._until_s, end_s)

    def end(self) -> None:
        self._run, self._judgements, self._failures, self.in_queue = [], 0, 0, False
        self._unsure.clear()

    def _engines_move(self, recent: Sequence[Stretch], has_quick_pass: bool) -> bool:
        """They may be parked if the flow was too small to fill the road, or if it goes on."""
        lines = line_pattern(recent)
        if self._judgements == 1:
            is_known = len(self._flow) >= _FLOW_STRETCHES[0]
            self._may_be_parked = is_known and sum(self._flow) < _QUIET_FLOW * len(self._flow)
            self._lines = lines
        self._changed = 0 if self._lines @ lines >= _SAME_ENGINES else self._changed + 1
        self._may_be_parked |= has_quick_pass
        # One passing truck changes the lines of fewer judgements than these.
        return self._changed >= len(recent) or not self._may_be_parked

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
