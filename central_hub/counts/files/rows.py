"""The rows of a counter's file with their times, and whether they are vehicles or intervals."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from central_hub.counts.files import own_columns
from central_hub.counts.files.choices import Choices
from central_hub.counts.files.count_columns import is_count_name, may_be_counts, named_counts
from central_hub.counts.files.time_columns import a_row_for_each_hour, read_clock
from central_hub.counts.files.vehicle_columns import class_column, speed_column
from central_hub.counts.local_time import DAY_S
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.tables.reading import read_table
from roadside.tables.table import Table
from roadside.tables.times import ClockReadings

_NEARLY_ALL = 0.8
_SAMPLE_ROWS = 50_000  # enough to see that a long list's times are not at even steps


class Grid(NamedTuple):
    step_s: int
    phase_s: int

    def nearest(self, clock_s: Floats) -> Floats:
        return np.round((clock_s - self.phase_s) / self.step_s) * self.step_s + self.phase_s


@dataclass(frozen=True)
class TimedRows:
    table: Table
    clock: ClockReadings
    time_columns: list[str]


def read_rows(path: Path, choices: Choices) -> TimedRows:
    table = read_table(path, sheet=choices.sheet)
    for title, wanted in choices.where:
        values, rows = table.categories(table.column_titled(title), blanks=True)
        kept = np.array([value.casefold() == wanted.casefold() for value in values])[rows]
        if not kept.any():
            known = ", ".join(map(repr, values[:10]))
            raise UserError(table.path, f"has no row with {title} {wanted!r}", f"Try {known}")
        table = table.taking(np.flatnonzero(kept))
    if not choices.columns:
        table = a_row_for_each_hour(table)
    clock, names = read_clock(table, choices)
    return TimedRows(table, clock, names)


def grid_of_counts(rows: TimedRows, clock_s: Floats, choices: Choices) -> Grid | None:
    """The steps of the rows' intervals, or None if each row is one vehicle."""
    if choices.vehicle_list or own_columns.present(rows.table):
        return None
    table, sample_s = rows.table, np.unique(clock_s[:_SAMPLE_ROWS])
    named = named_counts(table)
    waits_s = np.diff(sample_s).round()
    usual_s = _commonest(waits_s) if len(waits_s) else 0
    # Vehicles are not evenly spaced, though dense traffic fills every second of a logger's clock.
    is_regular = usual_s >= 10 and len(waits_s) > 1 and np.mean(waits_s == usual_s) > _NEARLY_ALL
    is_even = len(waits_s) > 0 and (is_regular or even_grid(sample_s) is not None)
    # A radar may have a `Vehicle` column, but its vehicles do not all pass on the minute.
    has_counts = choices.columns or "count" in named
    has_counts = has_counts or (named and (is_even or not (sample_s % 60).any()))
    if not has_counts:
        if not is_even or not may_be_counts(table, rows.time_columns):
            return None
        # A list whose times are rounded to minutes.
        if usual_s <= 60 and (class_column(table, choices) or speed_column(table, choices)):
            return None
        # Counts by class have several rows for each time.
        if class_column(table, choices) and len(sample_s) == len(clock_s[:_SAMPLE_ROWS]):
            return None
    if grid := even_grid(np.unique(clock_s)):
        return grid
    if not choices.columns and named and all(_is_always_one(table, n) for n in named):
        return None  # a log of single vehicles
    cause = "has counts, but not at even steps of whole minutes that divide a day"
    raise UserError(table.path, cause, "If each row is one vehicle, give --vehicle-list")


def interval_starts(rows: TimedRows, grid: Grid) -> ClockReadings:
    """A time may name its interval's end: hours 01 to 24, or a title such as `Hour ending`."""
    clock_s = grid.nearest(rows.clock.clock_s)
    return replace(rows.clock, clock_s=clock_s - grid.step_s * rows.clock.are_ends)


def even_grid(times_s: Floats) -> Grid | None:
    """If nearly all of these ascending times lie on one. Loggers run a little late."""
    if len(times_s) == 1:
        return None
    step_s = 60 * _commonest(np.round(np.diff(times_s) / 60))
    if not step_s or DAY_S % step_s:
        return None
    phase_s = _commonest(times_s % step_s)
    off_s = abs((times_s - phase_s + step_s / 2) % step_s - step_s / 2)
    return Grid(step_s, phase_s) if np.mean(off_s <= step_s / 10) > _NEARLY_ALL else None


def are_two_series(clashes: int, counts: int, counts_an_hour: float) -> bool:
    """One hour comes twice each autumn, and keeps its first counts. More are no accident."""
    return clashes > counts / 100 + min(counts_an_hour, counts / 10)


def second_series(first: tuple[Table, int], second: tuple[Table, int]) -> UserError:
    """For two rows that give different counts for one time."""
    (table, row), (other, other_row) = first, second
    differing = []
    for name in table.titles.keys() & other.titles.keys():
        texts = table.text(name, blanks=True)
        if texts[row] != other.text(name, blanks=True)[other_row]:
            example = f", such as '{table.titles[name]}={texts[row]}'"
            differing.append((is_count_name(name), len(set(texts)), example))
    remedy = f"Choose one series with --where{min(differing, default=('',))[-1]}"
    return other.error(other_row, "an earlier row gives another count for the same time", remedy)


def _is_always_one(table: Table, name: str) -> bool:
    return table.is_constant(name) and table.share_matching(name, "1") == 1


def _commonest(values: Floats) -> int:
    distinct, uses = np.unique(values, return_counts=True)
    return int(distinct[uses.argmax()])
