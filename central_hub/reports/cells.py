"""A report's tables. A cell keeps its number, so the terminal, page and workbook show the same."""

import math
from datetime import date, datetime
from typing import Literal, NamedTuple

Form = Literal["whole", "scaled", "tenths", "factor", "share", "clock", "duration"]
UNIT_NAMES = {"kmh": "km/h", "mph": "mph"}


class Figure(NamedTuple):
    value: float  # seconds, for a clock or a duration
    form: Form


Cell = Figure | datetime | date | str | None


class Listing(NamedTuple):
    title: str
    header: list[Cell]
    rows: list[list[Cell]]
    first_total: int | None = None  # the row from which it holds sums
    footnote: str = ""


def figure(value: float | None, form: Form = "whole") -> Figure | None:
    return None if value is None else Figure(value, form)


def heading_of(cell: Cell) -> str:
    """Above a narrow column, a date has no year."""
    if isinstance(cell, date):
        return f"{cell:%a} {cell.day}\N{NO-BREAK SPACE}{cell:%b}"
    return text_of(cell) or ""


def text_of(cell: Cell) -> str | None:
    if isinstance(cell, datetime):
        return f"{cell:%a %F %H:%M:%S %Z}" if cell.second else f"{cell:%a %F %H:%M %Z}"
    if isinstance(cell, date):
        return f"{cell:%a %F}"
    if not isinstance(cell, Figure):
        return cell
    value, form = cell
    if form in ("whole", "scaled"):  # a half goes up, as in a spreadsheet
        return f"{math.floor(value + 0.5):,}{'*' * (form == 'scaled')}"
    if form == "share":
        # Only all is 100%, and only none is 0%.
        return f"{value:.0%}" if value in (0, 1) else f"{min(max(value, 0.001), 0.999) + 1e-9:.1%}"
    if form in ("clock", "duration"):
        minutes, seconds = divmod(round(value), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * (form == "duration")
    return f"{value:.3f}" if form == "factor" else f"{value:.1f}"
