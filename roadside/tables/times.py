"""Dates and times as people spell them.

A column has one order of day, month and year. It is the order in which every date exists;
if several orders fit and disagree, the user must say which. Dotted dates are day first.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadside.arrays import Floats
from roadside.tables.cells import BadCell, cast, distinct, extracted, matches, refuse, trimmed

DAY_S = 86_400
EPOCH_STAMP = r"1\d{9}(?:\.\d+)?|1\d{12}"  # Unix seconds or milliseconds, from 2001 to 2033
_EPOCH = date(1970, 1, 1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_STAMP = (
    r"(?i)^(?P<date>[^:]*?)(?:(?:^|[ T,_]+)(?P<clock>\d\d?:\d\d(?::\d\d)?)(?P<fraction>[.,]\d+)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>(?:Z|UTC|GMT)?(?:[-+]\d\d(?::?\d\d)?)?))?$"
)
_MONTH = f"(?:{'|'.join(name[:3] for name in _MONTH_NAMES.split())})[a-z]*"
# Patterns of whole cells, for Python and Arrow alike. They both find columns and parse them.
DATE = (
    r"(?i:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?(?:((?:19|20)\d\d)([01]\d)([0-3]\d)"
    rf"|(\d{{1,4}}|{_MONTH})[^\w:]+(\d\d?|[a-z]{{3,9}})[^\w:]+(\d{{1,4}})\.?))"
)
CLOCK = r"\d\d?:\d\d.*"
DATE_AND_CLOCK = rf"{DATE}[ T,_]+{CLOCK}"
MIDNIGHT = r"[^:]*[ T]00?:00[:0.]*Z?"
# 240131, 2024013108 or 202401310815. Only its title tells such a column from a number.
PACKED = r"(20\d\d|\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)?(?:\d\d)?)?"
# A spreadsheet's day number, from 2001 to 2036, as a date shows when it has lost its format.
SERIAL = r"(?:3[7-9]|4\d)\d{3}(?:[.,]\d+)?"
# 8, 0815, 8.15, 8h15 or 8 PM, alone or at the start of a range.
_UNTIL = " ?[-\N{EN DASH}] ?"
_HOUR_MINUTE = r"(\d\d?)(?:[:.h]?(\d\d))? ?h? ?([ap]m)?"
LOOSE_CLOCK = f"(?i){_HOUR_MINUTE}(?:{_UNTIL}{_HOUR_MINUTE})?"
CLOCK_RANGE = rf"(?i)\d\d?:\d\d ?(?:[ap]m)?{_UNTIL}{CLOCK}"
_REMEDY = "Write it like 2024-01-31 08:15:00, or delete the row"
_LARGEST_OFFSET_S = 14 * 3600
_ZONE_STEP_S = 900  # clocks change on a quarter hour everywhere


class AmbiguousDates(BadCell):
    """More than one order of day and month fits."""


@dataclass(frozen=True)
class ClockReadings:
    clock_s: Floats  # seconds since 1970-01-01 00:00 on the file's own clock
    offset_s: Floats  # that clock's lead on UTC; NaN where the file does not say
    are_ends: bool = False  # days end with 24:00 and never begin with 00:00


def parse_times(cells: pa.ChunkedArray, zone: tzinfo, day: date | None) -> Floats:
    """Seconds since the epoch. Times with no offset of their own are in `zone`."""
    return in_zone(parse_clock(cells, None, day), zone)


def in_zone(readings: ClockReadings, zone: tzinfo) -> Floats:
    unstated = np.isnan(readings.offset_s)
    if not unstated.any():
        return readings.clock_s - readings.offset_s
    offset_s = np.where(unstated, _zone_offsets(readings.clock_s, zone), readings.offset_s)
    refuse(
        np.isnan(offset_s),
        f"is skipped or repeated by a clock change in {zone}",
        "Check the time zone, or add the offset, like +01:00",
    )
    return readings.clock_s - offset_s


def parse_clock(cells: pa.ChunkedArray, order: str | None, day: date | None) -> ClockReadings:
    """`order` is dmy, mdy or ymd, if known. `day` is the first date of bare times of day."""
    if (stamps := cast(cells, pa.timestamp("us"))) is not None:
        return ClockReadings(stamps.cast(pa.int64()).to_numpy() / 1e6, np.full(len(cells), np.nan))
    if (stamps := cast(cells, pa.timestamp("us", "UTC"))) is not None:
        times_s = stamps.cast(pa.int64()).to_numpy() / 1e6
        if pc.all(pc.ends_with(cells, "Z")).as_py():
            return ClockReadings(times_s, np.zeros(len(cells)))
        offset_s = _offsets_s(pc.binary_slice(cells.cast(pa.binary()), -6).cast(pa.string()))
        return ClockReadings(times_s + offset_s, offset_s)
    cells = trimmed(cells)
    if matches(cells[:1], EPOCH_STAMP).all():
        refuse(~matches(cells, EPOCH_STAMP), "is not a Unix time, as the first row's is", _REMEDY)
        numbers = cells.cast(pa.float64()).to_numpy()
        return ClockReadings(np.where(numbers < 1e12, numbers, numbers / 1e3), np.zeros(len(cells)))
    are_stamps, parts = extracted(cells, _STAMP)
    refuse(~are_stamps, "is not a date and time", _REMEDY)
    seconds = _seconds_of_day(parts)
    dates, rows = distinct(parts["date"])
    if day and dates.to_pylist() == [""]:
        refuse(np.isnan(seconds), "is not a time", _REMEDY)
        midnights = np.cumsum(np.diff(seconds, prepend=seconds[0]) < -DAY_S / 2)
        days = (day - _EPOCH).days + midnights
    else:
        try:
            days = np.array(_days(dates.to_pylist(), order))[rows]
        except BadCell as bad:
            bad.row = int((rows == bad.row).argmax())
            raise
    are_ends = bool((seconds == DAY_S).any() and not (seconds == 0).any())
    clock_s = days * float(DAY_S) + np.nan_to_num(seconds)
    return ClockReadings(clock_s, _offsets_s(parts["zone"]), are_ends)


def unpacked(text: str) -> str:
    """A `PACKED` cell in ISO 8601."""
    if not (found := re.fullmatch(PACKED, text)):
        return text
    year, month, day, hour, minute = found.groups()
    return f"{year}-{month}-{day}" + (f" {hour}:{minute or '00'}" if hour else "")


def unserialled(text: str) -> str:
    """A `SERIAL` cell in ISO 8601, to the second."""
    if not re.fullmatch(SERIAL, text):
        return text
    return str(np.datetime64("1899-12-30T00:00:00") + round(float(text.replace(",", ".")) * DAY_S))


def plain_clock(text: str) -> str:
    """The start of a `LOOSE_CLOCK` cell, written as a `CLOCK`."""
    found = re.fullmatch(LOOSE_CLOCK, text)
    return f"{found[1]}:{found[2] or '00'}{found[3] or ''}" if found else text


def _seconds_of_day(parts: pa.Table) -> Floats:
    """NaN where there is only a date."""
    clocks, rows = distinct(parts["clock"])
    fields = [f"{clock or 'nan'}:0:0".split(":")[:3] for clock in clocks.to_pylist()]
    hours, minutes, seconds = np.array(fields, float).T
    whole = hours * 3600 + minutes * 60 + seconds
    refuse(((minutes > 59) | (seconds > 60) | (whole > DAY_S))[rows], "is not a time", _REMEDY)
    whole = whole[rows]
    halves, rows = distinct(parts["half"])
    for index, half in enumerate(halves.to_pylist()):
        if half:
            noon_s = DAY_S / 2
            last_s = DAY_S if half[0] in "pP" else noon_s + 3600
            refuse((rows == index) & (whole >= last_s), "is not a time", _REMEDY)
            whole[rows == index] = whole[rows == index] % noon_s + noon_s * (half[0] in "pP")
    fractions, rows = distinct(parts["fraction"])
    return whole + np.array([float(f"0.{text[1:]}") for text in fractions.to_pylist()])[rows]


def _offsets_s(cells: pa.ChunkedArray) -> Floats:
    zones, rows = distinct(cells)
    offset_s = np.array([_offset_s(zone) for zone in zones.to_pylist()])
    refuse((abs(offset_s) > _LARGEST_OFFSET_S)[rows], "has no real UTC offset", _REMEDY)
    return offset_s[rows]


def _offset_s(zone: str) -> float:
    if found := re.search(r"([-+])(\d\d):?(\d\d)?", zone):
        if int(found[3] or 0) > 59:
            return np.inf
        return int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60)
    return 0.0 if zone else np.nan


def _days(dates: list[str], order: str | None) -> list[int]:
    """Days since the epoch."""
    readings: dict[str, list[int]] = {}
    faults = []
    for candidate in [order] if order else ["dmy", "mdy", "ymd"]:
        try:
            readings[candidate] = [_day(row, text, candidate) for row, text in enumerate(dates)]
        except BadCell as bad:
            faults.append(bad)
    if not readings:
        raise max(faults, key=lambda bad: bad.row)
    if "dmy" in readings and all("." in text for text in dates):
        readings.pop("mdy", None)
    # A two-digit year seldom comes first: consider it only if it brings the dates closer.
    spans = {name: max(days) - min(days) for name, days in readings.items()}
    if any(span <= spans.get("ymd", -1) for name, span in spans.items() if name != "ymd"):
        del readings["ymd"]
    first, *others = readings.values()
    for other in others:
        for row, (one, another) in enumerate(zip(first, other, strict=True)):
            if one != another:
                either, other_way = np.array([one, another], "datetime64[D]")
                fault = f"could be {either} or {other_way}"
                raise AmbiguousDates(row, fault, "Write dates year first, like 2024-01-31")
    return first


def _day(row: int, text: str, order: str) -> int:
    found = re.fullmatch(DATE, text.strip().lower())
    if not found:
        raise BadCell(row, "is not a date and time" if text else "has no date", _REMEDY)
    fields = [field for field in found.groups() if field]
    if fields[0].isalpha():
        order = "mdy"
    elif len(fields[0]) == 4:
        order = "ymd"
    elif fields[1].isalpha() and order == "mdy":
        order = "dmy"
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    for number, name in enumerate(_MONTH_NAMES.split(), 1):
        if name.startswith(month):
            month = str(number)
    if len(year) == 2:
        year = ("19" if year >= "70" else "20") + year
    with suppress(ValueError):
        if len(year) == 4:
            return (date(int(year), int(month), int(day)) - _EPOCH).days
    raise BadCell(row, "is not a date in the order of the other rows", _REMEDY)


def offsets_around(clock_s: Floats, zone: tzinfo) -> tuple[Floats, Floats]:
    """Before and after a clock change. They differ only for a time that it skips or repeats."""

    def ask(clocks_s: Floats, step_s: int, later_s: int, fold: int) -> Floats:
        steps, rows = distinct(pa.array(np.floor(clocks_s / step_s)))
        walls = (datetime.fromtimestamp(step * step_s + later_s, UTC) for step in steps.to_pylist())
        offsets = [zone.utcoffset(wall.replace(tzinfo=None, fold=fold)) for wall in walls]
        return np.array(offsets, "m8[s]").astype(float)[rows]

    # No clock changes twice in a day, so only the days that begin and end apart need a close look.
    before, after = ask(clock_s, DAY_S, 0, 0), ask(clock_s, DAY_S, DAY_S - _ZONE_STEP_S, 1)
    changing = before != after
    for fold, offset_s in enumerate((before, after)):
        offset_s[changing] = ask(clock_s[changing], _ZONE_STEP_S, 0, fold)
    return before, after


def _zone_offsets(clock_s: Floats, zone: tzinfo) -> Floats:
    """NaN for a time that never was, or that came twice and is not placed by the rows' order."""
    before, after = offsets_around(clock_s, zone)
    offset_s = np.where(before < after, np.nan, before)
    repeated = np.flatnonzero(before > after)
    if len(repeated) and np.sign(np.diff(clock_s)).sum() < 0:  # newest first
        repeated = repeated[::-1]
    nights = clock_s[repeated] // DAY_S
    for night in np.unique(nights):
        twice = repeated[nights == night]
        # Rows a little out of order are not the clock going back.
        turns = np.flatnonzero(np.diff(clock_s[twice]) < -_ZONE_STEP_S)
        if len(turns):
            later = twice[turns[0] + 1 :]
            offset_s[later] = after[later] if len(turns) == 1 else np.nan
    return offset_s
