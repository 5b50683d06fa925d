"""Finds time in which noise leaves one microphone's count in doubt. See docs/queues.md.

The gate gives each candidate a probability. So the expected number of its wrong decisions is known:
the counted candidates that are no vehicle, and the rejected ones that are. Page's cumulative sum
test (Biometrika, 1954) finds when these are too large a share of the count, and dates the start.
"""

from collections import deque
from collections.abc import Iterator, Sequence

from edge_node.detection.gate import Decision
from roadside.arrays import Interval

# Chosen on validation scenes in wind, rain, waves and speech, and on slow streets.
_MOST_WRONG_PER_PASS = 0.25
_ALARM = 4.0  # wrong decisions beyond that share
_FORGOTTEN = 0.05  # in each stretch, so that rare doubts on a quiet night never add up
_DROWNED = 0.35  # in each stretch whose noise could hide a pass; two minutes reach the alarm
_LEAST_PASSES = 3  # before so many, the doubts may be about weather where there is no road
_DATED_BACK_STRETCHES = 90


class MaskingFinder:
    def __init__(self) -> None:
        self._excess = 0.0
        self._passes = 0
        self._suspect: deque[Interval] = deque(maxlen=_DATED_BACK_STRETCHES)

    def judge(
        self, stretch: Interval, decisions: Sequence[Decision], is_drowned: bool
    ) -> Iterator[Interval]:
        """The stretches that this one, of about 10 s, shows to be masked."""
        passes = sum(each.is_pass for each in decisions)
        wrong = sum(abs(each.is_pass - each.certainty) for each in decisions)
        self._passes += passes
        self._excess += wrong + _DROWNED * is_drowned - _MOST_WRONG_PER_PASS * passes - _FORGOTTEN
        self._suspect.append(stretch)
        if self._excess <= 0:
            self._suspect.clear()
        elif self._excess >= _ALARM and (is_drowned or self._passes >= _LEAST_PASSES):
            yield from self._suspect
            self._suspect.clear()
        self._excess = min(max(self._excess, 0), _ALARM)
