"""Compares the site's vehicles with a tally. Confidence intervals are 95%."""

import math
import sqlite3
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from central_hub.counts.coverage import merge_intervals
from central_hub.counts.tally import Tap
from central_hub.store.lessons import taught_intervals
from central_hub.teaching.lessons import EDGE_S, match_stored, tallies_in_use, watched_interval
from central_hub.teaching.matching import Matching, opposed
from roadside.errors import UserError
from roadside.labels import ROLL_UP, UNKNOWN
from roadside.messages.vehicle import Vehicle

FEWEST_TAPS = 50  # with fewer, an interval is wider than any tolerance
SAME_VISIT_S = 12 * 3600
_Z = 1.96


class Sighting(NamedTuple):
    """One vehicle as the person saw it, as the site counted it, or both."""

    tap: Tap | None
    vehicle: Vehicle | None


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Tolerances:
    count_error: float
    found: float
    classed: float
    direction: float


@dataclass(frozen=True)
class Check:
    name: str
    estimate: Estimate
    tolerance: float
    passed: bool
    certain: bool  # whether the whole interval is on that side of the tolerance


@dataclass(frozen=True)
class ClassResult:
    tallied: int
    counted: int
    count_error: Estimate | None
    recall: Estimate | None


@dataclass(frozen=True)
class Verification:
    passed: bool
    tallied: int
    counted: int
    left_out: int  # taps of vehicles that were trained on, or that an earlier tally holds
    checks: list[Check]
    classes: dict[str, ClassResult]
    confusion: dict[str, dict[str, int]]  # by tallied class, then by the site's


def latest_visit(db: sqlite3.Connection) -> list[list[Tap]]:
    tallies = [tally.taps for tally in tallies_in_use(db)]
    return [taps for taps in tallies if taps[-1].time_s > tallies[-1][-1].time_s - SAME_VISIT_S]


def verify(
    db: sqlite3.Connection, tallies: Sequence[list[Tap]], tolerances: Tolerances, by_group: bool
) -> Verification:
    taught_s = [(start_s - EDGE_S, end_s + EDGE_S) for start_s, end_s in taught_intervals(db)]
    scored_s: dict[str, list[tuple[float, float]]] = {"forward": [], "backward": []}
    sightings: list[Sighting] = []
    for taps in tallies:
        ways = {tap.direction for tap in taps}
        watched = [way for way in scored_s if way in ways or None in ways]
        for matching in match_stored(db, taps):
            excluded_s = taught_s + [interval for way in watched for interval in scored_s[way]]
            sightings += _sightings(matching, watched, excluded_s)
            start_s, end_s = watched_interval(matching)
            for way in watched:
                scored_s[way].append((start_s - EDGE_S, end_s + EDGE_S))
    tallied = sum(each.tap is not None for each in sightings)
    left_out = sum(map(len, tallies)) - tallied
    if tallied < FEWEST_TAPS:
        cause = f"has {tallied} vehicles that were not trained on, and {left_out} that were"
        raise UserError("the tally", cause, f"Tally at least {FEWEST_TAPS} new ones")
    return _score(sightings, left_out, tolerances, by_group)


def _sightings(
    matching: Matching, watched: Sequence[str], excluded_s: Iterable[tuple[float, float]]
) -> Iterator[Sighting]:
    """All that passed in the time and directions watched, outside the excluded intervals."""
    edges_s = merge_intervals(list(excluded_s)).ravel().tolist()
    partners = {pair.vehicle: pair.tap for pair in matching.pairs()}
    start_s, end_s = watched_interval(matching)
    timed = [
        (matching.taps[tap].time_s - matching.lag_s, Sighting(matching.taps[tap], None))
        for tap in set(range(len(matching.taps))) - set(partners.values())
    ]
    for index, vehicle in enumerate(matching.vehicles):
        time_s = vehicle.time.timestamp()
        if index in partners:
            timed.append((time_s, Sighting(matching.taps[partners[index]], vehicle)))
        elif start_s <= time_s <= end_s and vehicle.direction in (*watched, None):
            timed.append((time_s, Sighting(None, vehicle)))
    return (sighting for time_s, sighting in timed if bisect(edges_s, time_s) % 2 == 0)


def _score(
    sightings: Sequence[Sighting], left_out: int, tolerances: Tolerances, by_group: bool
) -> Verification:
    cells = Counter(_cell(sighting, by_group) for sighting in sightings)
    tallied, counted = Counter[str | None](), Counter[str | None]()
    for (seen, heard), count in cells.items():
        tallied[seen] += count
        counted[heard] += count
    missed, extra = counted.pop(None, 0), tallied.pop(None, 0)
    pairs = [(tap, vehicle) for tap, vehicle in sightings if tap and vehicle]
    checks = [
        _check("count_error", _count_error(tallied.total(), missed, extra), tolerances.count_error),
        _check("found", _share(len(pairs), tallied.total()), tolerances.found),
    ]
    labels = sorted(filter(None, tallied.keys() | counted.keys()))
    if classed := [_cell(Sighting(*pair), by_group) for pair in pairs if pair[0].label != UNKNOWN]:
        right = sum(seen == heard for seen, heard in classed)
        checks.append(_check("classed", _share(right, len(classed)), tolerances.classed))
    if directed := [pair for pair in pairs if pair[0].direction and pair[1].direction]:
        right = sum(not opposed(*pair) for pair in directed)
        checks.append(_check("direction", _share(right, len(directed)), tolerances.direction))
    return Verification(
        passed=all(check.passed for check in checks),
        tallied=tallied.total(),
        counted=counted.total(),
        left_out=left_out,
        checks=checks,
        classes={
            label: _class_result(tallied[label], counted[label], cells[label, label])
            for label in labels
        },
        confusion={
            seen or "(not tallied)": {
                heard or "(missed)": cells[seen, heard] for heard in (*labels, None)
            }
            for seen in (*labels, None)
        },
    )


def _cell(sighting: Sighting, by_group: bool) -> tuple[str | None, str | None]:
    """Where the person noted only `heavy`, any heavy class is right."""
    seen, heard = (side.label if side else None for side in sighting)
    seen_group, heard_group = (label and ROLL_UP.get(label, label) for label in (seen, heard))
    return (seen_group, heard_group) if by_group or seen == heard_group else (seen, heard)


def _class_result(tallied: int, counted: int, right: int) -> ClassResult:
    if not tallied:
        return ClassResult(tallied, counted, None, None)
    error = _count_error(tallied, tallied - right, counted - right)
    return ClassResult(tallied, counted, error, _share(right, tallied))


def _check(name: str, estimate: Estimate, tolerance: float) -> Check:
    least, most = (-tolerance, tolerance) if name == "count_error" else (tolerance, math.inf)
    inside = least <= estimate.low and estimate.high <= most
    outside = estimate.high < least or estimate.low > most
    return Check(name, estimate, tolerance, least <= estimate.value <= most, inside or outside)


def _count_error(tallied: int, missed: int, extra: int) -> Estimate:
    """Misses and extras are Poisson counts. Adding one of each keeps the margin above zero."""
    error, margin = (extra - missed) / tallied, _Z * math.sqrt(extra + missed + 2) / tallied
    return Estimate(error, max(error - margin, -1), error + margin)


def _share(count: int, total: int) -> Estimate:
    """Wilson's interval."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Estimate(count / total, max(centre - margin, 0), min(centre + margin, 1))
