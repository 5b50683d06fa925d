"""Vehicles as columns, with the time in which the road was observed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from central_hub.counts.classing import Classing
from central_hub.counts.coverage import Intervals, merge_intervals, without
from central_hub.counts.deafness import silent_days
from central_hub.counts.interruptions import Uncounted, stops_of_flow
from central_hub.counts.resolution import Resolutions, resolutions_within
from roadside.arrays import Ints
from roadside.labels import NOT_MOTOR, kind_of

# Time, label, direction, speed in km/h, and whether it was crowded.
Row = tuple[float, str, str | None, float | None, bool]

Heading = Literal["forward", "backward", "unknown"]

# The packed hours of the store hold this order and this layout.
HEADINGS: tuple[Heading, ...] = ("forward", "backward", "unknown")
VEHICLE = np.dtype(
    [("time_s", "<f8"), ("speed_kmh", "<f8"), ("label", "<u2"), ("heading", "u1"), ("crowded", "?")]
)
Vehicles = NDArray[np.void]
OWN_DIRECTIONS = ("forward", "backward")
KM_PER_UNIT = {"kmh": 1.0, "mph": 1.609344}
_LEAST_STOP_S = 60.0  # beside a queue, less is only the wait for the next vehicle


def pack(rows: Iterable[Row]) -> tuple[list[str], Vehicles]:
    """The labels, and the vehicles with their index into them."""
    labels: dict[str, int] = {}
    headings: dict[str, int] = {heading: code for code, heading in enumerate(HEADINGS)}
    vehicles = [
        (time_s, speed, labels.setdefault(label, len(labels)), headings[way or "unknown"], crowded)
        for time_s, label, way, speed, crowded in rows
    ]
    return list(labels), np.array(vehicles, VEHICLE)


@dataclass(frozen=True)
class ObservedTraffic:
    labels: Sequence[str]
    vehicles: Vehicles  # in order of time; a speed that is not known is NaN
    observed: Intervals  # merged, as are those below
    crowded: Intervals = field(default_factory=merge_intervals)  # by sound, even with no vehicle
    jams: Intervals = field(default_factory=merge_intervals)  # by camera
    no_jams: Intervals = field(default_factory=merge_intervals)
    queues: Intervals = field(default_factory=merge_intervals)  # by sound
    interruptions: Intervals = field(default_factory=merge_intervals)  # no counting, and no queue
    unset_clock: Intervals = field(default_factory=merge_intervals)  # so the dates may be early
    ahead: Vehicles = field(default_factory=lambda: np.empty(0, VEHICLE))  # just before the first
    notes: tuple[str, ...] = ()  # sentences for a report's "How the figures were made"
    files: tuple[dict[str, Any], ...] = ()  # what became of each file of a survey
    classing: Classing = field(default_factory=Classing)
    resolutions: Resolutions = ()
    direction_names: tuple[str, str] = OWN_DIRECTIONS  # another counter has its own
    # In interval counts, a row stands for this many vehicles in the `step_s` from its time.
    counts: Ints | None = None
    step_s: int | None = None

    @classmethod
    def of(cls, rows: Iterable[Row], observed: ArrayLike) -> Self:
        """Both may come in any order, and the intervals may overlap."""
        labels, vehicles = pack(sorted(rows, key=lambda row: row[0]))
        return cls(labels, vehicles, merge_intervals(observed))

    def noting(self, *notes: str) -> Self:
        """With more sentences for its report, such as how the files were dated."""
        return replace(self, notes=(*self.notes, *notes))

    def as_counted(self, uncounted: Uncounted) -> Self:
        """From all that the nodes heard, and all the time that they listened."""
        free = replace(self, interruptions=uncounted.all).countable()
        times_s, headings = free.vehicles["time_s"], free.vehicles["heading"]
        # Each direction alone. A vehicle whose direction is unknown may belong to either.
        stops = [stops_of_flow(times_s[headings != other], self.observed) for other in (0, 1)]
        stops.append(silent_days(self.vehicles["time_s"], self.observed))
        stopped = without(merge_intervals(np.vstack(stops)), uncounted.all)
        stopped = stopped[stopped[:, 1] - stopped[:, 0] >= _LEAST_STOP_S]
        masked = without(uncounted.all, uncounted.queues)
        interruptions = merge_intervals(np.vstack([stopped, masked]))
        free = replace(free, interruptions=stopped).countable()
        return replace(free, queues=uncounted.queues, interruptions=interruptions)

    def countable(self) -> Self:
        """Queues and interruptions are not observed. The vehicles in them are left out."""
        holes = merge_intervals(np.vstack([self.queues, self.interruptions]))
        if not len(holes):
            return self
        firsts, lasts = np.searchsorted(np.ascontiguousarray(self.vehicles["time_s"]), holes).T
        kept = zip(np.r_[0, lasts], np.r_[firsts, len(self.vehicles)], strict=True)
        vehicles = np.concatenate([self.vehicles[first:last] for first, last in kept])
        return replace(self, vehicles=vehicles, observed=without(self.observed, holes))

    def within(self, start_s: float, end_s: float) -> Self:
        def cut(intervals: Intervals) -> Intervals:
            rows = intervals.clip(start_s, end_s)
            return rows[rows[:, 1] > rows[:, 0]]

        first, last = np.searchsorted(self.vehicles["time_s"], [start_s, end_s])
        return replace(
            self,
            vehicles=self.vehicles[first:last],
            counts=None if self.counts is None else self.counts[first:last],
            observed=cut(self.observed),
            queues=cut(self.queues),
            interruptions=cut(self.interruptions),
            unset_clock=cut(self.unset_clock),
            ahead=self.vehicles[:first] if first else self.ahead,
            resolutions=resolutions_within(self.resolutions, start_s, end_s),
        )

    def motor_vehicles(self) -> Self:
        """Without people and bicycles."""
        is_motor = np.array([kind_of(label) not in NOT_MOTOR for label in self.labels], bool)
        if is_motor.all():
            return self
        kept = is_motor[self.vehicles["label"]]
        counts = None if self.counts is None else self.counts[kept]
        ahead = self.ahead[is_motor[self.ahead["label"]]]
        return replace(self, vehicles=self.vehicles[kept], counts=counts, ahead=ahead)

    def extent(self) -> tuple[float, float] | None:
        """From the first moment that anything is known of, to just after the last."""
        times_s = self.vehicles["time_s"]
        listened = np.vstack([self.observed, self.queues, self.interruptions])
        known_s = np.r_[times_s[:1], times_s[-1:] + 0.001, listened.ravel()]
        return (known_s.min(), known_s.max()) if len(known_s) else None
