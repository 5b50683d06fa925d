"""The figures of many bins at once, one array for each figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from central_hub.counts.coverage import seconds_within
from central_hub.counts.estimates import Estimates
from central_hub.counts.traffic import HEADINGS, Heading, ObservedTraffic
from roadside.arrays import Flags, Floats, Ints
from roadside.labels import HEAVY, LIGHT, kind_of

FREE_HEADWAY_S = 5.0  # a closer vehicle may be slowed by the one ahead; speed studies take 4 to 6 s
WHOLE = 0.95  # the coverage from which a count is taken as complete
FASTEST_KMH = 1000.0
MOST_QUEUED = 0.2  # with more of a bin in a queue, the speeds of the rest would misstate it


@dataclass(frozen=True)
class Stream:
    """The vehicles of one direction, in order of time."""

    time_s: Floats
    speed_kmh: Floats
    label: NDArray[np.uint16]
    is_free: Flags  # and has a speed
    headway_s: Floats  # NaN for the first, and for the first after a gap
    counts: Ints | None = None  # of interval counts, the vehicles that each row stands for


def streams_of(traffic: ObservedTraffic) -> dict[Heading, Stream]:
    """Of motor vehicles only."""
    traffic = traffic.motor_vehicles()
    vehicles, streams = traffic.vehicles, {}
    for code, heading in enumerate(HEADINGS):
        rows = np.flatnonzero(vehicles["heading"] == code)
        if not len(rows):
            continue
        time_s, speed_kmh = vehicles["time_s"][rows], vehicles["speed_kmh"][rows]
        ahead_s = traffic.ahead["time_s"][traffic.ahead["heading"] == code].max(initial=-np.inf)
        headway_s = np.diff(time_s, prepend=ahead_s).round(3)
        is_free = (headway_s >= FREE_HEADWAY_S) & ~np.isnan(speed_kmh)
        after_gaps = np.r_[0, np.searchsorted(time_s, traffic.observed[1:, 0])]
        headway_s[after_gaps[after_gaps < len(rows)]] = np.nan
        counts = None if traffic.counts is None else traffic.counts[rows]
        if counts is not None:
            headway_s[:] = np.nan
        labels = vehicles["label"][rows]
        streams[heading] = Stream(time_s, speed_kmh, labels, is_free, headway_s, counts)
    return streams


class Flows:
    """Some streams together, in each bin. A figure is worked out when it is first asked for."""

    def __init__(self, streams: Sequence[Stream], traffic: ObservedTraffic, edges_s: Ints) -> None:
        self._labels, self._size = traffic.labels, len(edges_s) - 1
        self._classing = traffic.classing
        self.queue_share = (seconds_within(traffic.queues, edges_s) / np.diff(edges_s)).round(4)
        interrupted = seconds_within(traffic.interruptions, edges_s) / np.diff(edges_s)
        self._may_be_queued = self.queue_share + interrupted > MOST_QUEUED
        self._cuts = [(stream, np.searchsorted(stream.time_s, edges_s)) for stream in streams]
        self.count: Ints = np.zeros(self._size, int)
        for stream, cuts in self._cuts:
            counts = np.diff(cuts) if stream.counts is None else _sums(stream.counts, cuts)
            self.count += counts.astype(int)

    @cached_property
    def classes(self) -> Ints:
        """A row for each bin and a column for each label."""
        width = len(self._labels)
        counts = np.zeros(self._size * width, int)
        for stream, cuts in self._cuts:
            cells = self._bins(cuts) * width + stream.label
            counts += np.bincount(cells, stream.counts, len(counts)).astype(int, copy=False)
        return counts.reshape(self._size, width)

    @cached_property
    def classed(self) -> Ints:
        """The vehicles that are known to be light or heavy."""
        return self._of_kinds(LIGHT, HEAVY)

    @cached_property
    def heavy_share(self) -> Floats:
        return self._classing.heavy_share(self._of_kinds(HEAVY), self.classed, self.count)

    @cached_property
    def mean_speed_kmh(self) -> Floats:
        return self._unless_queued(self._mean([stream.speed_kmh for stream, _ in self._cuts]))

    @cached_property
    def mean_headway_s(self) -> Floats:
        """Between vehicles of the same bin."""
        headways_s = [stream.headway_s.copy() for stream, _ in self._cuts]
        for values, (_, cuts) in zip(headways_s, self._cuts, strict=True):
            values[cuts[cuts < len(values)]] = np.nan
        return self._unless_queued(self._mean(headways_s))

    @cached_property
    def free_flowing(self) -> Ints:
        counts = (_sums(stream.is_free, cuts) for stream, cuts in self._cuts)
        return sum(counts, np.zeros(self._size)).astype(int)

    @cached_property
    def p85_speed_kmh(self) -> Floats:
        """Interpolated as by `numpy.percentile`. One sort orders the speeds within every bin."""
        stride = 2 * FASTEST_KMH
        keys = [
            (self._bins(cuts) * stride + stream.speed_kmh.clip(0, FASTEST_KMH))[stream.is_free]
            for stream, cuts in self._cuts
        ]
        ordered = np.sort(np.concatenate([*keys, [np.inf]]))
        bins = np.flatnonzero(self.free_flowing)
        counts = self.free_flowing[bins]
        rank, firsts = 0.85 * (counts - 1), np.cumsum(counts) - counts
        low, high = (
            (ordered[firsts + whole(rank).astype(int)] - bins * stride).round(4)
            for whole in (np.floor, np.ceil)
        )
        speeds_kmh = np.full(self._size, np.nan)
        speeds_kmh[bins] = low + (high - low) * (rank % 1)
        return self._unless_queued(speeds_kmh)

    def rows(self) -> list[dict[str, Any]]:
        """The fields of a `Flow` for each bin."""
        order = sorted(range(len(self._labels)), key=self._labels.__getitem__)
        labels = [self._labels[code] for code in order]
        return [
            {
                "count": count,
                "classes": {label: n for label, n in zip(labels, classes, strict=True) if n},
                "heavy_share": heavy_share,
                "mean_speed_kmh": mean_kmh,
                "p85_speed_kmh": p85_kmh,
                "free_flowing": free_flowing,
                "mean_headway_s": headway_s,
            }
            for count, classes, heavy_share, mean_kmh, p85_kmh, free_flowing, headway_s in zip(
                self.count.tolist(),
                self.classes[:, order].tolist(),
                rounded(self.heavy_share, 4),
                rounded(self.mean_speed_kmh),
                rounded(self.p85_speed_kmh),
                self.free_flowing.tolist(),
                rounded(self.mean_headway_s),
                strict=True,
            )
        ]

    def _of_kinds(self, *kinds: str) -> Ints:
        """Less those whose labels cannot be trusted."""
        is_kind = np.array([kind_of(label) in kinds for label in self._labels], bool)
        counts = self.classes[:, is_kind].sum(axis=1)
        for stream, cuts in self._cuts:
            if early := int(np.searchsorted(stream.time_s, self._classing.trusted_from_s)):
                counts -= _sums(is_kind[stream.label[:early]], cuts.clip(max=early)).astype(int)
        return counts

    def _unless_queued(self, values: Floats) -> Floats:
        return np.where(self._may_be_queued, np.nan, values)

    def _bins(self, cuts: Ints) -> Ints:
        return np.repeat(np.arange(self._size), np.diff(cuts))

    def _mean(self, columns: Sequence[Floats]) -> Floats:
        total, count = np.zeros((2, self._size))
        for values, (_, cuts) in zip(columns, self._cuts, strict=True):
            known = ~np.isnan(values)
            total += _sums(np.where(known, values, 0), cuts)
            count += _sums(known, cuts)
        return ratio(total, count)


class BinTable:
    """`edges_s` must hold every vehicle of the traffic."""

    def __init__(
        self, traffic: ObservedTraffic, streams: dict[Heading, Stream], edges_s: Ints
    ) -> None:
        self.edges_s, self._traffic = edges_s, traffic
        self.road = Flows(list(streams.values()), traffic, edges_s)
        names = dict(zip(HEADINGS, (*traffic.direction_names, HEADINGS[-1]), strict=True))
        self.directions = {
            names[way]: Flows([stream], traffic, edges_s) for way, stream in streams.items()
        }
        self.coverage = (seconds_within(traffic.observed, edges_s) / np.diff(edges_s)).round(4)
        # A vehicle is never dropped, even if its node has not yet reported that it listened.
        self.is_gap = (self.coverage == 0) & (self.road.count == 0)
        crowded_s = traffic.vehicles["time_s"][traffic.vehicles["crowded"]]
        self.crowded = np.diff(np.searchsorted(crowded_s, edges_s)) > 0
        self.crowded |= seconds_within(traffic.crowded, edges_s) > 0
        jammed, clear = (seconds_within(s, edges_s) > 0 for s in (traffic.jams, traffic.no_jams))
        self.queue_share = self.road.queue_share
        self.crowded |= self.queue_share > 0
        jammed |= self.queue_share > 0
        self.congested: list[bool | None] = [
            jam if seen else None
            for jam, seen in zip(jammed.tolist(), (jammed | clear).tolist(), strict=True)
        ]
        self.less_certain = self.crowded | jammed
        self.clock_set = seconds_within(traffic.unset_clock, edges_s) == 0

    @cached_property
    def share_observed(self) -> Floats:
        """Of each bin's vehicles, those in observed time. Lost samples leave some outside it."""
        times_s = np.ascontiguousarray(self._traffic.vehicles["time_s"])
        observed = np.searchsorted(times_s, self._traffic.observed + np.array([0, 0.001]))
        cuts = np.searchsorted(times_s, self.edges_s)
        return np.nan_to_num(ratio(seconds_within(observed * 1.0, cuts), np.diff(cuts)), nan=1)

    @cached_property
    def estimates(self) -> Estimates:
        return Estimates(self._traffic.motor_vehicles(), self.edges_s, self.road.count)

    def estimate_rows(self) -> list[dict[str, Any] | None]:
        pairs = zip(self.estimates.rows(), self.is_gap.tolist(), strict=True)
        return [None if is_gap else row for row, is_gap in pairs]

    def rows(self) -> Iterator[dict[str, Any]]:
        """The fields of a `Bin`, as JSON has them, but for its revision and whether it is final."""
        edges = iso_times(self.edges_s)
        directions = {heading: flows.rows() for heading, flows in self.directions.items()}
        coverage, crowded = self.coverage.tolist(), self.crowded.tolist()
        queue_shares, estimates = self.queue_share.tolist(), self.estimate_rows()
        clock_set = self.clock_set.tolist()
        for at, flow in enumerate(self.road.rows()):
            yield {
                "start": edges[at],
                "end": edges[at + 1],
                **flow,
                "count": None if self.is_gap[at] else flow["count"],
                "coverage": coverage[at],
                "estimate": estimates[at],
                "queue_share": queue_shares[at],
                "directions": {
                    way: rows[at] for way, rows in directions.items() if rows[at]["count"]
                },
                "crowded": crowded[at],
                "congested": self.congested[at],
                "clock_set": clock_set[at],
            }


def iso_times(times_s: NDArray[Any]) -> list[Any]:
    return np.datetime_as_string(times_s.astype("M8[s]"), timezone="UTC").tolist()


def rounded(values: Floats, digits: int = 1) -> list[Any]:
    """None for NaN. The first rounding keeps the order of a sum from deciding a tie."""
    return np.where(np.isnan(values), None, values.round(6).round(digits)).tolist()  # type: ignore[call-overload]


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


def _sums(values: NDArray[Any], cuts: Ints) -> Floats:
    sums, filled = np.zeros(len(cuts) - 1), np.diff(cuts) > 0
    sums[filled] = np.add.reduceat(values, cuts[:-1][filled], dtype=float)
    return sums
