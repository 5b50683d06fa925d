"""From matched tallies to what each node is to learn. No I/O."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from central_hub.teaching.matching import Matching
from central_hub.teaching.passing_times import Runs, most_timed
from roadside.errors import UserError
from roadside.labels import BACKGROUND, ROLL_UP, UNKNOWN
from roadside.messages.teaching import MAX_LABELS, MIN_TAPS
from roadside.messages.vehicle import Vehicle

# With fewer, a class is mostly wrong taps for other classes, and cannot be tested.
FEWEST_IN_CLASS = 8
FEWEST_IN_GROUP = 4


class LabelledPass(NamedTuple):
    node: str
    vote: str
    time_s: int
    label: str


class TrainingLabels:
    def __init__(self, matchings: Iterable[Matching]) -> None:
        labelled: dict[str, tuple[Vehicle, str]] = {}
        disputed = set()
        for matching in matchings:
            for index, label in matching.labels().items():
                vehicle = matching.vehicles[index]
                if label in (UNKNOWN, BACKGROUND):
                    continue
                if labelled.setdefault(vehicle.id, (vehicle, label))[1] != label:
                    disputed.add(vehicle.id)
        self._vehicles = [pair for key, pair in labelled.items() if key not in disputed]
        self.counts = Counter(label for _, label in self._vehicles)
        scarce = {label for label, count in self.counts.items() if count < FEWEST_IN_CLASS}
        self.fallbacks = {label: ROLL_UP[label] for label in sorted(scarce & ROLL_UP.keys())}
        taught = Counter(self.fallbacks.get(label, label) for label in self.counts.elements())
        self.classes = {label for label, count in taught.items() if count >= FEWEST_IN_GROUP}

    def taught_as(self, label: str) -> str | None:
        name = self.fallbacks.get(label, label)
        return name if label in self.counts and name in self.classes else None

    @property
    def has_two_classes(self) -> bool:
        return len(self.classes) > 1

    def require_enough(
        self, source: object, runs: Mapping[str, Runs], fewest: int = MIN_TAPS
    ) -> None:
        """Enough to teach classes, or else counting."""
        if most_timed(runs) >= fewest:
            return
        if not self.counts:
            remedy = "Check that its times are those at which the site heard traffic"
            raise UserError(source, "matches none of the vehicles", remedy)
        if not self.has_two_classes:
            found = ", ".join(f"{count} {label}" for label, count in self.counts.most_common())
            remedy = f"Tally at least {FEWEST_IN_GROUP} each of two classes, or {fewest} in all"
            raise UserError(source, f"labels only {found}", remedy)

    def passes(self) -> Iterator[LabelledPass]:
        """A pass that two vehicles share teaches neither."""
        for vehicle, label in self._chosen() if self.has_two_classes else ():
            for node, vote in zip(vehicle.nodes, vehicle.votes, strict=True):
                if node not in vehicle.mixed:
                    yield LabelledPass(node, vote, int(vehicle.time.timestamp()), label)

    def _chosen(self) -> list[tuple[Vehicle, str]]:
        """Past the limit, the oldest of the commonest classes are left out."""
        newest_first = sorted(self._vehicles, key=lambda pair: pair[0].time, reverse=True)
        by_class = (
            [pair for pair in newest_first if pair[1] == label]
            for label in self.counts
            if self.taught_as(label)
        )
        return [pair for turn in zip_longest(*by_class) for pair in turn if pair][:MAX_LABELS]
