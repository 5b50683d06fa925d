"""A list of vehicles has no record of listening, so its silences must speak for it."""

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S
from roadside.arrays import Floats, Ints

_SHORTEST_GAP_S = 2 * QUARTER_S
# Chance does not hold back this many vehicles: a silence that lacks them is a gap.
_MISSING_VEHICLES = 30
_OTHER_DAYS = np.r_[-7:0, 1:8] * DAY_S
_UNUSUAL = 3  # times the longest wait of the hour beside it


def last_before_gaps(times_s: Floats) -> Ints:
    """Which of these vehicles, in order of time, were the last before the counter stopped."""
    silent = np.flatnonzero(np.diff(times_s) > _SHORTEST_GAP_S)
    return silent[_is_gap(times_s, times_s[silent], times_s[silent + 1])]


def observed_spans(times_s: Floats) -> Intervals:
    """Each run of vehicles between gaps, out to the edges of its first and last quarter hour."""
    spans = []
    for run_s in np.split(times_s, last_before_gaps(times_s) + 1):
        first_hour_s = run_s[: np.searchsorted(run_s, run_s[0] + HOUR_S)]
        last_hour_s = run_s[np.searchsorted(run_s, run_s[-1] - HOUR_S) :]
        lead_s, tail_s = run_s[0] % QUARTER_S, QUARTER_S - run_s[-1] % QUARTER_S
        start_s = run_s[0] - (0 if _is_cut_short(first_hour_s, lead_s) else lead_s)
        spans.append((start_s, run_s[-1] + (0 if _is_cut_short(last_hour_s, tail_s) else tail_s)))
    return merge_intervals(spans)


def _is_gap(times_s: Floats, starts_s: Floats, ends_s: Floats) -> np.ndarray:
    """Whether each silence lacks many vehicles, going by the hours around it or by other days."""

    def count(from_s: Floats, until_s: Floats) -> np.ndarray:
        return np.searchsorted(times_s, until_s) - np.searchsorted(times_s, from_s)

    lengths_s = ends_s - starts_s
    # Halved, since the small hours are quieter than the evening and the morning around them.
    around = np.minimum(count(starts_s - HOUR_S, starts_s), count(ends_s, ends_s + HOUR_S)) / 2
    from_s, until_s = starts_s[:, None] + _OTHER_DAYS, ends_s[:, None] + _OTHER_DAYS
    outside = (from_s < times_s[0]) | (until_s > times_s[-1])
    counts = np.where(outside, np.nan, count(from_s, until_s))
    counts[outside.all(axis=1)] = 0
    expected = np.maximum(around * lengths_s / HOUR_S, np.nanmedian(counts, axis=1))
    return (expected >= _MISSING_VEHICLES) | (lengths_s >= DAY_S)


def _is_cut_short(hour_s: Floats, silence_s: float) -> bool:
    """Whether counting plainly began or ended within the quarter hour."""
    missing = len(hour_s) * silence_s / HOUR_S
    return missing >= _MISSING_VEHICLES and silence_s > _UNUSUAL * np.diff(hour_s).max()
