"""Which columns of an agency's file hold the time."""

import re
from dataclasses import replace

from central_hub.counts.count_columns import is_count_name
from roadside.errors import UserError
from roadside.tables.table import Table
from roadside.tables.times import EPOCH_STAMP, ClockReadings

_DATE = (
    r"(?:\pL+,? )?(?:\d{1,4}[-/. ]\w+[-/. ]\d{1,4}|\pL+ \d\d?,? \d{4}|(?:19|20)\d\d[01]\d[0-3]\d)"
)
_CLOCK = r"\d\d?:\d\d.*"
_STAMP = rf"{_DATE}[ T,_]+{_CLOCK}"
_MIDNIGHT = r"[^:]*[ T]00?:00[:0.]*Z?"
# 240131, 2024013108 or 202401310815. Only its title tells such a column from a number.
_PACKED = r"(20\d\d|\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)?(?:\d\d)?)?"
# 8, 0815, 8.15, 8h15 or 8 PM, alone or at the start of a range.
_UNTIL = " ?[-\N{EN DASH}] ?"
_HOUR_MINUTE = r"(\d\d?)(?:[:.h]?(\d\d))? ?h? ?([ap]m)?"
_LOOSE_CLOCK = f"(?i){_HOUR_MINUTE}(?:{_UNTIL}{_HOUR_MINUTE})?"
_RANGE = rf"(?i)\d\d?:\d\d ?(?:[ap]m)?{_UNTIL}{_CLOCK}"

_DATE_NAME = "date|datum|fecha|data|datetime|time|timestamp|epoch|ts"
_TIME_NAME = "time|hour|hr|hh|heure|stunde|zeit|uhrzeit|hora|ora|uur|tijd|tid|aika"
_MINUTE_NAME = "minute|min|mm|minuto|minuut"
_DATE_PARTS = {
    "year|yr|yyyy|yy|jahr|ann[eé]e|a[nñ]o|anno|jaar": r"(?:19|20)?\d\d",
    "month|m|mm|monat|mois|m[eê]s|mese|maand": r"0?[1-9]|1[0-2]|[A-Za-z]{3,9}",
    "day(?!_of_week|_type)|d|dd|tag|jour|d[ií]a|giorno|dag": r"[0-3]?\d",
}


def read_clock(table: Table, date_order: str | None) -> tuple[ClockReadings, list[str]]:
    """The time of each row, and the columns that it was read from."""
    # A column that never changes, such as the day a counter was installed, is not the time.
    stamps = [name for name in _columns(table, _STAMP) if not table.is_constant(name)]
    if stamps and table.share_matching(stamps[0], _MIDNIGHT) < 1:
        return _read(table, stamps[:1], date_order)

    if dates := sorted(_columns(table, f"{_DATE}|{_STAMP}"), key=table.is_constant):
        names = dates[:1]
    elif names := _date_parts(table):
        date_order = "ymd"
    elif names := _columns(table, EPOCH_STAMP, _DATE_NAME)[:1]:
        return _read(table, names, date_order)
    elif names := _columns(table, _PACKED, _DATE_NAME)[:1]:
        table = table.respelled(names[0], _unpacked)
        if table.share_matching(names[0], _STAMP):
            return _read(table, names, date_order)
    else:
        remedy = "Give each row a date, like 2024-01-31 08:15; a spreadsheet's day number is none"
        raise UserError(table.path, "has no column of dates", remedy)

    return _with_time_of_day(table, names, date_order)


def _with_time_of_day(
    table: Table, dates: list[str], date_order: str | None
) -> tuple[ClockReadings, list[str]]:
    times = _columns(table, _CLOCK)
    if times and not table.share_matching(times[0], _RANGE):
        return _read(table, [*dates, times[0]], date_order)
    times = times or list(filter(_is_clock, _columns(table, _LOOSE_CLOCK, _TIME_NAME)))
    if not times:
        return _read(table, dates, date_order)
    digits = 4 if table.share_matching(times[0], r"\d{3,4}") else 0  # 15 is 00:15 if 100 is 01:00
    table = table.respelled(times[0], lambda text: _plain_clock(text.zfill(digits)))
    readings, names = _read(table, [*dates, times[0]], date_order)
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


def _unpacked(text: str) -> str:
    if not (found := re.fullmatch(_PACKED, text)):
        return text
    year, month, day, hour, minute = found.groups()
    return f"{year}-{month}-{day}" + (f" {hour}:{minute or '00'}" if hour else "")


def _plain_clock(text: str) -> str:
    found = re.fullmatch(_LOOSE_CLOCK, text)
    return f"{found[1]}:{found[2] or '00'}{found[3] or ''}" if found else text
