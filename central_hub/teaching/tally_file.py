"""A tally as a table: a row for each vehicle, with its class and perhaps its direction.

A tally from `passby review` may cover only parts of its recording. Each of its rows then gives the
time around it that was reviewed, and a row of `background` is a sound that was no vehicle. Outside
those times nothing is known: a pass there is neither true nor false.
"""

from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.files.vehicle_columns import read_headings, read_labels
from central_hub.counts.tally import Tap
from central_hub.counts.traffic import HEADINGS
from roadside.errors import UserError
from roadside.labels import BACKGROUND
from roadside.tables.reading import read_table
from roadside.tables.table import Table

MOST_TAPS = 20_000
_DIRECTIONS = [None if heading == "unknown" else heading for heading in HEADINGS]
# No road carries so many. The times have been rounded to minutes, or filled down.
MOST_AT_ONCE = 4
REVIEWED = ("reviewed_from_s", "reviewed_to_s")
_OWN_S = 0.5  # how well a person places a pass


class TallyFile(NamedTuple):
    taps: list[Tap]  # the vehicles, in order of time
    reviewed: Intervals | None  # merged, on the taps' clock. None if the file does not say


def read_dated_taps(path: Path, zone: tzinfo, start: datetime | None) -> list[Tap]:
    """`zone` is for times that state no offset."""
    start_s = start.replace(tzinfo=start.tzinfo or zone).timestamp() if start else None
    return read_taps(path, zone, start_s)


def read_taps(path: Path, zone: tzinfo = UTC, start_s: float | None = None) -> list[Tap]:
    """For a reader that takes the tally as one unbroken watch."""
    taps, reviewed = read_tally(path, zone, start_s)
    require_unbroken(path, reviewed)
    return taps


def require_unbroken(path: Path, reviewed: Intervals | None) -> None:
    if reviewed is not None and len(reviewed) > 1:
        remedy = "Give it to `passby train` or `passby verify` with that recording, not with a site"
        raise UserError(path, "covers only parts of a recording", remedy)


def read_tally(path: Path, zone: tzinfo = UTC, start_s: float | None = None) -> TallyFile:
    """Timed by `offset_s` from `start_s` if that is given, and else by `time`."""
    column, other = ("time", "offset_s") if start_s is None else ("offset_s", "time")
    table = read_table(path, [(column, other), ("label", "class")])
    if len(table) > MOST_TAPS:
        raise UserError(path, f"has over {MOST_TAPS} rows", "Split it")
    if column not in table:
        remedy = "Give --start" if start_s is None else "Add offset_s, in seconds from the start"
        raise UserError(path, f"has no column {column}", remedy)
    times_s = table.times(column, zone) if start_s is None else start_s + table.numbers(column)
    table.refuse(column, abs(times_s) > 1e10, "is centuries away", "Correct it")
    _, rows, uses = np.unique(times_s, return_inverse=True, return_counts=True)
    fault = f"is shared by over {MOST_AT_ONCE} rows"
    table.refuse(column, uses[rows] > MOST_AT_ONCE, fault, "Give each vehicle's time to the second")
    names, rows = read_labels(table, "label" if "label" in table else "class", blanks=False)
    directions = [_DIRECTIONS[code] for code in read_headings(table)]
    taps = map(Tap, times_s.tolist(), [names[row] for row in rows], directions)
    vehicles = sorted((tap for tap in taps if tap.label != BACKGROUND), key=lambda tap: tap.time_s)
    if not vehicles:
        raise UserError(path, "lists no vehicle", "Give a row for each")
    return TallyFile(vehicles, None if start_s is None else read_reviewed(table, start_s))


def read_reviewed(table: Table, start_s: float) -> Intervals | None:
    """A row that was added by hand may leave both cells empty. It vouches only for itself."""
    if not all(name in table for name in REVIEWED):
        return None
    offsets_s = table.numbers("offset_s")
    from_s, to_s = (table.numbers(name, blanks=True) for name in REVIEWED)
    outside = (offsets_s < from_s) | (offsets_s > to_s)
    table.refuse("offset_s", outside, "is outside its reviewed time", "Correct the row")
    from_s = np.where(np.isnan(from_s), offsets_s - _OWN_S, from_s)
    to_s = np.where(np.isnan(to_s), offsets_s + _OWN_S, to_s)
    return merge_intervals(start_s + np.c_[from_s, to_s])
