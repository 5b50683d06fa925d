"""A list of vehicles does not say when the counter ran. Long gaps are treated as outages."""

from dataclasses import replace

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S
from central_hub.counts.traffic import ObservedTraffic
from roadside.arrays import Floats, Ints

_SHORTEST_GAP_S = 300  # signals and level crossings hold traffic for less
_LONG_GAP_S = 2 * QUARTER_S
# A silence in which this many vehicles were expected is not chance, but an outage.
_MISSING_VEHICLES = 30
# A real street with 400 vehicles an hour has been silent for nearly 7 minutes.
_BRIEF_S, _MISSING_IN_BRIEF = 600, 75
_OTHER_DAYS = np.r_[-7:0, 1:8] * DAY_S
_UNUSUAL = 3  # times the longest headway of the hour beside it
_FEWEST_FOR_FLOW = 10
_INFERRED = (
    "The list does not say when the counter ran. A silence that the flow around it makes"
    " impossible is taken as a gap."
)


def with_inferred_coverage(traffic: ObservedTraffic, times_s: Floats) -> ObservedTraffic:
    return replace(traffic, observed=observed_between_outages(times_s)).noting(_INFERRED)


def last_before_outages(times_s: Floats) -> Ints:
    """Which of these vehicles, in order of time, were the last before the counter stopped."""
    silences = np.flatnonzero(np.diff(times_s) > _SHORTEST_GAP_S)
    starts_s, ends_s = times_s[silences], times_s[silences + 1]
    is_long = ends_s - starts_s > _LONG_GAP_S
    expected = _flow_beside(times_s, starts_s, ends_s) * (ends_s - starts_s)
    # Halved, since the night is quieter than the evening and the morning around it.
    expected[is_long] = np.maximum(
        expected[is_long] / 2, _on_other_days(times_s, starts_s[is_long], ends_s[is_long])
    )
    least = np.where(ends_s - starts_s < _BRIEF_S, _MISSING_IN_BRIEF, _MISSING_VEHICLES)
    suspects = silences[(expected >= least) | (ends_s - starts_s >= DAY_S)]
    return suspects[np.array([_is_unusual(times_s, at) for at in suspects.tolist()], bool)]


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


def _count(times_s: Floats, from_s: Floats, until_s: Floats) -> Ints:
    return np.searchsorted(times_s, until_s) - np.searchsorted(times_s, from_s)


def _flow_beside(times_s: Floats, starts_s: Floats, ends_s: Floats) -> Floats:
    """Vehicles a second in the hour before or after, whichever is quieter."""
    flows = []
    for from_s, until_s in (starts_s - HOUR_S, starts_s), (ends_s, ends_s + HOUR_S):
        listed_s = until_s.clip(max=times_s[-1]) - from_s.clip(min=times_s[0])
        flows.append(_count(times_s, from_s, until_s) / listed_s.clip(min=_SHORTEST_GAP_S))
    return np.minimum(*flows)


def _on_other_days(times_s: Floats, starts_s: Floats, ends_s: Floats) -> Floats:
    """The median count of the same time of day, in the week before and the week after."""
    from_s, until_s = starts_s[:, None] + _OTHER_DAYS, ends_s[:, None] + _OTHER_DAYS
    outside = (from_s < times_s[0]) | (until_s > times_s[-1])
    counts = np.where(outside, np.nan, _count(times_s, from_s, until_s))
    counts[outside.all(axis=1)] = 0
    return np.nanmedian(counts, axis=1)


def _is_unusual(times_s: Floats, last: int) -> bool:
    """A short silence is not, where traffic comes in bunches. One other outage may be near."""
    start_s, end_s = times_s[last : last + 2]
    if end_s - start_s > QUARTER_S:
        return True
    first, after = np.searchsorted(times_s, [start_s - HOUR_S, end_s + HOUR_S])
    headways_s = np.sort(np.diff(times_s[first:after]))
    return end_s - start_s > _UNUSUAL * headways_s[-3:][0]


def _is_cut_short(hour_s: Floats, empty_s: float) -> bool:
    """Whether counting clearly began or ended within the quarter hour."""
    if len(hour_s) < _FEWEST_FOR_FLOW:
        return False
    missing = len(hour_s) * empty_s / max(hour_s[-1] - hour_s[0], _SHORTEST_GAP_S)
    return missing >= _MISSING_VEHICLES and empty_s > _UNUSUAL * np.diff(hour_s).max()
