"""Where in time a record lies, so that a few far dates cannot fill a report with empty years."""

import numpy as np

from central_hub.counts.coverage import Intervals, bridged
from central_hub.counts.local_time import DAY_S
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.period import Period

_YEAR_S = 365 * DAY_S
_LONGEST_IN_FULL_S = 400 * DAY_S
_STRAY_SHARE = 0.01


def without_strays(traffic: ObservedTraffic, period: Period) -> ObservedTraffic:
    """Leaves out, at each open end of the period, the few vehicles that are a year from the rest.

    A clock that was never set gives 1970, so that year is left out unless it holds the most.
    """
    first_s, last_s = traffic.extent() or (0, 0)
    if last_s - first_s < _YEAR_S or not len(traffic.vehicles):
        return traffic
    parts = _known(traffic, _YEAR_S)
    counts = np.diff(np.searchsorted(traffic.vehicles["time_s"], parts)).ravel()
    least = np.where(parts[:, 1] < _YEAR_S, 0.5, _STRAY_SHARE) * counts.sum()
    real = parts[(counts > least) | (counts == counts.max())]
    start_s = real[0, 0] if np.isinf(period.start_s) else period.start_s
    kept = traffic.within(start_s, real[-1, 1] if np.isinf(period.end_s) else period.end_s)
    if not (left_out := len(traffic.vehicles) - len(kept.vehicles)):
        return kept
    far_s = traffic.vehicles["time_s"][0 if traffic.vehicles["time_s"][0] < start_s else -1]
    far = np.datetime64(int(far_s // DAY_S), "D")
    return kept.noting(
        f"Rows dated over a year from the rest, such as {far}, were"
        f" left out as wrongly dated: {left_out:,}. --from and --to include them."
    )


def stretches_to_bin(traffic: ObservedTraffic, start_s: float, end_s: float) -> Intervals:
    """The whole period, unless it is long and mostly unobserved. Then each long gap is one bin."""
    whole = np.array([[start_s, end_s]])
    if end_s - start_s <= _LONGEST_IN_FULL_S:
        return whole
    ends = [(start_s, start_s + 1), (end_s - 1, end_s)]
    parts = bridged(np.r_[_known(traffic, 0), ends], 3 * DAY_S).clip(start_s, end_s)
    return parts if 2 * np.diff(parts).sum() < end_s - start_s else whole


def _known(traffic: ObservedTraffic, longest_gap_s: float) -> Intervals:
    times_s = traffic.vehicles["time_s"]
    breaks = np.flatnonzero(np.diff(times_s) > DAY_S)
    firsts_s, lasts_s = (
        np.r_[times_s[:1], times_s[breaks + 1]],
        np.r_[times_s[breaks], times_s[-1:]],
    )
    return bridged(np.r_[np.c_[firsts_s, lasts_s + 0.001], traffic.observed], longest_gap_s)
