"""From a run of stills to a steady level, and to the spells that it lasted. No I/O."""

import uuid
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from edge_node.camera.model import CongestionPrediction
from edge_node.camera.still import Still
from roadside.messages.congestion import LONGEST_SPELL_S, MOST_SPELLS, Grade, Spell

SMOOTHED_STILLS = 6  # a minute at the usual pace: a platoon passes, a jam stays
# A live sensor's noise changes more pixels than this. A clock drawn on a stuck frame does not.
LEAST_CHANGED_SHARE = 0.03


class Motion:
    """When the picture last changed. The first one may be known to be old already."""

    def __init__(self, changed_s: float) -> None:
        self._changed_s = changed_s
        self._last: Still | None = None

    def unchanged_for_s(self, still: Still, now_s: float) -> float:
        if self._last is None:
            self._last = still
        elif np.count_nonzero(still != self._last) > LEAST_CHANGED_SHARE * still.size:
            self._last, self._changed_s = still, now_s
        return now_s - self._changed_s


class Smoother:
    """The likeliest level over the last few stills. One bad still is forgiven; two are not."""

    def __init__(self, jams: Collection[str]) -> None:
        self._jams = jams
        self._recent: deque[dict[str, float]] = deque(maxlen=SMOOTHED_STILLS)
        self._missed = False

    def take(self, verdict: CongestionPrediction) -> Grade:
        if not verdict.problem:
            self._recent.append(verdict.probabilities)
        elif self._missed:
            self._recent.clear()
        self._missed = bool(verdict.problem)
        if not self._recent:
            return Grade(problem=verdict.problem)
        level = max(self._recent[0], key=lambda label: sum(seen[label] for seen in self._recent))
        return Grade(level=level, congested=level in self._jams if self._jams else None)


@dataclass
class _Run:
    grade: Grade
    start_s: float
    end_s: float
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])


class Spells:
    """A grade holds until the next one, unless that is more than `longest_gap_s` in coming."""

    def __init__(self, longest_gap_s: float) -> None:
        self._longest_gap_s = longest_gap_s
        self._runs: deque[_Run] = deque(maxlen=MOST_SPELLS)

    def take(self, grade: Grade, now_s: float) -> tuple[Spell, ...]:
        goes_on = False
        if self._runs and now_s - (last := self._runs[-1]).end_s <= self._longest_gap_s:
            last.end_s = now_s
            has_room = now_s - last.start_s + self._longest_gap_s < LONGEST_SPELL_S
            goes_on = grade == last.grade and has_room
        if not goes_on:
            self._runs.append(_Run(grade, now_s, now_s))
        return tuple(
            Spell(
                **dict(run.grade),
                id=run.id,
                began_ago_s=round(now_s - run.start_s, 3),
                duration_s=round(run.end_s - run.start_s, 3),
            )
            for run in self._runs
        )
