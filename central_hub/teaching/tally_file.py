"""A tally as a table: a row for each vehicle, with its class and perhaps its direction."""

from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import cast

import numpy as np

from central_hub.counts.tally import Tap
from roadside.errors import UserError
from roadside.labels import BACKGROUND
from roadside.messages.message import Direction
from roadside.tables.reading import read_table
from roadside.tables.table import Table

MOST_TAPS = 20_000
MOST_CLASSES, LONGEST_LABEL = 50, 100
# No road carries so many. The times have been rounded to minutes, or filled down.
MOST_AT_ONCE = 4


def read_dated_taps(path: Path, zone: tzinfo, start: datetime | None) -> list[Tap]:
    """`zone` is for times that state no offset."""
    start_s = start.replace(tzinfo=start.tzinfo or zone).timestamp() if start else None
    return read_taps(path, zone, start_s)


def read_taps(path: Path, zone: tzinfo = UTC, start_s: float | None = None) -> list[Tap]:
    """Timed by `offset_s` from `start_s` if that is given, and else by `time`."""
    column, other = ("time", "offset_s") if start_s is None else ("offset_s", "time")
    table = read_table(path, [(column, other), ("label", "class")])
    if len(table) > MOST_TAPS:
        raise UserError(path, f"has over {MOST_TAPS} rows", "Split it")
    if column not in table:
        remedy = "Give --start" if start_s is None else "Add offset_s, in seconds from the start"
        raise UserError(path, f"has no column {column}", remedy)
    times_s = table.times(column, zone) if start_s is None else start_s + table.numbers(column)
    table.refuse(column, abs(times_s) > 1e10, "is centuries away", "Mend it")
    _, rows, uses = np.unique(times_s, return_inverse=True, return_counts=True)
    fault = f"is shared by over {MOST_AT_ONCE} rows"
    table.refuse(column, uses[rows] > MOST_AT_ONCE, fault, "Give each vehicle's time to the second")
    taps = map(Tap, times_s.tolist(), _labels(table), _directions(table))
    vehicles = sorted((tap for tap in taps if tap.label != BACKGROUND), key=lambda tap: tap.time_s)
    if not vehicles:
        raise UserError(path, "lists no vehicle", "Give a row for each")
    return vehicles


def _labels(table: Table) -> list[str]:
    column = "label" if "label" in table else "class"
    names, rows = table.categories(column)
    fault = f"is beyond the limit of {MOST_CLASSES} classes"
    table.refuse(column, rows >= MOST_CLASSES, fault, "Check that this column holds classes")
    too_long = np.array([len(name) > LONGEST_LABEL for name in names])[rows]
    table.refuse(column, too_long, f"is over {LONGEST_LABEL} characters long", "Shorten it")
    return [names[row] for row in rows]


def _directions(table: Table) -> list[Direction | None]:
    if "direction" not in table:
        return [None] * len(table)
    names = table.labels("direction", blanks=True)
    strange = ~np.isin(names, ["forward", "backward", "unknown", ""])
    table.refuse("direction", strange, "is not known", "Write forward, backward or nothing")
    return [None if name in ("unknown", "") else cast(Direction, name) for name in names]
