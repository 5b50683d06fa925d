"""Matching what was found to the truth, one to one, and the figures that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple


class CountedVehicle(NamedTuple):
    offset_s: float
    label: str | None = None
    speed_kmh: float | None = None
    direction: str | None = None

    @classmethod
    def of(cls, thing: Any) -> "CountedVehicle":
        """From a time, a JSON or CSV row, or a trip, vote or vehicle of a replay from 1970."""
        if isinstance(thing, int | float):
            return cls(thing)
        if not isinstance(thing, dict):
            thing = {name: getattr(thing, name, None) for name in (*cls._fields, "time")}
        offset_s, label, speed_kmh, direction = map(thing.get, cls._fields)
        return cls(
            thing["time"].timestamp() if offset_s is None else float(offset_s),
            label,
            float(speed_kmh) if speed_kmh else None,
            direction,
        )


@dataclass(frozen=True)
class Score:
    truth: list[CountedVehicle]
    found: list[CountedVehicle]
    pairs: list[tuple[int, int]]  # an index into each

    @property
    def precision(self) -> float:
        return len(self.pairs) / max(len(self.found), 1)

    @property
    def recall(self) -> float:
        return len(self.pairs) / max(len(self.truth), 1)

    @property
    def f1(self) -> float:
        return 2 * len(self.pairs) / max(len(self.truth) + len(self.found), 1)

    @property
    def class_accuracy(self) -> float:
        """Among the matched vehicles."""
        right = sum(self.truth[true].label == self.found[seen].label for true, seen in self.pairs)
        return right / max(len(self.pairs), 1)

    @property
    def counted_and_classed(self) -> float:
        """Among all true vehicles."""
        return self.recall * self.class_accuracy

    @property
    def speed_error_kmh(self) -> float:
        """The mean over matched vehicles that have a speed; NaN if none has."""
        speeds = [(self.truth[t].speed_kmh, self.found[f].speed_kmh) for t, f in self.pairs]
        errors = [abs(true - seen) for true, seen in speeds if true and seen]
        return fmean(errors) if errors else float("nan")


def score(
    truth: Sequence[Any], found: Sequence[Any], tolerance_s: float = 1.0, *, direction: bool = False
) -> Score:
    """Make as many pairs as the tolerance allows, and among those the closest in time."""
    true, seen = list(map(CountedVehicle.of, truth)), list(map(CountedVehicle.of, found))
    pairs: list[tuple[int, int]] = []
    for way in {each.direction for each in true} if direction else {None}:
        left, right = (
            sorted((s.offset_s, i) for i, s in enumerate(side) if way in (None, s.direction))
            for side in (true, seen)
        )
        pairs += _align(left, right, tolerance_s)
    return Score(true, seen, sorted(pairs))


def _align(
    left: list[tuple[float, int]], right: list[tuple[float, int]], tolerance_s: float
) -> list[tuple[int, int]]:
    """On a line the best pairs never cross, so one sweep over both finds them."""
    # The best (count, -error, linked list of pairs) that uses nothing from `right[key]` on.
    best: dict[int, tuple[int, float, Any]] = {0: (0, 0.0, None)}

    def best_before(end: int) -> tuple[int, float, Any]:
        return max((way for key, way in best.items() if key <= end), key=lambda way: way[:2])

    first = 0
    for time_s, index in left:
        while first < len(right) and right[first][0] < time_s - tolerance_s:
            first += 1
        ahead, other = {first: best_before(first)}, first
        while other < len(right) and right[other][0] <= time_s + tolerance_s:
            count, error, chain = best_before(other)
            pair = (index, right[other][1])
            paired = (count + 1, error - abs(right[other][0] - time_s), (pair, chain))
            other += 1
            ahead[other] = max(paired, best_before(other), key=lambda way: way[:2])
        best = ahead
    pairs, chain = [], best_before(len(right))[2]
    while chain:
        pair, chain = chain
        pairs.append(pair)
    return pairs
