"""Where the table is in a file: its separator, its header and its first row."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat, takewhile
from statistics import median_low

from roadside.tables.spelling import name_of

# The comma comes last because it also stands inside numbers.
_SEPARATORS = "\t;|,"
_NUMBERS_BETWEEN_SPACES = re.compile(r"[-+\d.e]+(?: +[-+\d.e]+){3,}")
_NO_SEPARATOR = "\x1f"
_VALUE = re.compile(
    r"[-+]?\.?\d[\d\s.,:/+\-TZe]*|.*\d:\d\d(:\d\d)?\s*(?i:[ap]m|utc)?|\d+\W\w{3}\W\d+"
)
_UNIT = re.compile(r"(?i)|-|[(\[].*[)\]]|km/h|kmh|kph|mph|veh(/\w+)?|[hy]+[-/:].*|dd[-/.].*|[ms%]")
_HOUR_TITLE = re.compile(r"(?i)(?:h|hr|hour)?[ _]?(\d\d?)")
_HOURS_OF_A_DAY = ([*range(24)], [*range(1, 25)], [12, *range(1, 12)] * 2)

# For each column that must be there, the names it may have.
Wanted = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    separator: str
    titles: list[str]  # all empty if the file has no header
    lines_above: int  # lines before the first row of data


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    lines_above: int
    last_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @cached_property
    def holds_values(self) -> bool:
        return any(map(_VALUE.fullmatch, self.cells)) and not self.cells[hours_among(self.cells)]


def hours_among(titles: Sequence[str]) -> slice:
    """The 24 titles that number the hours of a day, such as 0:00, H01 or 12-1 AM; or none."""
    numbers = [int(found[1]) if (found := _HOUR_TITLE.match(title)) else -1 for title in titles]
    for first in range(len(titles) - 23):
        if numbers[first : first + 24] in _HOURS_OF_A_DAY and 25 not in numbers:
            return slice(first, first + 24)
    return slice(0)


def layout_by_names(head: Sequence[str], wanted: Wanted) -> Layout | None:
    """The header is the first row that names every wanted column."""
    found = []
    for separator in _separators(head):
        for row in _rows(head, separator):
            names = set(map(name_of, row.cells))
            if all(names.intersection(choices) for choices in wanted):
                found.append(_below(row, separator, head))
                break
    best = max(found, key=lambda layout: len(layout.titles), default=None)
    if best and len(best.titles) == 1:
        return Layout(_NO_SEPARATOR, best.titles, best.lines_above)
    return best


def layout_by_shape(head: Sequence[str]) -> Layout:
    """The header, if any, is the fullest row of words above the numbers and dates."""
    separator = max(_separators(head), key=lambda separator: _is_split(_rows(head, separator)))
    rows = _rows(head, separator)
    if not _is_split(rows):
        separator, rows = _NO_SEPARATOR, _rows(head, _NO_SEPARATOR)
    data = [row for row in rows if row.holds_values]
    if not data:
        header = max(rows, key=lambda row: row.filled)
        return Layout(separator, header.cells, header.last_line)
    usual = median_low(row.filled for row in data)

    def header_score(index: int) -> tuple[int, int]:
        below = takewhile(lambda row: row.holds_values, rows[index + 1 : index + 6])
        return rows[index].filled, len(list(below))

    def may_be_header(row: _Row) -> bool:
        is_footnote = row.last_line > data[-1].last_line and row.filled <= usual
        return not row.holds_values and 2 * row.filled > usual and not is_footnote

    worded = [index for index, row in enumerate(rows) if may_be_header(row)]
    if worded:
        return _below(rows[max(worded, key=header_score)], separator, head)
    first = next(row for row in data if 2 * row.filled > usual)
    return Layout(separator, [""] * max(len(row.cells) for row in data), first.lines_above)


def _below(header: _Row, separator: str, head: Sequence[str]) -> Layout:
    """A row of units may stand between the header and the data. A speed takes its unit."""
    rows = _rows(head[header.last_line :], separator)
    has_units = len(rows) > 1 and rows[1].holds_values and all(map(_UNIT.fullmatch, rows[0].cells))
    if not has_units:
        return Layout(separator, header.cells, header.last_line)
    titles = [
        f"{title} {unit}" if name_of(title) == "speed" else title
        for title, unit in zip(header.cells, chain(rows[0].cells, repeat("")), strict=False)
    ]
    return Layout(separator, titles, header.last_line + rows[0].last_line)


def is_like_a_row(line: str, separator: str) -> bool:
    """Whether a line inside a quoted cell is rather a row of the table."""
    cells = line.split(separator)
    return len(cells) > 1 and any(_VALUE.fullmatch(cell.strip(' "\r')) for cell in cells)


def _separators(head: Sequence[str]) -> str:
    """Spaces separate only a table of nothing but numbers, as trackers write."""
    last = [line for line in head if line.strip()][-1]
    return " " if _NUMBERS_BETWEEN_SPACES.fullmatch(last.strip()) else _SEPARATORS


def _is_split(rows: Sequence[_Row]) -> bool:
    last = rows[-20:]
    return 2 * sum(len(row.cells) > 1 for row in last) > len(last)


def _rows(head: Sequence[str], separator: str) -> list[_Row]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows, lines_above = [], 0
    for cells in reader:
        row = _Row([cell.strip() for cell in cells], lines_above, reader.line_num)
        lines_above = reader.line_num
        if row.filled:
            rows.append(row)
    return rows
