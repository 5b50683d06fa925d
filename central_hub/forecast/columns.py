"""Which columns of an agency's file hold the time and the count."""

import re

import numpy as np

from central_hub.counts.local_time import HOUR_S
from central_hub.forecast.counts import Floats
from roadside.errors import UserError
from roadside.tables.layout import name_of
from roadside.tables.table import Table
from roadside.tables.times import ClockReadings

_DATE = (
    r"(?:\pL+,? )?(?:\d{1,4}[-/. ]\w+[-/. ]\d{1,4}|\pL+ \d\d?,? \d{4}|(?:19|20)\d\d[01]\d[0-3]\d)"
)
_CLOCK = r"\d\d?:\d\d.*"
_NUMBER = r"[-+]?\d[\d.,'\pZ]*(?:[eE][-+]?\d+)?"
_HOUR_NAME = re.compile(r"(^|_)(hour|hr|heure|stunde|hora|ora|uur)($|_)")
_COUNT_NAME = re.compile(
    r"flow|volume|(^|_)(counts?|vol|veh|total)($|_)|vehicles|traffic|d[eé]bit|intensi|anzahl|kfz"
)
_CLASS_NAME = re.compile(r"heavy|light|hgv|truck|bus|cycle")
_OTHER_NAME = re.compile(
    r"(^|_)(id|year|month|day|direction|class|site|station|length|confidence)($|_)"
    r"|speed|kmh|mph|occup|quality|vitesse|geschw"
)


def read_clock(table: Table, date_order: str | None) -> ClockReadings:
    """From a date and a time of day in two columns, or in one, or from a date and an hour."""

    def named_like(pattern: str) -> list[str]:
        return [name for name in table.titles if table.share_matching(name, pattern) > 0.5]

    def clock(*names: str) -> ClockReadings:
        return table.clock(*names, order=date_order, order_option="--dates dmy, mdy or ymd")

    # A column that never changes, such as the day a counter was installed, comes last.
    dated = sorted(named_like(rf"{_DATE}(?:[ T,_]+{_CLOCK})?"), key=table.is_constant)
    stamped = [
        name for name in named_like(rf"{_DATE}[ T,_]+{_CLOCK}") if not table.is_constant(name)
    ]
    if not dated:
        remedy = "Write times like 2024-01-31 08:15, not as a spreadsheet's day numbers"
        raise UserError(table.path, "has no column of dates", remedy)
    if stamped and table.share_matching(stamped[0], r"[^:]*[ T]00?:00[:0.]*Z?") < 1:
        return clock(stamped[0])
    if times := named_like(_CLOCK):
        return clock(dated[0], times[0])
    readings = clock(dated[0])
    for name in filter(_HOUR_NAME.search, table.titles):
        if table.share_matching(name, r"[01]?\d|2[0-4]") == 1 and name not in count_like(table):
            return ClockReadings(readings.clock_s + table.numbers(name) * HOUR_S, readings.offset_s)
    return readings


def column_named(table: Table, title: str) -> str:
    if name_of(title) not in table:
        known = ", ".join(map(repr, table.titles.values()))
        raise UserError(table.path, f"has no column {title!r}", f"Choose one of {known}")
    return name_of(title)


def count_like(table: Table) -> list[str]:
    return [
        name
        for name in filter(_COUNT_NAME.search, table.titles)
        if not _OTHER_NAME.search(name) and table.share_matching(name, _NUMBER)
    ]


def count_column(table: Table) -> str:
    """The only column that is named like a count, or the one that is the sum of the others."""
    numeric = [name for name in table.titles if table.share_matching(name, _NUMBER) > 0.5]
    likely = [name for name in numeric if not (_OTHER_NAME.search(name) or _HOUR_NAME.search(name))]
    named = count_like(table)
    if len(named) == 1 and _CLASS_NAME.search(named[0]):
        named = likely  # one class of vehicle is not the flow, if there may be others
    if len(named or likely) == 1:
        return (named or likely)[0]
    if len(named) > 2:
        columns = np.array([read_numbers(table, name) for name in named])
        for name, values in zip(named, columns, strict=True):
            if np.mean(np.isclose(columns.sum(axis=0) - values, values, rtol=0.01)) > 0.5:
                return name
    if candidates := ", ".join(repr(table.titles[name]) for name in named or numeric):
        cause = "does not make clear which column is the count"
        raise UserError(table.path, cause, f"Give --column with one of {candidates}")
    remedy = "If each row is one vehicle, give --bin-minutes"
    raise UserError(table.path, "has no column of counts", remedy)


def read_numbers(table: Table, name: str) -> Floats:
    """Agencies mark a missing count by a blank or by a negative number."""
    values = table.numbers(name, blanks=True, counts=True)
    return np.where(values < 0, np.nan, values)
