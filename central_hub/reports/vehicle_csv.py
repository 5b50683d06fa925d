"""A file of vehicles. It has no record of listening, so its silences must speak for it."""

from datetime import tzinfo
from pathlib import Path

import numpy as np

from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S
from central_hub.counts.tally import FASTEST_KMH
from central_hub.counts.traffic import HEADINGS, VEHICLE, Floats, Spans, Traffic, join_spans
from roadside.errors import UserError
from roadside.labels import BACKGROUND, UNKNOWN
from roadside.tables.reading import read_table
from roadside.tables.table import Table

MOST_LABELS = 50
SHORTEST_GAP_S = 2 * QUARTER_S
# Chance does not hold back this many vehicles: a silence that lacks them is a gap.
MISSING_VEHICLES = 30
_LATEST_S = 7_258_118_400
_OTHER_DAYS = np.r_[-7:0, 1:8] * DAY_S
_UNUSUAL = 3  # times the longest wait of the hour beside it


def read_vehicles(path: Path, zone: tzinfo) -> Traffic:
    """`zone` is for times that state no offset. Only the `time` column must be there."""
    table = read_table(path, ["time"])
    if "count" in table:
        raise UserError(path, "has a count column", "Give a file with one row for each vehicle")
    times_s = table.times("time", zone)
    table.refuse(
        "time", (times_s < 0) | (times_s > _LATEST_S), "is not from 1970 to 2199", "Mend it"
    )
    vehicles = np.zeros(len(table), VEHICLE)
    vehicles["time_s"] = times_s
    vehicles["speed_kmh"] = _speeds_kmh(table)
    vehicles["heading"] = _headings(table)
    labels, vehicles["label"] = _labels(table)
    if (np.diff(times_s) < 0).any():
        vehicles = vehicles.take(np.argsort(times_s))
    observed = _observed(np.ascontiguousarray(vehicles["time_s"]))
    if BACKGROUND in labels:
        vehicles = vehicles[vehicles["label"] != labels.index(BACKGROUND)]
    return Traffic(labels, vehicles, observed)


def _speeds_kmh(table: Table) -> Floats | float:
    if "speed_kmh" not in table:
        if others := [title for name, title in table.titles.items() if "speed" in name]:
            remedy = "Give speeds in km/h, in a column called speed_kmh"
            raise UserError(table.path, f"has {others[0]!r} but no speed_kmh column", remedy)
        return np.nan
    speeds_kmh = table.numbers("speed_kmh", blanks=True)
    wrong = (speeds_kmh < 0) | (speeds_kmh > FASTEST_KMH)
    table.refuse(
        "speed_kmh", wrong, f"is not from 0 to {FASTEST_KMH:g}", "Mend it or leave it empty"
    )
    return speeds_kmh


def _headings(table: Table) -> np.ndarray | int:
    if "direction" not in table:
        return HEADINGS.index("unknown")
    names, rows = table.categories("direction", blanks=True)
    codes: dict[str, int] = {heading: code for code, heading in enumerate(HEADINGS)}
    headings = np.array([codes.get(name or "unknown", -1) for name in names], np.int8)[rows]
    table.refuse("direction", headings < 0, "is not known", "Write forward, backward or nothing")
    return headings


def _labels(table: Table) -> tuple[list[str], np.ndarray | int]:
    if "label" not in table:
        return [UNKNOWN], 0
    names, rows = table.categories("label", blanks=True)
    fault = f"is beyond the limit of {MOST_LABELS} different labels"
    table.refuse("label", rows >= MOST_LABELS, fault, "Check that this column holds classes")
    too_long = np.array([len(name) > 100 for name in names])[rows]
    table.refuse("label", too_long, "is over 100 characters long", "Shorten it")
    labels, codes = np.unique([name or UNKNOWN for name in names], return_inverse=True)
    return labels.tolist(), codes.astype(np.uint16)[rows]


def _observed(times_s: Floats) -> Spans:
    """Each run of vehicles between gaps, out to the edges of its first and last quarter hour."""
    silent = np.flatnonzero(np.diff(times_s) > SHORTEST_GAP_S)
    gaps = silent[_is_gap(times_s, times_s[silent], times_s[silent + 1])]
    spans = []
    for run_s in np.split(times_s, gaps + 1):
        first_hour_s = run_s[: np.searchsorted(run_s, run_s[0] + HOUR_S)]
        last_hour_s = run_s[np.searchsorted(run_s, run_s[-1] - HOUR_S) :]
        lead_s, tail_s = run_s[0] % QUARTER_S, QUARTER_S - run_s[-1] % QUARTER_S
        start_s = run_s[0] - (0 if _is_cut_short(first_hour_s, lead_s) else lead_s)
        spans.append((start_s, run_s[-1] + (0 if _is_cut_short(last_hour_s, tail_s) else tail_s)))
    return join_spans(spans)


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
    return (expected >= MISSING_VEHICLES) | (lengths_s >= DAY_S)


def _is_cut_short(hour_s: Floats, silence_s: float) -> bool:
    """Whether counting plainly began or ended within the quarter hour."""
    missing = len(hour_s) * silence_s / HOUR_S
    return missing >= MISSING_VEHICLES and silence_s > _UNUSUAL * np.diff(hour_s).max()
