"""The page's plots as SVG paths, in a square of 100 that the page stretches and labels."""

import math
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from central_hub.counts.bin_table import WHOLE
from central_hub.counts.local_time import DAY_S, HOUR_S
from central_hub.reports.cells import UNIT_NAMES
from central_hub.reports.report import Report

_MOST_BARS = 400
_SPEED_STEP = {"kmh": 5, "mph": 2}
_MOST_TIME_LABELS = 5  # what fits a phone

Ticks = list[tuple[float, str]]  # percent from the left or from the bottom, and the text


@dataclass(frozen=True)
class Shape:
    style: str  # a class of the page's style sheet
    legend: str
    path: str


@dataclass(frozen=True)
class Plot:
    title: str
    unit: str
    x_ticks: Ticks
    y_ticks: Ticks
    shapes: list[Shape] = field(default_factory=list)


def over_time(report: Report) -> Plot:
    length_s = report.end_s - report.start_s
    step_s = report.traffic.step_s or 1
    widths_s = [w for w in (HOUR_S, DAY_S) if w > report.bin_minutes * 60 and w % step_s == 0]
    bins, width_s = report.bins, report.bin_minutes * 60
    if widths_s and length_s / width_s > _MOST_BARS:
        width_s = next((width for width in widths_s if length_s / width <= _MOST_BARS), DAY_S)
        bins = report.bins_of(width_s)
    edges = np.interp(bins.edges_s, bins.edges_s[[0, -1]], [0, 100])
    top, y_ticks = scale(bins.road.count.max())
    heights = bins.road.count * 100 / top
    partial = ~bins.is_gap & (bins.coverage < WHOLE)
    doubtful = ~partial & bins.less_certain
    shapes = [
        Shape("bar", "observed", bars(edges, heights * ~(partial | doubtful))),
        Shape("partial", "partly observed", bars(edges, heights * partial)),
        Shape("doubtful", "crowded or jammed", bars(edges, heights * doubtful)),
        Shape("gap", "not observed", bars(edges, 100.0 * bins.is_gap, fill=1)),
    ]
    x_ticks = time_ticks([report.local(edge_s) for edge_s in bins.edges_s.tolist()])
    unit = {HOUR_S: "an hour", DAY_S: "a day"}.get(width_s, f"in {width_s // 60} minutes")
    return Plot("Traffic", f"vehicles {unit}", x_ticks, y_ticks, shapes)


def daily_profile(report: Report) -> Plot | None:
    profile = {name: np.array(hours, float) for name, hours in report.volumes.profile.items()}
    if np.isnan(profile["all"]).all():
        return None
    top, y_ticks = scale(np.nanmax(list(profile.values())))
    edges = np.linspace(0, 100, 25)
    shapes = [
        Shape("pale", "all days", bars(edges, np.nan_to_num(profile["all"]) * 100 / top)),
        Shape("gap", "not observed", bars(edges, 100.0 * np.isnan(profile["all"]), fill=1)),
    ]
    if not any(np.isnan(hours).all() for hours in profile.values()):
        middles = (edges[1:] + edges[:-1]) / 2
        for name in "weekdays", "weekends":
            shapes.append(Shape(f"line {name}", name, _line(middles, profile[name] * 100 / top)))
    x_ticks = [(hour * 100 / 24, f"{hour:02}:00") for hour in range(0, 25, 6)]
    return Plot("Daily profile", "mean vehicles an hour", x_ticks, y_ticks, shapes)


def speeds(report: Report) -> Plot | None:
    if not (road := report.speeds.road):
        return None
    unit, step, limit = (
        UNIT_NAMES[report.units],
        _SPEED_STEP[report.units],
        report.study.speed_limit,
    )
    by_unit = report.speeds.by_whole_unit
    counts = np.add.reduceat(by_unit, np.arange(0, len(by_unit), step))
    # An outlier must not stretch the axis: the last bar takes the fastest thousandth.
    shown = int(np.searchsorted(counts.cumsum(), 0.999 * counts.sum())) + 1
    right, x_ticks = scale(max(shown * step, limit or 0))
    counts = np.r_[counts[: shown - 1], counts[shown - 1 :].sum()]
    shares = 100 * counts / counts.sum()
    top, y_ticks = scale(shares.max())
    edges = np.arange(shown + 1) * step * 100 / right
    shapes = [Shape("pale", f"steps of {step} {unit}", bars(edges, shares * 100 / top))]
    marks = [("mean", "mean", road.mean), ("p85", "85th percentile", road.p85)]
    for style, name, speed in marks + [("limit", "limit", limit or 0)] * bool(limit):
        path = f"M{speed * 100 / right:.2f} 0V100"
        shapes.append(Shape(f"line {style}", f"{name} {round(speed, 1):g}", path))
    return Plot("Speeds", f"percent of vehicles, by {unit}", x_ticks, y_ticks, shapes)


def scale(highest: float) -> tuple[float, Ticks]:
    """A round end for an axis, and its ticks."""
    least_step = max(highest / 6, 1)
    decade = 10 ** math.floor(math.log10(least_step))
    step = next(decade * digit for digit in (1, 2, 5, 10) if decade * digit >= least_step)
    top = step * max(math.ceil(highest / step), 1)
    return top, [(100 * value / top, f"{value:,}") for value in range(0, top + 1, step)]


def time_ticks(times: list[datetime]) -> Ticks:
    """At the longest unit of the calendar that begins at least twice."""
    start_s, end_s = times[0].timestamp(), times[-1].timestamp()
    hours = [time for time in times if not time.minute]
    days = [time for time in hours if not time.hour]
    months = [time for time in days if time.day == 1]
    units = (months, "%b %Y"), (days, "%a %d %b"), (hours, "%H:%M")
    marked, form = next((unit for unit in units if len(unit[0]) > 1), (times, "%H:%M"))
    return [
        (100 * (time.timestamp() - start_s) / (end_s - start_s), time.strftime(form))
        for time in marked[:: math.ceil(len(marked) / _MOST_TIME_LABELS)]
    ]


def bars(edges: np.ndarray, heights: np.ndarray, fill: float = 0.86) -> str:
    widths = np.diff(edges) * (fill if len(edges) < 130 else 1)
    lefts = (edges[:-1] + edges[1:] - widths) / 2
    return "".join(
        f"M{left:.3f} 100v-{height:.2f}h{width:.3f}V100z"
        for left, width, height in zip(lefts, widths, heights, strict=True)
        if height
    )


def _line(xs: np.ndarray, heights: np.ndarray) -> str:
    """It breaks where a height is not known."""
    begins = np.r_[True, np.isnan(heights[:-1])]
    return "".join(
        f"{'M' if begin else 'L'}{x:.2f} {100 - height:.2f}h0"
        for begin, x, height in zip(begins, xs, heights, strict=True)
        if not np.isnan(height)
    )
