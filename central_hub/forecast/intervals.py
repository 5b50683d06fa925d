"""How far from a forecast the count falls nine times in ten.

The usual error at that hour of the day, scaled by how the last few forecasts went, times a factor
that rises at each miss and falls at each hit (quantile tracking: Angelopoulos, Candès and
Tibshirani, 2023). That holds the coverage whatever the errors' distribution.
"""

import math

import numpy as np

from central_hub.forecast.counts import Counts
from central_hub.forecast.smoothing import to_level
from roadside.arrays import Floats, Indices

COVERAGE = 0.9
_FIRST_ERROR = 0.12  # of the level, until errors are seen: about 30% of the count
_FIRST_FACTOR = 2.2  # between a normal and a Laplace distribution's, in mean absolute errors
# Shares that each new error takes, chosen on validation periods for narrow intervals.
_OVERALL_GAIN, _HOUR_GAIN, _RECENT_GAIN, _FACTOR_GAIN = 0.01, 0.03, 0.2, 0.04
_RECENT_SHARE = 0.5


def half_widths(counts: Counts, levels: Floats, origins: Indices) -> Floats:
    """For each forecast level, from the errors known at its origin."""
    errors = abs(to_level(counts.values) - levels).tolist()
    hours = counts.hours.tolist()
    widths = np.full(len(levels), np.nan)
    scales = [0.0] * len(levels)
    overall, recent, factor = 0.0, 1.0, _FIRST_FACTOR
    by_hour = [1.0] * 24
    learnt = seen = 0
    targets = np.flatnonzero(~np.isnan(levels))
    for target, origin in zip(targets.tolist(), origins[targets].tolist(), strict=True):
        overall = overall or _FIRST_ERROR * max(levels[target], 1)
        for step in range(learnt, origin + 1):
            error, hour = errors[step], hours[step]
            if math.isnan(error):
                continue
            seen += 1
            missed = error > factor * scales[step]
            factor *= math.exp(max(_FACTOR_GAIN, (seen + 8) ** -0.5) * (missed - (1 - COVERAGE)))
            factor = max(factor, 0.5)
            recent += _RECENT_GAIN * (min(error / (overall * by_hour[hour]), 8) - recent)
            by_hour[hour] += _HOUR_GAIN * (min(max(error / overall, 0.1), 8) - by_hour[hour])
            overall += max(_OVERALL_GAIN, 1 / (seen + 2)) * (max(error, 1e-3) - overall)
        learnt = max(learnt, origin + 1)
        scales[target] = overall * by_hour[hours[target]] * (1 + _RECENT_SHARE * (recent - 1))
        widths[target] = factor * scales[target]
    return widths
