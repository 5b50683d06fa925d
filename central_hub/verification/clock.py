"""How far a reference's clock is ahead of the counter's, found from the traffic itself. No I/O.

The gaps between vehicles are a pattern that both sides recorded. Each segment of one list is slid
along the other, and a lag is believed only if it lines up far more vehicles than chance would.
Straight lines through those lags then follow a clock that drifts, or that was reset.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from central_hub.counts.coverage import Intervals, seconds_within
from central_hub.counts.local_time import HOUR_S, QUARTER_S
from roadside.arrays import Floats

REACH_S = 26 * HOUR_S  # the widest difference between time zones
SEGMENT = 120  # vehicles: enough to stand out in 1,800 an hour, few enough to drift little
LEAST_EVIDENCE = 7.0  # log odds, less those against so large a lag; another day's list has fewer
MOST_DRIFT = 0.002  # three minutes a day; a bad quartz clock loses ten seconds

_STEP_S, _NEAR_S = 0.5, 1.0  # between the lags tried, and between two times of one vehicle
_AROUND = 240  # steps either side of a lag, which show what chance lines up at that flow
_JUMP_S = 15.0  # lags closer than this may be the two directions of a counter down the road
_SEGMENTS_IN_LINE = 12  # a clock's rate follows the temperature, so lines are kept short
_SPREAD_S = 0.7
_FEWEST_INTERVALS, _MOST_INTERVALS, _INTERVAL_STEP_S = 6, 500, 10
_LEAST_MISFIT = 0.02  # of counts that differ by one in some intervals


class ClockLine(NamedTuple):
    """Times are the reference's own."""

    from_s: float  # it holds until the next line's
    at_s: float
    ahead_s: float  # at `at_s`
    drift: float = 0.0  # seconds gained in a second

    def ahead(self, times_s: Floats) -> Floats:
        return self.ahead_s + self.drift * (times_s - self.at_s)


def steady(ahead_s: float) -> list[ClockLine]:
    return [ClockLine(-math.inf, 0.0, ahead_s)]


def ahead_at(lines: Sequence[ClockLine], times_s: Floats) -> Floats:
    from_s, at_s, ahead_s, drift = np.array(lines).T
    own = from_s.searchsorted(times_s, "right") - 1
    return ahead_s[own] + drift[own] * (times_s - at_s[own])


def clock_of_list(reference_s: Floats, counted_s: Floats, reach_s: float) -> list[ClockLine]:
    """No lines if the two lists do not follow each other. Both are in order of time."""
    if not len(counted_s):
        return []
    if len(reference_s) <= len(counted_s):  # the shorter is likely to lie within the longer
        points = [(at_s, -lag_s) for at_s, lag_s in _lags(reference_s, counted_s, reach_s)]
    else:
        points = [(at_s + lag_s, lag_s) for at_s, lag_s in _lags(counted_s, reference_s, reach_s)]
    lines = [_fit(run, reference_s, counted_s) for run in _runs(sorted(points))]
    joined = [_starting_after(*two, reference_s, counted_s) for two in pairwise(lines)]
    return lines[:1] + joined


def _lags(these_s: Floats, those_s: Floats, reach_s: float) -> Iterator[tuple[float, float]]:
    """The middle of each segment that is found in `those_s`, and how much later it is there."""
    lag_s = 0.0
    for segment_s in np.array_split(these_s, max(1, round(len(these_s) / SEGMENT))):
        found_s = _best_lag(segment_s + lag_s, those_s, 4 * _JUMP_S)
        if found_s is None:
            found_s = _best_lag(segment_s + lag_s, those_s, reach_s)
        if found_s is not None:
            lag_s += found_s
            yield float(np.median(segment_s)), lag_s


def _best_lag(segment_s: Floats, those_s: Floats, reach_s: float) -> float | None:
    least_s = max(-reach_s, those_s[0] - segment_s[-1]) - _AROUND * _STEP_S
    most_s = min(reach_s, those_s[-1] - segment_s[0]) + _AROUND * _STEP_S
    lags_s = np.arange(least_s // _STEP_S, most_s // _STEP_S + 1) * _STEP_S
    if len(lags_s) <= 2 * _AROUND:
        return None
    hits = _hits(segment_s, those_s, lags_s)
    sums = np.r_[0, hits.cumsum()]
    usual = (sums[2 * _AROUND + 1 :] - sums[: -2 * _AROUND - 1]) / (2 * _AROUND + 1)
    hits, lags_s, count = hits[_AROUND:-_AROUND], lags_s[_AROUND:-_AROUND], len(segment_s)
    # One more hit and one more miss keep each logarithm finite.
    share, chance = (hits + 1) / (count + 2), (usual + 1) / (count + 2)
    tried = np.flatnonzero(hits > usual + np.sqrt(usual))
    if not len(tried):
        return None
    here, there = share[tried], chance[tried]
    gain = count * (here * np.log(here / there) + (1 - here) * np.log((1 - here) / (1 - there)))
    against = np.log1p(abs(lags_s[tried]) / _STEP_S)
    best = int((gain - against).argmax())
    # Platoons line up together, so chance varies more than it would for single vehicles.
    near = slice(max(0, tried[best] - 5 * _AROUND), tried[best] + 5 * _AROUND)
    scores = (share - chance)[near] / np.sqrt((chance * (1 - chance))[near] / count)
    dispersion = max(1.0, (np.quantile(abs(scores), 0.8) / 1.28) ** 2)
    is_clear = gain[best] / dispersion - against[best] > LEAST_EVIDENCE
    return float(lags_s[tried[best]]) if is_clear else None


def _hits(segment_s: Floats, those_s: Floats, lags_s: Floats) -> np.ndarray:
    """At each lag, how many of the segment's vehicles have one of those near them."""
    firsts = np.round((segment_s - segment_s[0]) / _STEP_S).astype(int)
    start_s, length = segment_s[0] + lags_s[0], firsts[-1] + len(lags_s)
    first, end = those_s.searchsorted([start_s, start_s + length * _STEP_S])
    steps = np.floor((those_s[first:end] - start_s) / _STEP_S).astype(int)
    reach = round(_NEAR_S / _STEP_S)
    is_near = np.zeros(length, np.uint8)
    is_near[np.add.outer(steps, np.arange(1 - reach, 1 + reach)).clip(0, length - 1)] = 1
    hits = np.zeros(len(lags_s), np.uint8)  # a segment has under 256
    for at in firsts:
        hits += is_near[at : at + len(lags_s)]
    return hits.astype(int)


def _runs(points: list[tuple[float, float]]) -> Iterator[Floats]:
    """Rows of a time and how far ahead the clock is, which one line can go through."""
    rows = np.array(points).reshape(-1, 2)
    waits_s, changes_s = np.diff(rows, axis=0).T
    jumps = np.flatnonzero(abs(changes_s) > _JUMP_S + MOST_DRIFT * waits_s)
    for run in np.split(rows, jumps + 1):
        if len(run):
            yield from np.array_split(run, math.ceil(len(run) / _SEGMENTS_IN_LINE))


def _fit(run: Floats, reference_s: Floats, counted_s: Floats) -> ClockLine:
    """The best line through one or two of the points, then moved to fit each vehicle."""
    first, last = reference_s.searchsorted(run[[0, -1], 0])
    own_s = reference_s[max(0, first - SEGMENT // 2) : last + SEGMENT // 2]
    tried = [ClockLine(-math.inf, *point) for point in run.tolist()]
    for one, other in combinations(tried.copy(), 2):
        drift = (other.ahead_s - one.ahead_s) / max(other.at_s - one.at_s, 1)
        tried.append(one._replace(drift=min(max(drift, -MOST_DRIFT), MOST_DRIFT)))
    line = max(tried, key=lambda line: _closeness(line, own_s, counted_s)[0].sum())
    for _ in range(10):
        weights, late_s = _closeness(line, own_s, counted_s)
        weights += 1e-9
        at_s = float(np.average(own_s, weights=weights))
        ahead_s, since_s = line.ahead(own_s) + late_s, own_s - at_s
        mean_s = float(np.average(ahead_s, weights=weights))
        # A few minutes show no drift, so the last term holds it near none.
        spread = weights @ since_s**2 + (4 * _SPREAD_S / MOST_DRIFT) ** 2
        drift = float(weights @ (since_s * (ahead_s - mean_s)) / spread)
        line = ClockLine(-math.inf, at_s, mean_s, drift)
    return line


def _closeness(line: ClockLine, reference_s: Floats, counted_s: Floats) -> tuple[Floats, Floats]:
    """From 0 to 1, how near each is to a counted vehicle, and how much later it is."""
    times_s = reference_s - line.ahead(reference_s)
    after = counted_s.searchsorted(times_s)
    before_s, after_s = (counted_s.take(at, mode="clip") for at in (after - 1, after))
    late_s = times_s - np.where(times_s <= (before_s + after_s) / 2, before_s, after_s)
    return np.exp(-((late_s / _SPREAD_S) ** 2) / 2), late_s


def _starting_after(
    before: ClockLine, line: ClockLine, reference_s: Floats, counted_s: Floats
) -> ClockLine:
    """A line takes over at the vehicle from which it fits better."""
    first, end = reference_s.searchsorted([before.at_s, line.at_s])
    own_s = reference_s[first:end]
    better = _closeness(before, own_s, counted_s)[0] - _closeness(line, own_s, counted_s)[0]
    return line._replace(from_s=np.r_[own_s, line.at_s][np.r_[0, better.cumsum()].argmax()])


def clock_of_counts(
    intervals: Intervals, counts: Floats, counted_s: Floats, observed: Intervals, reach_s: float
) -> list[ClockLine]:
    """No line if no lag fits clearly. Only the rise and fall of the counts matter, not their sum.

    Two counts of the same vehicles agree far better than two Poisson counts of the same flow.
    """
    near = np.flatnonzero(
        (intervals[:, 1] > observed[0, 0] - reach_s) & (intervals[:, 0] < observed[-1, 1] + reach_s)
    )
    near = near[:: len(near) // _MOST_INTERVALS + 1] if reach_s <= REACH_S else near
    steps = int(reach_s // _INTERVAL_STEP_S)
    aheads_s = np.arange(-steps, steps + 1) * _INTERVAL_STEP_S
    misfits, sizes = np.zeros((2, len(aheads_s)))
    for part in np.array_split(np.arange(len(aheads_s)), len(aheads_s) * len(near) // 500_000 + 1):
        edges_s = intervals[near][:, None, :] - aheads_s[part, None]
        whole = are_observed(edges_s, observed)
        heard = np.diff(counted_s.searchsorted(edges_s))[..., 0] * whole
        seen = counts[near, None] * whole
        heard = heard * seen.sum(axis=0) / heard.sum(axis=0).clip(1)
        sizes[part] = np.count_nonzero(seen + heard, axis=0)
        misfits[part] = ((heard - seen) ** 2 / (heard + seen + 1)).sum(axis=0)
    if not (enough := sizes >= _FEWEST_INTERVALS).any():
        return []
    aheads_s, sizes = aheads_s[enough], sizes[enough]
    misfits = misfits[enough] / (sizes - 1) + _LEAST_MISFIT
    steps_s = np.where(aheads_s % QUARTER_S, _INTERVAL_STEP_S / 10, QUARTER_S)  # zones are likelier
    merits = (sizes - 2) / 2 * np.log(np.median(misfits) / misfits)
    merits -= np.log1p(abs(aheads_s) / steps_s)
    best = merits.argmax()
    return steady(float(aheads_s[best])) if merits[best] > LEAST_EVIDENCE / 2 else []


def are_observed(intervals: Floats, observed: Intervals) -> np.ndarray:
    """Whether each is observed but for a hundredth. The last axis is the start and the end."""
    inside_s = seconds_within(observed, intervals)[..., 0]
    return inside_s >= 0.99 * np.diff(intervals)[..., 0]
