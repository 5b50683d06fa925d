"""Vehicles as columns, with the time in which the road was observed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Intervals = NDArray[np.float64]  # a row for each: start and end, in epoch seconds
# Time, label, direction, speed in km/h, and whether it was crowded.
Row = tuple[float, str, str | None, float | None, bool]

Heading = Literal["forward", "backward", "unknown"]

# The packed hours of the store hold this order and this layout.
HEADINGS: tuple[Heading, ...] = ("forward", "backward", "unknown")
VEHICLE = np.dtype(
    [("time_s", "<f8"), ("speed_kmh", "<f8"), ("label", "<u2"), ("heading", "u1"), ("crowded", "?")]
)
Vehicles = NDArray[np.void]

_SEAM_S = 0.25  # spans this close are one, as for the listener


def merge_intervals(spans: ArrayLike = (), least: int = 1) -> Intervals:
    """The time that at least so many of them hold, as separate spans in order."""
    rows = np.asarray(spans, float).reshape(-1, 2)
    starts_s = np.sort(rows[:, 0])[least - 1 :]
    ends_s = np.sort(rows[:, 1])[: len(starts_s)]
    starts_s, ends_s = starts_s[starts_s < ends_s], ends_s[starts_s < ends_s]
    breaks = np.flatnonzero(starts_s[1:] > ends_s[:-1] + _SEAM_S)
    return np.c_[np.r_[starts_s[:1], starts_s[breaks + 1]], np.r_[ends_s[breaks], ends_s[-1:]]]


def seconds_within(spans: Intervals, edges_s: NDArray[np.int64]) -> Floats:
    """How much of each bin the joined spans hold."""
    if not len(spans):
        return np.zeros(len(edges_s) - 1)
    totals_s = np.r_[0, np.cumsum(spans[:, 1] - spans[:, 0])]
    return np.diff(np.interp(edges_s, spans.ravel(), np.repeat(totals_s, 2)[1:-1]))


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
    observed: Intervals  # joined, as are those below
    crowded: Intervals = field(
        default_factory=merge_intervals
    )  # by ear, even if no vehicle was found
    jams: Intervals = field(default_factory=merge_intervals)  # by camera
    no_jams: Intervals = field(default_factory=merge_intervals)
    ahead: Vehicles = field(default_factory=lambda: np.empty(0, VEHICLE))  # just before the first

    @classmethod
    def of(cls, rows: Iterable[Row], observed: ArrayLike) -> Self:
        """Both may come in any order, and the spans may overlap."""
        labels, vehicles = pack(sorted(rows, key=lambda row: row[0]))
        return cls(labels, vehicles, merge_intervals(observed))

    def within(self, start_s: float, end_s: float) -> Self:
        first, last = np.searchsorted(self.vehicles["time_s"], [start_s, end_s])
        observed = self.observed.clip(start_s, end_s)
        return replace(
            self,
            vehicles=self.vehicles[first:last],
            observed=observed[observed[:, 1] > observed[:, 0]],
            ahead=self.vehicles[:first] if first else self.ahead,
        )

    def extent(self) -> tuple[float, float] | None:
        """From the first moment that anything is known of, to just after the last."""
        times_s = self.vehicles["time_s"]
        known_s = np.r_[times_s[:1], times_s[-1:] + 0.001, self.observed.ravel()]
        return (known_s.min(), known_s.max()) if len(known_s) else None
