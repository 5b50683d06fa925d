"""Counts up to the present moment, as the page draws them."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from central_hub.counts.bin_table import BinTable, rounded, streams_of
from central_hub.counts.estimates import estimate_of_sum
from central_hub.counts.local_time import DAY_S, HOUR_S, bin_edges
from central_hub.hub import Hub
from central_hub.store.feeds import record_start_s, sum_of_bins
from central_hub.store.forecast import latest_forecast
from central_hub.store.traffic import read_traffic
from roadside.arrays import Ints
from roadside.messages.forecast import Forecast
from roadside.messages.node_status import UNREPORTED_S

ChartLength = Literal["hour", "day", "week", "month", "year"]
Step = dict[str, Any]

FEWEST_STEPS = 12  # a short record starts at the left, unless its bars would be too wide
_MOST_AHEAD = 1 / 3  # of the chart; more forecast would leave too little room


@dataclass(frozen=True)
class ChartPeriod:
    """`count` is None for a gap. `coverage` is a share of the time that has passed."""

    start_s: int
    count: int | None
    coverage: float
    labels: dict[str, int]
    mean_speed_kmh: float | None = None
    heavy_share: float | None = None
    queue_share: float = 0.0
    estimate: dict[str, int] | None = None


def chart_steps(length: ChartLength, bin_minutes: int) -> tuple[int, int]:
    """The length of the chart and of a step, in seconds."""
    return {
        "hour": (HOUR_S, 60),
        "day": (DAY_S, 60 * bin_minutes),
        "week": (7 * DAY_S, HOUR_S),
        "month": (31 * DAY_S, DAY_S),
        "year": (365 * DAY_S, DAY_S),
    }[length]


def series(hub: Hub, length: ChartLength, now_s: float) -> tuple[int, list[Step]]:
    """The length of a step, and the steps. Those to come hold only the forecast."""
    length_s, step_s = chart_steps(length, hub.site.hub.bin_minutes)
    since_s = min(record_start_s(hub.db) or now_s, now_s - FEWEST_STEPS * step_s)
    edges_s = bin_edges(max(now_s - length_s, since_s), now_s, step_s, hub.site.time_zone)
    periods = (_from_bins if step_s == DAY_S else _from_vehicles)(hub, edges_s, now_s)
    steps = {
        period.start_s: asdict(period) | {"open": period.start_s == int(edges_s[-2])}
        for period in periods
        if period.count or period.start_s < now_s - UNREPORTED_S  # else: a zero, or a gap?
    }
    if forecast := latest_forecast(hub.db, now_s):
        for start_s, expected in _expected(forecast, step_s):
            if edges_s[0] <= start_s < now_s + _MOST_AHEAD * length_s:
                steps.setdefault(start_s, {"start_s": start_s}).update(expected)
    return step_s, [steps[start_s] for start_s in sorted(steps)]


def last_hour(hub: Hub, now_s: float) -> ChartPeriod:
    end_s = int(now_s) + 1
    return next(_from_vehicles(hub, np.array([end_s - HOUR_S, end_s]), now_s))


def _from_vehicles(hub: Hub, edges_s: Ints, now_s: float) -> Iterator[ChartPeriod]:
    traffic = read_traffic(hub.db, hub.site, int(edges_s[0]), int(edges_s[-1]))
    table = BinTable(traffic, streams_of(traffic), edges_s)
    classes, speeds_kmh = table.road.classes.tolist(), rounded(table.road.mean_speed_kmh)
    heavy_shares, estimates = rounded(table.road.heavy_share, 4), table.estimate_rows()
    for at, (start_s, end_s) in enumerate(pairwise(edges_s.tolist())):
        observed_s = float(table.coverage[at]) * (end_s - start_s)
        reported_s = min(end_s, now_s - UNREPORTED_S)
        period = chart_period(start_s, reported_s, sum(classes[at]), observed_s)
        labels = {label: n for label, n in zip(traffic.labels, classes[at], strict=True) if n}
        yield replace(
            period,
            labels=labels,
            mean_speed_kmh=speeds_kmh[at],
            heavy_share=heavy_shares[at],
            queue_share=float(table.queue_share[at]),
            estimate=estimates[at],
        )


def _from_bins(hub: Hub, edges_s: Ints, now_s: float) -> Iterator[ChartPeriod]:
    """Without classes or speeds: a year of vehicles is too slow to read."""
    for start_s, end_s in pairwise(edges_s.tolist()):
        heard, observed_s, queue_s, estimated, crowded = sum_of_bins(hub.db, start_s, end_s)
        yield replace(
            chart_period(start_s, min(end_s, now_s - UNREPORTED_S), heard, observed_s),
            queue_share=round(queue_s / (end_s - start_s), 4),
            estimate=None if estimated is None else estimate_of_sum(heard, estimated, crowded),
        )


def chart_period(start_s: int, reported_s: float, count: int, observed_s: float) -> ChartPeriod:
    coverage = min(observed_s / (reported_s - start_s), 1.0) if reported_s > start_s else 1.0
    return ChartPeriod(start_s, count if count or coverage else None, round(coverage, 3), {})


def _expected(forecast: Forecast, step_s: int) -> Iterator[tuple[int, Step]]:
    """A bin's forecast is shared among shorter steps. Its range holds for the whole bin only."""
    bin_s = 60 * forecast.bin_minutes
    for step in forecast.steps:
        start_s = int(step.time.timestamp())
        if step_s == bin_s:
            yield start_s, step.model_dump(exclude={"time"})
        elif bin_s % step_s == 0:
            for part_s in range(start_s, start_s + bin_s, step_s):
                yield part_s, {"forecast": step.forecast * step_s / bin_s}
