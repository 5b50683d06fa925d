"""Forecasts of the steps to come, and of past steps as they would have been made."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from central_hub.forecast.adaptive import Adaptive
from central_hub.forecast.counts import Counts
from central_hub.forecast.intervals import half_widths
from central_hub.forecast.smoothing import to_counts
from roadside.arrays import Floats, Indices

MIN_COUNTS = 2
# Older counts have almost no weight in any profile or fit.
_HISTORY_DAYS = 730
_HISTORY_STEPS = 50_000


@dataclass(frozen=True)
class Forecasts:
    times: list[datetime]
    expected: Floats
    low: Floats
    high: Floats
    actual: Floats  # NaN for steps to come


def forecast_ahead(counts: Counts, steps: int | None = None, recipe: str = "default") -> Forecasts:
    """The next hour's steps, or up to a day's. It takes `MIN_COUNTS` observed counts."""
    steps = steps or math.ceil(counts.steps_per_hour)
    counts = counts.since(_first_useful_step(counts, len(counts)))
    known = len(counts)
    counts = counts.extended(steps)
    levels_from = _recipe(recipe, counts, known)
    targets = np.arange(len(counts))
    bands = np.empty((3, len(counts)))
    # Each fit is for one distance ahead, and also serves those down to half as far.
    done = 0
    while done < steps:
        distance = min(max(1, 2 * done), steps)
        origins = np.where(targets < known, targets - distance, known - 1)
        bands[:, known + done :] = _band(counts, levels_from(origins), origins)[:, known + done :]
        done = distance
    return _forecasts(counts, bands, targets[known:])


def backtest(counts: Counts, first: int, recipe: str = "default", distance: int = 1) -> Forecasts:
    """Each observed step from `first` on, forecast from the counts `distance` steps before it."""
    dropped = _first_useful_step(counts, first)
    counts, first = counts.since(dropped), first - dropped
    origins = np.arange(len(counts)) - distance
    levels = _recipe(recipe, counts, first - distance + 1)(origins)
    observed = first + np.flatnonzero(~np.isnan(counts.values[first:]))
    return _forecasts(counts, _band(counts, levels, origins), observed)


def _first_useful_step(counts: Counts, known: int) -> int:
    seen = np.flatnonzero(~np.isnan(counts.values[:known]))
    return int(seen[-min(_HISTORY_DAYS * counts.steps_per_day, _HISTORY_STEPS) :][0])


def _recipe(name: str, counts: Counts, known: int) -> Callable[[Indices], Floats]:
    if name == "paper":
        from central_hub.forecast.paper import PaperSvr  # scikit-learn takes a second to import

        return PaperSvr(counts, known).levels
    return Adaptive(counts).levels


def _band(counts: Counts, levels: Floats, origins: Indices) -> Floats:
    widths = half_widths(counts, levels, origins)
    return to_counts(np.stack([levels, levels - widths, levels + widths]))


def _forecasts(counts: Counts, bands: Floats, steps: Indices) -> Forecasts:
    times = [counts.time(step) for step in steps.tolist()]
    expected, low, high = bands[:, steps].round(2)
    return Forecasts(times, expected, low, high, counts.values[steps])
