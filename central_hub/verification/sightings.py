"""Both sides' vehicles on one clock and paired, in the time that both observed. No I/O."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from central_hub.counts.coverage import Intervals, are_within, merge_intervals
from central_hub.counts.outages import last_before_outages
from central_hub.counts.traffic import HEADINGS, OWN_DIRECTIONS, ObservedTraffic, Vehicles
from central_hub.teaching.lessons import BREAK_S, EDGE_S
from central_hub.teaching.matching import LONGEST_LAG_S, Passings, links_and_lag, one_to_one
from central_hub.verification.clock import ClockLine, ahead_at
from central_hub.verification.reference import ReferenceCount
from roadside.arrays import Floats, Indices, Interval

NO_HEADING = HEADINGS.index("unknown")
_SIGNS = np.array([1.0, -1.0, 0.0])  # of each heading
SWAPPED = np.array([1, 0, NO_HEADING], np.uint8)

# Both sides' labels share their codes. A weight is the number of vehicles that a row stands for.
_SEEN = np.dtype([("label", "i4"), ("heading", "u1"), ("speed_kmh", "f8"), ("weight", "i8")])
ABSENT = 0  # the code of the label where a side lacks the vehicle; its other fields are 0 too
# One vehicle as the reference has it, as we counted it, or both.
_SIGHTING = np.dtype([("time_s", "f8"), ("tallied", _SEEN), ("counted", _SEEN)])
Rows = NDArray[np.void]


@dataclass
class Sightings:
    rows: Rows
    compared: Intervals
    headings: Sequence[int]  # the directions that the reference watched
    direction_names: tuple[str, str]  # the reference's, for forward and backward
    lags_s: list[float] = field(default_factory=list)  # that pairing found, beyond the clock's


def sight_vehicles(
    reference: ReferenceCount,
    counted: ObservedTraffic,
    lines: Sequence[ClockLine],
    codes: Mapping[str, int],
) -> Sightings:
    listed = reference.traffic.vehicles.copy()
    pieces = np.searchsorted([line.from_s for line in lines], listed["time_s"], "right")
    listed["time_s"] -= ahead_at(lines, listed["time_s"]) if lines else 0
    reach = merge_intervals(counted.observed + np.array([-LONGEST_LAG_S, LONGEST_LAG_S]))
    order = np.argsort(listed["time_s"], kind="stable")
    listed, pieces, runs = listed[order], pieces[order], _runs(reference, listed["time_s"][order])
    near = are_within(reach, listed["time_s"])
    listed, pieces, runs = listed[near], pieces[near], runs[near]
    ours, names = counted.vehicles, reference.traffic.direction_names
    if reference.reviewed is not None:
        ours = ours[are_within(reference.reviewed, ours["time_s"])]
    cuts = np.flatnonzero(np.diff(pieces) | np.diff(runs)) + 1
    parts = [slice(*ends) for ends in pairwise([0, *cuts, len(listed)]) if len(listed)]
    is_exact = reference.reviewed is not None
    if names != OWN_DIRECTIONS and (ours["heading"] != NO_HEADING).any() and parts:
        sample = listed[max(parts, key=lambda part: part.stop - part.start)][:1000]
        if _are_swapped(sample, ours):
            listed["heading"], names = SWAPPED[listed["heading"]], (names[1], names[0])
    partners, lags_s = np.full(len(listed), -1), []
    for part in parts:
        found, lag_s = _pair(listed[part], ours, is_exact, bool(lines))
        found[np.isin(found, partners[: part.start][-100:])] = -1
        partners[part] = found
        listed["time_s"][part] -= lag_s
        lags_s += [lag_s] * bool((found >= 0).any())
    times_s, is_paired = listed["time_s"], partners >= 0
    times_s[is_paired] = ours["time_s"][partners[is_paired]]
    watched = reference.reviewed
    if watched is None:
        own = np.split(times_s, np.flatnonzero(np.diff(runs)) + 1)
        watched = merge_intervals([(run.min(), run.max() + 0.001) for run in own if len(run)])
    compared = merge_intervals(np.vstack([watched, counted.observed]), least=2)
    headings = watched_headings(listed)
    extra = are_within(compared, ours["time_s"]) & np.isin(ours["heading"], headings)
    extra[partners[is_paired]] = False
    inside = are_within(compared, times_s)
    tallied = one_sided(times_s[inside], "tallied", listed[inside], reference.traffic.labels, codes)
    heard = one_sided(ours["time_s"], "counted", ours, counted.labels, codes)
    tallied["counted"][is_paired[inside]] = heard["counted"][partners[inside & is_paired]]
    rows = np.concatenate([tallied, heard[extra]])
    return Sightings(rows, compared, headings, names, lags_s)


def _runs(reference: ReferenceCount, times_s: Floats) -> Indices:
    """Each vehicle's run between a person's breaks, or a counter's outages."""
    if reference.reviewed is not None:
        lasts = np.empty(0, int)
    elif reference.is_tally:
        lasts = np.flatnonzero(np.diff(times_s) > BREAK_S)
    else:
        lasts = last_before_outages(times_s)
    return lasts.searchsorted(np.arange(len(times_s)))


def _pair(listed: Vehicles, ours: Vehicles, is_exact: bool, is_set: bool) -> tuple[Indices, float]:
    """Each listed vehicle's index among ours, or -1, and the lag. `is_set` is said of the clock."""
    reach_s = LONGEST_LAG_S + EDGE_S
    # NumPy's search would copy the whole column each time.
    first = bisect_left(ours["time_s"], listed["time_s"][0] - reach_s)
    end = bisect_left(ours["time_s"], listed["time_s"][-1] + reach_s)
    near = ours[first:end]
    tapped, counted = (Passings(each["time_s"], _SIGNS[each["heading"]]) for each in (listed, near))
    links, lag_s = links_and_lag(tapped, counted, near["speed_kmh"], 0.0 if is_exact else None)
    if is_set and not links:
        links, lag_s = links_and_lag(tapped, counted, near["speed_kmh"], 0.0)
    partners = np.full(len(listed), -1)
    for pair in one_to_one(links):
        partners[pair.tap] = first + pair.vehicle
    return partners, 0.0 if is_exact else lag_s


def _are_swapped(listed: Vehicles, ours: Vehicles) -> bool:
    """Whether the first of the reference's own two names goes with our `backward`."""
    blind = listed.copy()
    blind["heading"] = NO_HEADING
    partners, _ = _pair(blind, ours, False, True)
    theirs, own = listed["heading"][partners >= 0], ours["heading"][partners[partners >= 0]]
    known = own != NO_HEADING
    return bool((SWAPPED[theirs] == own)[known].sum() > (theirs == own)[known].sum())


def watched_headings(listed: Vehicles) -> list[int]:
    present = set(listed["heading"].tolist())
    return sorted({0, 1, NO_HEADING} if NO_HEADING in present else present | {NO_HEADING})


def one_sided(
    times_s: Floats, side: str, vehicles: Vehicles, labels: Sequence[str], codes: Mapping[str, int]
) -> Rows:
    """Vehicles that only this side has: `tallied` or `counted`."""
    rows = np.zeros(len(vehicles), _SIGHTING)
    rows["time_s"], seen = times_s, rows[side]
    seen["label"] = np.array([codes[label] for label in labels], int)[vehicles["label"]]
    seen["heading"], seen["speed_kmh"] = vehicles["heading"], vehicles["speed_kmh"]
    seen["weight"] = 1
    return rows


def without(sightings: Sightings, excluded_s: Sequence[Interval]) -> Sightings:
    excluded = merge_intervals(excluded_s)
    rest = np.r_[-np.inf, excluded.ravel(), np.inf].reshape(-1, 2)
    return replace(
        sightings,
        rows=sightings.rows[~are_within(excluded, sightings.rows["time_s"])],
        compared=merge_intervals(np.vstack([sightings.compared, rest]), least=2),
    )
