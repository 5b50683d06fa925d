"""From a series of stills to a smoothed level, and to the history of that level. No I/O."""

import re
import uuid
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from edge_node.camera.model import CongestionPrediction
from edge_node.camera.still import Still
from roadside.errors import UserError
from roadside.messages.congestion import LONGEST_SPELL_S, MAX_SPELLS, Grade, Spell

SMOOTHED_STILLS = 6  # a minute at the usual pace: a platoon passes, a jam stays
# A live sensor's noise changes more pixels than this. A clock drawn on a stuck frame does not.
MIN_CHANGED_SHARE = 0.03
_JAM_NAMES = re.compile(
    r"(\d+ )?((very|heavily|severely|extremely|traffic) )?"
    r"(congest(ed|ion)|jam(med)?|heavy|high|severe|dense|queue|queue?ing|stopped|stationary"
    r"|standstill|gridlock(ed)?|stop and go)( traffic| congestion| density)?"
)


def jam_labels(classes: Sequence[str], named: Sequence[str] | None = None) -> list[str]:
    """Those that the site file names, or else those with a usual English name for a jam."""
    if named is None:
        return [label for label in classes if _JAM_NAMES.fullmatch(_words(label))]
    for name in named:
        if _words(name) not in map(_words, classes):
            remedy = f"Choose among {', '.join(classes)}"
            raise UserError("camera.congested", f"the model has no level {name!r}", remedy)
    return [label for label in classes if _words(label) in map(_words, named)]


def _words(label: str) -> str:
    return re.sub(r"[\s_-]+", " ", label.casefold()).strip()


class Motion:
    """When the picture last changed. The first one may be known to be old already."""

    def __init__(self, changed_s: float) -> None:
        self._changed_s = changed_s
        self._last: Still | None = None

    def unchanged_for_s(self, still: Still, now_s: float) -> float:
        if self._last is None:
            self._last = still
        elif np.count_nonzero(still != self._last) > MIN_CHANGED_SHARE * still.size:
            self._last, self._changed_s = still, now_s
        return now_s - self._changed_s


class Smoother:
    """The likeliest level over the last few stills. One bad still is ignored; two are not."""

    def __init__(self, jams: Collection[str]) -> None:
        self._jams = jams
        self._recent: deque[dict[str, float]] = deque(maxlen=SMOOTHED_STILLS)
        self._missed = False

    def push(self, prediction: CongestionPrediction) -> Grade:
        if not prediction.problem:
            self._recent.append(prediction.probabilities)
        elif self._missed:
            self._recent.clear()
        self._missed = bool(prediction.problem)
        if not self._recent:
            return Grade(problem=prediction.problem)
        level = max(self._recent[0], key=lambda label: sum(seen[label] for seen in self._recent))
        return Grade(level=level, congested=level in self._jams if self._jams else None)


@dataclass
class _Run:
    grade: Grade
    start_s: float
    end_s: float
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])


class GradeHistory:
    """A grade holds until the next one, unless that is more than `longest_gap_s` in coming."""

    def __init__(self, longest_gap_s: float) -> None:
        self._longest_gap_s = longest_gap_s
        self._runs: deque[_Run] = deque(maxlen=MAX_SPELLS)

    def push(self, grade: Grade, now_s: float) -> tuple[Spell, ...]:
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
