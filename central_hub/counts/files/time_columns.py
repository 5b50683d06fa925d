"""Which columns of an agency's file hold the time."""

import re
from dataclasses import replace
from datetime import tzinfo

import numpy as np
import pyarrow as pa

from central_hub.counts.files.choices import Choices
from central_hub.counts.files.count_columns import is_count_name
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.tables import times
from roadside.tables.layout import hours_among
from roadside.tables.table import Table
from roadside.tables.times import ClockReadings

_DATE_NAME = "date|datum|fecha|data|datetime|time|timestamp|epoch|ts"
_TIME_NAME = "time|hour|hr|hh|heure|stunde|zeit|uhrzeit|hora|ora|uur|tijd|tid|aika"
_MINUTE_NAME = "minute|min|mm|minuto|minuut"
_PLAIN_NAMES = ("time", "timestamp", "datetime", "date_time")
_END_NAME = re.compile(r"(^|_)(end|ending|ended|ende|bis|until|fin)($|_)|endtime|hourending")
_ROLES = ("date", "time", "minute")  # of the columns that the user names, in turn
_YEAR_2200_S = 7_258_118_400
_DATE_PARTS = {
    "year|yr|yyyy|yy|jahr|ann[eé]e|a[nñ]o|anno|jaar": r"(?:19|20)?\d\d",
    "month|m|mm|monat|mois|m[eê]s|mese|maand": r"0?[1-9]|1[0-2]|[A-Za-z]{3,9}",
    "day(?!_of_week|_type)|d|dd|tag|jour|d[ií]a|giorno|dag": r"[0-3]?\d",
}


def read_clock(table: Table, choices: Choices) -> tuple[ClockReadings, list[str]]:
    """The time of each row, and the columns that it was read from."""
    clocks = table.only(map(table.column_titled, choices.time_columns), _ROLES)
    readings, names = _find_clock(clocks if choices.time_columns else table, choices.date_order)
    if choices.time_columns:
        names = list(map(table.column_titled, choices.time_columns))
    are_ends = readings.are_ends or any(map(_END_NAME.search, names))
    return replace(readings, are_ends=are_ends), names


def epoch_times(table: Table, names: list[str], clock: ClockReadings, zone: tzinfo) -> Floats:
    with table.locating_errors(*names):
        times_s = times.in_zone(clock, zone)
    check_years(table, names, times_s)
    return times_s


def check_years(table: Table, names: list[str], times_s: Floats) -> None:
    wrong = (times_s < -times.DAY_S) | (times_s > _YEAR_2200_S)
    table.refuse(names[0], wrong, "is not from 1970 to 2199", "Correct it")


def _find_clock(table: Table, date_order: str | None) -> tuple[ClockReadings, list[str]]:
    plain = table.first_of(*_PLAIN_NAMES)
    if plain and table.share_matching(plain, times.EPOCH_STAMP) > 0.5:
        return _read(table, [plain], date_order)
    # A column that never changes, such as the day a counter was installed, is not the time.
    stamps = [name for name in _columns(table, times.DATE_AND_CLOCK) if not table.is_constant(name)]
    stamps.sort(key=lambda name: (name != plain, bool(_END_NAME.search(name))))
    if stamps and table.share_matching(stamps[0], times.MIDNIGHT) < 1:
        return _read(table, stamps[:1], date_order)

    if dates := _columns(table, f"{times.DATE}|{times.DATE_AND_CLOCK}"):
        names = [min(dates, key=table.is_constant)]
    elif names := _date_parts(table):
        date_order = "ymd"
    elif names := _columns(table, times.EPOCH_STAMP, _DATE_NAME)[:1]:
        return _read(table, names, date_order)
    elif names := _columns(table, times.PACKED, _DATE_NAME)[:1]:
        table = table.respelled(names[0], times.unpacked)
        if table.share_matching(names[0], times.DATE_AND_CLOCK):
            return _read(table, names, date_order)
    elif names := _columns(table, times.SERIAL, _DATE_NAME)[:1]:
        table = table.respelled(names[0], times.unserialled)
        if table.share_matching(names[0], times.MIDNIGHT) < 1:
            return _read(table, names, date_order)
    elif plain and not table.share_matching(plain, times.CLOCK):
        return _read(table, [plain], date_order)  # to name the line
    else:
        remedy = "Give each row a date, like 2024-01-31 08:15, or name it with --time-column"
        raise UserError(table.path, "has no column of dates", remedy)

    return _with_time_of_day(table, names, date_order)


def _with_time_of_day(
    table: Table, dates: list[str], date_order: str | None
) -> tuple[ClockReadings, list[str]]:
    clocks = sorted(_columns(table, times.CLOCK), key=lambda name: bool(_END_NAME.search(name)))
    if clocks and not table.share_matching(clocks[0], times.CLOCK_RANGE):
        return _read(table, [*dates, clocks[0]], date_order)
    clocks = clocks or list(filter(_is_clock, _columns(table, times.LOOSE_CLOCK, _TIME_NAME)))
    if not clocks:
        return _read(table, dates, date_order)
    digits = 4 if table.share_matching(clocks[0], r"\d{3,4}") else 0  # 15 is 00:15 if 100 is 01:00
    table = table.respelled(clocks[0], lambda text: times.plain_clock(text.zfill(digits)))
    readings, names = _read(table, [*dates, clocks[0]], date_order)
    for name in filter(_is_clock, _columns(table, r"[0-5]?\d", _MINUTE_NAME)):
        if name not in names:
            clock_s = readings.clock_s + 60 * table.numbers(name)
            return replace(readings, clock_s=clock_s), [*names, name]
    return readings, names


def _read(table: Table, names: list[str], order: str | None) -> tuple[ClockReadings, list[str]]:
    return table.clock(*names, order=order, order_option="--dates dmy, mdy or ymd"), names


def _columns(table: Table, cells: str, title_words: str = ".*") -> list[str]:
    """Those in which most cells are of this form, and whose title has one of these words."""
    titled = (name for name in table.titles if re.search(f"(^|_)({title_words})($|_)", name))
    return [name for name in titled if table.share_matching(name, cells) > 0.5]


def _date_parts(table: Table) -> list[str]:
    """The year, month and day, if each has a column."""
    parts = [_columns(table, cells, words) for words, cells in _DATE_PARTS.items()]
    return [names[0] for names in parts] if all(parts) else []


def _is_clock(name: str) -> bool:
    """`Vehicles per hour`, `Peak hour` and `Min speed` are not."""
    return not (is_count_name(name) or re.search("per_|peak|travel|speed", name))


def a_row_for_each_hour(table: Table) -> Table:
    """24 columns of hours become `hour` and `count`. Any other table is returned unchanged."""
    hours = list(table.titles)[hours_among(list(table.titles.values()))]
    if not hours:
        return table
    rows, hour_of_row = np.divmod(np.arange(24 * len(table)), 24)
    counts = pa.chunked_array([chunk for name in hours for chunk in table.columns[name].chunks])
    columns = {
        "hour": pa.chunked_array([[f"{hour}:00" for hour in range(24)]]).take(hour_of_row),
        "count": counts.take(hour_of_row * len(table) + rows),
    }
    for name, cells in table.columns.items():
        if name not in hours and not is_count_name(name):
            columns.setdefault(name, cells.take(rows))
    titles = {name: table.titles.get(name, name) for name in columns}
    return replace(
        table, titles=titles, columns=columns, line_of=lambda row: table.line_of(row // 24)
    )
