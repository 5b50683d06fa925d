"""Causal filters for a series with gaps: each value uses only the past."""

import numpy as np

from roadside.arrays import Floats, Indices

# Counts to this power vary about equally by day and by night; 0.3 to 0.5 validate alike.
_POWER = 0.4
_LEAST_WEIGHT = 0.005


def to_level(counts: Floats) -> Floats:
    return (counts + 0.5) ** _POWER


def to_counts(levels: Floats) -> Floats:
    return np.maximum(np.maximum(levels, 0) ** (1 / _POWER) - 0.5, 0)


def at(series: Floats, steps: Indices) -> Floats:
    """NaN before the start."""
    return np.where(steps >= 0, series[np.maximum(steps, 0)], np.nan)


def delayed(series: Floats, steps: int) -> Floats:
    return at(series, np.arange(len(series)) - steps)


def last_seen(series: Floats) -> Indices:
    """The latest step, up to each one, that is no gap; -1 if there is none."""
    return np.maximum.accumulate(np.where(np.isnan(series), -1, np.arange(len(series))))


def held(series: Floats) -> Floats:
    return at(series, last_seen(series))


def fading_sum(series: Floats, memory_steps: float) -> Floats:
    """Exponentially weighted, along the last axis. Each pass doubles how far back it reaches."""
    total, reach = series.copy(), 1
    while (weight := float(np.exp(-reach / memory_steps))) > _LEAST_WEIGHT:
        total[..., reach:] += weight * total[..., :-reach]
        reach *= 2
    return total


def fading_mean(
    series: Floats, memory_steps: float, prior: Floats | float = 0.0, prior_weight: float = 0.3
) -> Floats:
    """Over a gap it returns to the prior."""
    total, weight = fading_sum(np.stack([np.nan_to_num(series), ~np.isnan(series)]), memory_steps)
    return (total + prior_weight * prior) / (weight + prior_weight)
