"""A backtest beside the forecasts that it has to beat."""

from dataclasses import dataclass

import numpy as np

from central_hub.forecast.counts import Counts, Floats
from central_hub.forecast.forecasting import Forecasts
from central_hub.forecast.smoothing import delayed, held

_WEEK_S = 7 * 86_400


@dataclass(frozen=True)
class Score:
    steps: int
    mae: float  # mean absolute error
    mape: float | None  # the same in percent, over the steps that had traffic


def score(expected: Floats, actual: Floats) -> Score | None:
    """Over the steps that have a forecast; None if none has."""
    made = ~np.isnan(expected)
    if not made.any():
        return None
    errors, actual = abs(expected - actual)[made], actual[made]
    shares = errors[actual > 0] / actual[actual > 0]
    return Score(len(errors), errors.mean(), 100 * shares.mean() if len(shares) else None)


def coverage(forecasts: Forecasts) -> float:
    return float(
        np.mean((forecasts.low <= forecasts.actual) & (forecasts.actual <= forecasts.high))
    )


def naive_forecasts(counts: Counts, first: int) -> dict[str, Floats]:
    """For each observed step from `first` on."""
    steps = first + np.flatnonzero(~np.isnan(counts.values[first:]))
    clock_s = counts.clock_s
    by_clock = dict(zip(clock_s.tolist(), counts.values.tolist(), strict=True))
    last_week = [by_clock.get(time_s - _WEEK_S, np.nan) for time_s in clock_s[steps].tolist()]
    return {
        "last value": delayed(held(counts.values), 1)[steps],
        "same time last week": np.array(last_week),
    }
