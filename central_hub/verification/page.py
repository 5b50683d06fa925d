"""A verification as one HTML page, in the report's style."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from central_hub.reports.page import in_parts, render
from central_hub.reports.plots import Plot, Shape, bars, scale, time_ticks
from central_hub.verification import listings
from central_hub.verification.comparison import Compared
from central_hub.verification.results import BinResult
from roadside.arrays import Floats

_MOST_DOTS = 2000
_PAIRED = (
    "Each vehicle of the reference is paired with one counted vehicle at most, by time and"
    " direction, never by class or speed. A vehicle with no partner is missed or extra."
)
_BY_INTERVAL = (
    "The reference has only interval counts. Those that passby observed whole are compared. In one"
    " interval, a missed vehicle and an extra one cancel out."
)
_ERRORS = (
    "An error is passby's figure less the reference's. The reference is taken as true, so its own"
    " mistakes count against passby. Ranges in brackets are 95% confidence intervals."
)


def as_html(compared: Compared, title: str | None, place: str | None) -> str:
    result = compared.result
    return render(
        Path(__file__).with_name("verification.html"),
        result=result,
        listings=listings,
        title=title or result.source,
        place=place,
        counts=_counts(result.bins),
        errors=_errors(result.bins),
        speeds=_speeds(compared.speeds_kmh) if result.speed else None,
        bins=in_parts(listings.bins(result)),
        sentences=[
            *listings.sentences(result),
            _PAIRED if len(result.checks) > 1 else _BY_INTERVAL,
            _ERRORS,
            f"Made by passby {version('passby')} on {datetime.now(UTC):%F}.",
        ],
    )


def _time_axis(bins: list[BinResult]) -> tuple[Floats, Floats, list[tuple[float, str]]]:
    """Each bin's left and right edge, in percent, and the ticks."""
    times = sorted({time for each in bins for time in (each.start, each.end)})
    ends_s = [(each.start.timestamp(), each.end.timestamp()) for each in bins]
    lefts, rights = np.interp(ends_s, [ends_s[0][0], ends_s[-1][1]], [0, 100]).T
    return lefts, rights, time_ticks(times)


def _counts(bins: list[BinResult]) -> Plot:
    lefts, rights, x_ticks = _time_axis(bins)
    counts = np.array([(each.tallied, each.counted) for each in bins])
    top, y_ticks = scale(counts.max())
    # Each bin has a margin, then a bar for each side.
    edges = np.append(lefts[:, None] + np.outer(rights - lefts, [0.1, 0.5, 0.9]), 100)
    shapes = []
    for side, (style, legend) in enumerate([("pale", "reference"), ("bar", "passby")]):
        heights = np.zeros((len(bins), 3))
        heights[:, side] = counts[:, side] * 100 / top
        shapes.append(Shape(style, legend, bars(edges, heights.ravel(), fill=1)))
    return Plot("Counts", "vehicles in each bin", x_ticks, y_ticks, shapes)


def _errors(bins: list[BinResult]) -> Plot:
    lefts, rights, x_ticks = _time_axis(bins)
    errors = np.array([each.counted - each.tallied for each in bins])
    top, ticks = scale(max(abs(errors).max(), 2))
    y_ticks = [(0.0, f"-{ticks[-1][1]}"), (50.0, "0"), (100.0, f"+{ticks[-1][1]}")]
    paths = {True: "", False: ""}
    for left, width, error in zip(lefts, rights - lefts, errors.tolist(), strict=True):
        bar = f"M{left + width / 10:.3f} 50v{-50 * error / top:.2f}h{0.8 * width:.3f}V50z"
        paths[error > 0] += bar if error else ""
    shapes = [Shape("bar", "too many", paths[True]), Shape("doubtful", "too few", paths[False])]
    return Plot("Count error", "vehicles in each bin", x_ticks, y_ticks, shapes)


def _speeds(speeds_kmh: Floats) -> Plot:
    top, ticks = scale(np.quantile(speeds_kmh, 0.999))
    shown = (speeds_kmh[:: len(speeds_kmh) // _MOST_DOTS + 1] * 100 / top).clip(0, 100)
    dots = "".join(f"M{x:.1f} {100 - y:.1f}h0" for x, y in shown)
    shapes = [Shape("line pale", "equal", "M0 100L100 0"), Shape("line dots", "a vehicle", dots)]
    return Plot("Speeds", "km/h: passby's (up) against the reference's", ticks, ticks, shapes)
