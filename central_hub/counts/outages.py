"""A list of vehicles does not say when the counter ran. Long gaps are treated as outages."""

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S
from roadside.arrays import Floats, Ints

_SHORTEST_GAP_S = 2 * QUARTER_S
# A gap in which this many vehicles were expected is not chance, but an outage.
_MISSING_VEHICLES = 30
_OTHER_DAYS = np.r_[-7:0, 1:8] * DAY_S
_UNUSUAL = 3  # times the longest headway of the hour beside it


def last_before_outages(times_s: Floats) -> Ints:
    """Which of these vehicles, in order of time, were the last before the counter stopped."""
    long_gaps = np.flatnonzero(np.diff(times_s) > _SHORTEST_GAP_S)
    return long_gaps[_is_outage(times_s, times_s[long_gaps], times_s[long_gaps + 1])]


def observed_between_outages(times_s: Floats) -> Intervals:
    """Each run of vehicles between outages, out to the edges of its first and last quarter hour."""
    intervals = []
    for run_s in np.split(times_s, last_before_outages(times_s) + 1):
        first_hour_s = run_s[: np.searchsorted(run_s, run_s[0] + HOUR_S)]
        last_hour_s = run_s[np.searchsorted(run_s, run_s[-1] - HOUR_S) :]
        lead_s, tail_s = run_s[0] % QUARTER_S, QUARTER_S - run_s[-1] % QUARTER_S
        start_s = run_s[0] - (0 if _is_cut_short(first_hour_s, lead_s) else lead_s)
        end_s = run_s[-1] + (0 if _is_cut_short(last_hour_s, tail_s) else tail_s)
        intervals.append((start_s, end_s))
    return merge_intervals(intervals)


def _is_outage(times_s: Floats, starts_s: Floats, ends_s: Floats) -> np.ndarray:
    """Whether many vehicles were expected in each gap, from the hours near it or other days."""

    def count(from_s: Floats, until_s: Floats) -> np.ndarray:
        return np.searchsorted(times_s, until_s) - np.searchsorted(times_s, from_s)

    lengths_s = ends_s - starts_s
    # Halved, since the night is quieter than the evening and the morning around it.
    around = np.minimum(count(starts_s - HOUR_S, starts_s), count(ends_s, ends_s + HOUR_S)) / 2
    from_s, until_s = starts_s[:, None] + _OTHER_DAYS, ends_s[:, None] + _OTHER_DAYS
    outside = (from_s < times_s[0]) | (until_s > times_s[-1])
    counts = np.where(outside, np.nan, count(from_s, until_s))
    counts[outside.all(axis=1)] = 0
    expected = np.maximum(around * lengths_s / HOUR_S, np.nanmedian(counts, axis=1))
    return (expected >= _MISSING_VEHICLES) | (lengths_s >= DAY_S)


def _is_cut_short(hour_s: Floats, empty_s: float) -> bool:
    """Whether counting clearly began or ended within the quarter hour."""
    missing = len(hour_s) * empty_s / HOUR_S
    return missing >= _MISSING_VEHICLES and empty_s > _UNUSUAL * np.diff(hour_s).max()
