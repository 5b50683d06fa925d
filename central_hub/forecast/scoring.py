"""A backtest beside the forecasts that it has to beat."""

import numpy as np

from central_hub.counts.local_time import DAY_S
from central_hub.forecast.counts import Counts
from central_hub.forecast.forecasting import Forecasts
from central_hub.forecast.smoothing import delayed, held
from roadside.arrays import Floats


def mae(expected: Floats, actual: Floats) -> float:
    """Mean absolute error, over the steps that have a forecast."""
    return _mean(abs(expected - actual))


def mape(expected: Floats, actual: Floats) -> float:
    """Mean absolute percentage error, over those of them that had traffic."""
    return 100 * _mean(abs(expected - actual)[actual > 0] / actual[actual > 0])


def _mean(errors: Floats) -> float:
    return np.nan if np.isnan(errors).all() else float(np.nanmean(errors))


def coverage(forecasts: Forecasts) -> float:
    inside = (forecasts.low <= forecasts.actual) & (forecasts.actual <= forecasts.high)
    return float(inside.mean())


def naive_forecasts(counts: Counts, first: int) -> dict[str, Floats]:
    """For each observed step from `first` on."""
    steps = first + np.flatnonzero(~np.isnan(counts.values[first:]))
    clock_s = counts.clock_s
    by_clock = dict(zip(clock_s.tolist(), counts.values.tolist(), strict=True))
    last_week = [by_clock.get(time_s - 7 * DAY_S, np.nan) for time_s in clock_s[steps].tolist()]
    return {
        "last value": delayed(held(counts.values), 1)[steps],
        "same time last week": np.array(last_week),
    }
