"""One verification, from the counted traffic and its references. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import NamedTuple

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S, offsets_s
from central_hub.counts.traffic import OWN_DIRECTIONS, ObservedTraffic
from central_hub.teaching.lessons import EDGE_S
from central_hub.verification import clock, scoring
from central_hub.verification.interval_sightings import intervals_of, sight_counts
from central_hub.verification.reference import ReferenceCount
from central_hub.verification.results import ClockResult, Tolerances, Verification
from central_hub.verification.sightings import (
    ABSENT,
    NO_HEADING,
    Rows,
    Sightings,
    sight_vehicles,
    without,
)
from roadside.arrays import Floats, Interval
from roadside.errors import UserError
from roadside.labels import HEAVY, LIGHT, UNKNOWN, kind_of

FEWEST_AT_HUB = 50  # with fewer, an interval is wider than any tolerance. A hub keeps the result
FEWEST = 10
_MOST_BINS = 48  # what fits one printed table
_WIDTHS_S = (60, 300, QUARTER_S, HOUR_S, 6 * HOUR_S, DAY_S)


@dataclass(frozen=True)
class Counted:
    """Our side."""

    name: str
    traffic: ObservedTraffic
    zone: tzinfo
    at_hub: bool = False
    taught_s: Sequence[Interval] = ()  # the time that its models were trained on


@dataclass(frozen=True)
class Terms:
    """What the user asks of a verification."""

    tolerances: Tolerances
    by_group: bool = False
    bin_minutes: int | None = None
    clock_ahead_s: float | None = None


class Compared(NamedTuple):
    result: Verification
    speeds_kmh: Floats  # a row for each vehicle: the reference's speed, and ours


def compare(counted: Counted, references: Sequence[ReferenceCount], terms: Terms) -> Compared:
    """Several references are a hub's tallies, where a later one adds only what is new."""
    first, zone = references[0], counted.zone
    step_s, is_strict = first.traffic.step_s, counted.at_hub and first.is_tally
    traffic = counted.traffic.motor_vehicles()
    if is_strict:  # a site that was down while a person watched has missed those vehicles
        traffic = replace(traffic, observed=np.array([[-np.inf, np.inf]]))
    given = [] if terms.clock_ahead_s is None else clock.steady(terms.clock_ahead_s)
    clocks = [given or find_clock(reference, traffic) for reference in references]
    codes = scoring.label_codes(traffic.labels, *(each.traffic.labels for each in references))
    parts = list(_sight(references, clocks, traffic, counted.taught_s, codes))
    rows = np.concatenate([part.rows for part in parts])
    compared = merge_intervals(np.vstack([part.compared for part in parts]))
    tallied = int(rows["tallied"]["weight"].sum())
    left_out = sum(_total(reference.traffic) for reference in references) - tallied
    _require_enough(counted, first, tallied, left_out)
    rows, has_classes, notes = _with_classes(rows, codes, terms.by_group, is_strict)
    checks = list(scoring.checks_of(rows, codes, terms.tolerances, not step_s, has_classes))
    names = (*parts[0].direction_names, UNKNOWN)
    directed = [bool((side["heading"] != NO_HEADING).any()) for side in _sides(rows)]
    directions = {}
    if all(directed):
        directions = scoring.results_by(rows, "heading", names, not step_s)
    width_s = _bin_width_s(compared, step_s, terms.bin_minutes)
    start_s = int(compared[0, 0])
    shift_s = (start_s + offsets_s(np.array([start_s]), zone)[0]) % step_s if step_s else 0
    speeds_kmh = scoring.paired_speeds_kmh(rows)
    classes = scoring.results_by(rows, "label", ["", *codes], not step_s)
    result = Verification(
        passed=all(check.passed for check in checks),
        tallied=tallied,
        counted=int(rows["counted"]["weight"].sum()),
        left_out=left_out,
        checks=checks,
        classes=classes if has_classes else {},
        confusion=scoring.confusion_of(rows, codes) if has_classes and not step_s else {},
        directions=directions,
        bins=scoring.bins_of(rows, compared, width_s, zone, shift_s),
        speed=scoring.speed_of(speeds_kmh),
        clock=_clock_result(first, clocks[0], parts[0], terms),
        start=datetime.fromtimestamp(start_s, zone),
        end=datetime.fromtimestamp(round(compared[-1, 1]), zone),
        compared_s=round(float(np.diff(compared).sum()), 1),
        source=counted.name,
        reference=first.name,
        notes=[*notes, *_notes(first, parts[0], directed[1], bool(directions), traffic)],
    )
    return Compared(result, speeds_kmh)


def _sides(rows: Rows) -> list[Rows]:
    """The reference's vehicles, and ours."""
    return [side[side["label"] != ABSENT] for side in (rows["tallied"], rows["counted"])]


def _total(traffic: ObservedTraffic) -> int:
    return len(traffic.vehicles) if traffic.counts is None else int(traffic.counts.sum())


def find_clock(
    reference: ReferenceCount, counted: ObservedTraffic, reach_s: float = clock.REACH_S
) -> list[clock.ClockLine]:
    """No lines if the traffic does not show how far out the reference's clock is."""
    if reference.reviewed is not None or not len(counted.observed):
        return []
    counted_s = np.ascontiguousarray(counted.vehicles["time_s"])
    if reference.traffic.step_s:
        intervals, totals = intervals_of(reference.traffic)
        return clock.clock_of_counts(intervals, totals, counted_s, counted.observed, reach_s)
    listed_s = np.ascontiguousarray(reference.traffic.vehicles["time_s"])
    return clock.clock_of_list(listed_s, counted_s, reach_s)


def _sight(
    references: Sequence[ReferenceCount],
    clocks: Sequence[list[clock.ClockLine]],
    counted: ObservedTraffic,
    taught_s: Sequence[Interval],
    codes: dict[str, int],
) -> Iterator[Sightings]:
    taught_s = [(start_s - EDGE_S, end_s + EDGE_S) for start_s, end_s in taught_s]
    scored_s: list[list[Interval]] = [[], []]  # for each direction
    for reference, lines in zip(references, clocks, strict=True):
        if reference.traffic.step_s:
            ahead_s = lines[0].ahead_s if lines else 0.0
            yield sight_counts(
                reference.traffic, counted, ahead_s, merge_intervals(taught_s), codes
            )
            continue
        sightings = sight_vehicles(reference, counted, lines, codes)
        watched = [scored_s[way] for way in sightings.headings if way != NO_HEADING]
        yield without(sightings, [*taught_s, *(each for own in watched for each in own)])
        for own in watched:
            own += [(start_s - EDGE_S, end_s + EDGE_S) for start_s, end_s in sightings.compared]


def _require_enough(
    counted: Counted, reference: ReferenceCount, tallied: int, left_out: int
) -> None:
    fewest = FEWEST_AT_HUB if counted.at_hub else FEWEST
    if tallied >= fewest:
        return
    if counted.at_hub and reference.is_tally:
        cause = f"has {tallied} vehicles that were not trained on, and {left_out} that were"
        raise UserError("the tally", cause, f"Tally at least {fewest} new ones")
    kind = "whole intervals" if reference.traffic.step_s else "the time"
    cause = f"has {tallied} vehicles in {kind} that {counted.name} observed"
    remedy = f"Give at least {fewest}"
    if left_out:
        cause += " and was not trained on" * bool(counted.taught_s)
        remedy += ". Check the dates of both, and --time-zone, --start or --clock-ahead"
    raise UserError(reference.name, cause, remedy)


def _with_classes(
    rows: Rows, codes: dict[str, int], by_group: bool, is_strict: bool
) -> tuple[Rows, bool, list[str]]:
    """The rows in classes that both sides know, whether there are any, and notes on that.

    A hub's own tally is held to its own classes, since those are what the site was taught.
    """
    theirs, ours = (
        {label for label, code in codes.items() if code in side["label"]} - {UNKNOWN}
        for side in _sides(rows)
    )
    if is_strict:
        return scoring.in_common_classes(rows, codes, by_group), True, []
    if not ours:
        return rows, False, ["Classes are not compared, because passby gave none."]
    if not theirs:
        return rows, False, ["Classes are not compared, because the reference has none."]
    if not any(label in ours or kind_of(label) for label in theirs):
        names = ", ".join(sorted(theirs))
        return rows, False, [f"Classes are not compared, because passby does not know {names}."]
    groups, notes = {LIGHT, HEAVY}, []
    if (
        not by_group
        and theirs != ours
        and not (theirs & ours) - groups
        and (theirs | ours) - groups
    ):
        by_group, notes = True, ["The two sides name classes differently, so groups are compared."]
    return scoring.in_common_classes(rows, codes, by_group), True, notes


def _bin_width_s(compared: Intervals, step_s: int | None, bin_minutes: int | None) -> int:
    if bin_minutes:
        if step_s and bin_minutes * 60 % step_s:
            cause = f"is not a multiple of the reference's {step_s // 60} minutes"
            raise UserError("--bin-minutes", cause, "Give one that is")
        return bin_minutes * 60
    length_s = compared[-1, 1] - compared[0, 0]
    least_s = QUARTER_S if length_s >= HOUR_S else 300 if length_s >= 600 else 60
    widths_s = [w for w in sorted({*_WIDTHS_S, step_s or 60}) if w >= least_s]
    widths_s = [width_s for width_s in widths_s if width_s % (step_s or 1) == 0]
    return next((width_s for width_s in widths_s if length_s / width_s <= _MOST_BINS), DAY_S)


def _clock_result(
    reference: ReferenceCount, lines: list[clock.ClockLine], sightings: Sightings, terms: Terms
) -> ClockResult:
    if reference.reviewed is not None and not lines:
        return ClockResult("review", 0.0, 0.0)
    if not lines and not sightings.lags_s:
        return ClockResult("nothing", 0.0, 0.0)
    ends_s = sightings.compared.ravel()[[0, -1]] if len(sightings.compared) else np.zeros(2)
    ahead_s = np.array([lines[0].ahead_s, lines[-1].ahead_s] if lines else [0.0, 0.0])
    if lines:
        ahead_s = np.array([lines[end].ahead(ends_s + ahead_s)[end] for end in (0, -1)])
    if sightings.lags_s:
        ahead_s += [sightings.lags_s[0], sightings.lags_s[-1]]
    is_given = terms.clock_ahead_s is not None
    return ClockResult("option" if is_given else "traffic", *(ahead_s.round(1) + 0.0).tolist())


def _notes(
    reference: ReferenceCount,
    sightings: Sightings,
    ours_have_directions: bool,
    has_directions: bool,
    counted: ObservedTraffic,
) -> Iterator[str]:
    forward = sightings.direction_names[0]
    if reference.reviewed is not None and len(reference.reviewed) > 1:
        share = np.diff(sightings.compared).sum() / np.diff(counted.observed).sum()
        yield (
            f"Only the reviewed time is compared: {share:.0%} of the recording, in"
            f" {len(sightings.compared):,} stretches. If the least certain passes were reviewed"
            " first, the whole recording has smaller errors than these."
        )
    if has_directions and sightings.direction_names != OWN_DIRECTIONS:
        yield f"The reference's {forward!r} is taken as forward, because that agrees best."
    if len(sightings.headings) == 2:
        name = sightings.direction_names[sightings.headings[0]]
        if ours_have_directions:
            yield f"The reference has only the direction {name!r}, so the other is left out."
        else:
            yield f"The reference has only the direction {name!r}, but passby counted both."
    if counted.classing.model:
        yield f"The classes were given by {counted.classing.model}."
    yield from counted.notes
    notes = reference.traffic.notes
    yield from (f"Reference: {note}" for note in notes if not reference.is_tally)
