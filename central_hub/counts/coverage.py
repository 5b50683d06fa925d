"""Coverage: the intervals of time in which the road was observed."""

import numpy as np
from numpy.typing import ArrayLike

from roadside.arrays import Flags, Floats, Ints

Intervals = Floats  # a row for each

_SEAM_S = 0.25  # intervals this close are one; a node reports no shorter gap


def merge_intervals(intervals: ArrayLike = (), least: int = 1) -> Intervals:
    """The time covered by at least `least` of them, as separate intervals in order."""
    rows = np.asarray(intervals, float).reshape(-1, 2)
    starts_s = np.sort(rows[:, 0])[least - 1 :]
    ends_s = np.sort(rows[:, 1])[: len(starts_s)]
    starts_s, ends_s = starts_s[starts_s < ends_s], ends_s[starts_s < ends_s]
    breaks = np.flatnonzero(starts_s[1:] > ends_s[:-1] + _SEAM_S)
    return np.c_[np.r_[starts_s[:1], starts_s[breaks + 1]], np.r_[ends_s[breaks], ends_s[-1:]]]


def are_within(intervals: Intervals, times_s: ArrayLike) -> Flags:
    """Which of the times lie in one of the merged intervals."""
    return np.searchsorted(intervals.ravel(), np.asarray(times_s), "right") % 2 == 1


def without(intervals: Intervals, holes: Intervals) -> Intervals:
    """Both must be merged."""
    if not len(holes):
        return intervals
    around = np.r_[-np.inf, holes.ravel(), np.inf].reshape(-1, 2)
    left = merge_intervals(np.vstack([intervals, around]), least=2)
    return left[left[:, 1] - left[:, 0] > _SEAM_S]


def seconds_within(intervals: Intervals, edges_s: Ints | Floats) -> Floats:
    """How much of each bin the merged intervals cover."""
    if not len(intervals):
        return np.zeros(np.diff(edges_s).shape)
    totals_s = np.r_[0, np.cumsum(intervals[:, 1] - intervals[:, 0])]
    return np.diff(np.interp(edges_s, intervals.ravel(), np.repeat(totals_s, 2)[1:-1]))


def bridged(intervals: Intervals, longest_gap_s: float) -> Intervals:
    """Merged, also across the gaps up to this length."""
    margin_s = np.array([0, longest_gap_s])
    return merge_intervals(intervals + margin_s) - margin_s
