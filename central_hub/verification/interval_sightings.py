"""Sightings against interval counts. Nothing is paired: a vehicle takes its interval's time."""

from collections.abc import Mapping

import numpy as np

from central_hub.counts.coverage import Intervals, are_within, merge_intervals
from central_hub.counts.traffic import HEADINGS, OWN_DIRECTIONS, ObservedTraffic
from central_hub.verification.clock import are_observed
from central_hub.verification.sightings import SWAPPED, Sightings, one_sided, watched_headings
from roadside.arrays import Floats


def intervals_of(traffic: ObservedTraffic) -> tuple[Intervals, Floats]:
    """The whole intervals of interval counts, those with no vehicle too, and each one's total."""
    assert traffic.step_s and traffic.counts is not None
    step_s, times_s = traffic.step_s, traffic.vehicles["time_s"]
    even_s = (np.arange(start_s, end_s, step_s) for start_s, end_s in traffic.observed.tolist())
    starts_s = np.unique(np.concatenate([times_s, *even_s]))
    starts_s = starts_s[np.isin((starts_s - times_s[0]) % step_s, 0) | np.isin(starts_s, times_s)]
    intervals = np.c_[starts_s, np.minimum(starts_s + step_s, np.r_[starts_s[1:], np.inf])]
    totals = np.bincount(starts_s.searchsorted(times_s), traffic.counts, len(starts_s))
    whole = are_observed(intervals, traffic.observed)
    return intervals[whole], totals[whole]


def sight_counts(
    traffic: ObservedTraffic,
    counted: ObservedTraffic,
    ahead_s: float,
    excluded: Intervals,
    codes: Mapping[str, int],
) -> Sightings:
    """Only intervals that we observed whole, and that no `excluded` time touches."""
    assert traffic.counts is not None
    intervals = intervals_of(traffic)[0] - ahead_s
    is_clear = excluded[:, 1].searchsorted(intervals[:, 0]) == excluded[:, 0].searchsorted(
        intervals[:, 1]
    )
    intervals = intervals[are_observed(intervals, counted.observed) & is_clear]
    listed, names = traffic.vehicles.copy(), traffic.direction_names
    listed["time_s"] -= ahead_s
    inside = np.isin(listed["time_s"], intervals[:, 0])
    listed, weights = listed[inside], traffic.counts[inside]
    ours = counted.vehicles[are_within(intervals, counted.vehicles["time_s"])]
    places = intervals[:, 0].searchsorted(ours["time_s"], "right") - 1
    if names != OWN_DIRECTIONS:
        theirs, own = np.zeros((2, len(intervals), len(HEADINGS)))
        np.add.at(
            theirs, (intervals[:, 0].searchsorted(listed["time_s"]), listed["heading"]), weights
        )
        np.add.at(own, (places, ours["heading"]), 1)
        if (theirs[:, 0] - theirs[:, 1]) @ (own[:, 0] - own[:, 1]) < 0:
            listed["heading"], names = SWAPPED[listed["heading"]], (names[1], names[0])
    headings = watched_headings(listed)
    kept = np.isin(ours["heading"], headings)
    tallied = one_sided(listed["time_s"], "tallied", listed, traffic.labels, codes)
    tallied["tallied"]["weight"] = weights
    heard = one_sided(intervals[places[kept], 0], "counted", ours[kept], counted.labels, codes)
    rows = np.concatenate([tallied, heard])
    return Sightings(rows, merge_intervals(intervals), headings, names)
