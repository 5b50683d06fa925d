"""Counts from files as agencies publish them: unsorted, with repeats, blanks and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone
from pathlib import Path

import numpy as np

from central_hub.counts.count_columns import count_column, may_be_counts, named_counts, read_flows
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S
from central_hub.counts.outages import last_before_outages
from central_hub.forecast.counts import Counts
from central_hub.forecast.smoothing import held
from central_hub.forecast.time_columns import a_row_for_each_hour, read_clock
from roadside.arrays import Flags, Floats, Indices
from roadside.errors import UserError
from roadside.labels import BACKGROUND
from roadside.tables.reading import read_table
from roadside.tables.table import Table

MAX_STEPS = 600_000  # a year of minutes, or 17 years of quarter hours
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Choices:
    """What the user decides when a file is ambiguous."""

    column: str | None = None
    date_order: str | None = None
    where: Sequence[tuple[str, str]] = ()  # keep only rows with this value in this column
    bin_minutes: int | None = None  # each row is one vehicle


class _Rows:
    """The chosen rows of all the files, as one list."""

    def __init__(self, paths: Sequence[Path], choices: Choices) -> None:
        self.tables = [read_table(path) for path in paths]
        if not choices.column:
            self.tables = list(map(a_row_for_each_hour, self.tables))
        self.kept = np.flatnonzero(np.concatenate([_chosen(t, choices) for t in self.tables]))
        found = [read_clock(table, choices.date_order) for table in self.tables]
        readings, self.time_columns = [each for each, _ in found], found[0][1]
        self.clock_s = np.concatenate([each.clock_s for each in readings])[self.kept]
        self.offsets_s = np.concatenate([each.offset_s for each in readings])[self.kept]
        stated = ~np.isnan(self.offsets_s)
        if stated.any() and (not stated.all() or np.ptp(self.offsets_s) > 2 * HOUR_S):
            odd = int((self.offsets_s != self.offsets_s[0]).argmax())
            remedy = "Give each row one time, all in one time zone"
            raise self.error(odd, "its time is on another clock than the first row's", remedy)

    def locate(self, index: int) -> tuple[Table, int]:
        row = int(self.kept[index])
        for table in self.tables:
            if row < len(table):
                break
            row -= len(table)
        return table, row

    def error(self, index: int, cause: str, remedy: str) -> UserError:
        table, row = self.locate(index)
        return table.error(row, cause, remedy)


def read_counts(paths: Sequence[Path], choices: Choices) -> tuple[Counts, str]:
    """The counts, and a few words on what they count."""
    rows = _Rows(paths, choices)
    grid = _grid_of_counts(rows, choices)
    if grid:
        step_s, phase_s = grid
        clock_s = np.round((rows.clock_s - phase_s) / step_s) * step_s + phase_s
    else:
        step_s = 60 * choices.bin_minutes if choices.bin_minutes else QUARTER_S
        clock_s = rows.clock_s // step_s * step_s
    steps, start_s, offsets_s = _place(rows, clock_s, step_s)
    if grid:
        values, what = _counts_by_step(rows, steps, step_s, choices.column)
    else:
        values, what = _vehicles_by_step(rows, steps), "one vehicle a row"
    # A forecast starts after the last count, however many blank rows follow it.
    end = int(np.flatnonzero(~np.isnan(values)).max(initial=0)) + 1
    zone = None
    if not np.isnan(offsets_s[0]):
        zone = timezone(timedelta(seconds=offsets_s[end - 1]))
    offsets = np.nan_to_num(offsets_s[:end]).astype(np.int64)
    return Counts(start_s, step_s, values[:end], offsets, zone), what


def _chosen(table: Table, choices: Choices) -> Flags:
    kept = np.ones(len(table), bool)
    for title, wanted in choices.where:
        values, rows = table.categories(table.column_titled(title), blanks=True)
        kept &= np.array([value.casefold() == wanted.casefold() for value in values])[rows]
        if not kept.any():
            known = ", ".join(map(repr, values[:10]))
            raise UserError(table.path, f"has no row with {title} {wanted!r}", f"Try {known}")
    return kept


def _grid_of_counts(rows: _Rows, choices: Choices) -> tuple[int, int] | None:
    """None if each row is one vehicle."""
    table, times_s = rows.tables[0], np.unique(rows.clock_s)
    grid = _even_grid(times_s)
    has_counts = choices.column or named_counts(table)
    if choices.bin_minutes:
        if choices.column or (grid and has_counts and 2 * len(times_s) > len(rows.clock_s)):
            remedy = "Leave out --bin-minutes"
            raise UserError(table.path, "has counts, not single vehicles", remedy)
        return None
    if grid:
        return grid
    waits_s = np.diff(times_s).round()
    usual_s = _commonest(waits_s)
    # Vehicles are not evenly spaced, though dense traffic fills every second of a logger's clock.
    is_regular = usual_s >= 10 and np.mean(waits_s == usual_s) > _NEARLY_ALL
    if has_counts or (is_regular and may_be_counts(table, rows.time_columns)):
        cause = "has counts, but not at even steps of whole minutes that divide a day"
        raise UserError(table.path, cause, "If each row is one vehicle, give --bin-minutes alone")
    return None


def _even_grid(times_s: Floats) -> tuple[int, int] | None:
    """The step and its phase, if nearly all times lie on one. Loggers run a little late."""
    if len(times_s) == 1:
        return DAY_S, int(times_s[0] % DAY_S)
    step_s = 60 * _commonest(np.round(np.diff(times_s) / 60))
    if not step_s or DAY_S % step_s:
        return None
    phase_s = _commonest(times_s % step_s)
    off_s = abs((times_s - phase_s + step_s / 2) % step_s - step_s / 2)
    return (step_s, phase_s) if np.mean(off_s <= step_s / 10) > _NEARLY_ALL else None


def _commonest(values: Floats) -> int:
    distinct, uses = np.unique(values, return_counts=True)
    return int(distinct[uses.argmax()])


def _place(rows: _Rows, clock_s: Floats, step_s: int) -> tuple[Indices, int, Floats]:
    """Each row's step, the time of the first, and each step's offset (NaN if none is stated)."""
    offsets_s = rows.offsets_s
    if (np.nan_to_num(offsets_s - offsets_s[0]) % step_s).any():
        offsets_s = offsets_s * np.nan  # long steps are even on the clock only
    times_s = clock_s - np.nan_to_num(offsets_s)
    steps = ((times_s - times_s.min()) // step_s).astype(np.int64)
    if steps.max() >= MAX_STEPS:
        farthest = int(abs(steps - np.median(steps)).argmax())
        cause = f"its date stretches the counts over more than {MAX_STEPS:,} steps"
        raise rows.error(farthest, cause, "Correct the date, or shorten the file")
    by_step = np.full(steps.max() + 1, np.nan)
    by_step[steps] = offsets_s
    return steps, int(times_s.min()), held(by_step)


def _counts_by_step(
    rows: _Rows, steps: Indices, step_s: int, title: str | None
) -> tuple[Floats, str]:
    title = title or rows.tables[0].titles[count_column(rows.tables[0], rows.time_columns)]
    columns = [read_flows(table, table.column_titled(title)) for table in rows.tables]
    counts = np.concatenate(columns)[rows.kept]
    filled = np.flatnonzero(~np.isnan(counts))
    observed, firsts = np.unique(steps[filled], return_index=True)
    values = np.full(steps.max() + 1, np.nan)
    values[observed] = counts[filled[firsts]]
    # The hour that comes twice each autumn keeps its first counts. More repeats are two series.
    clashes = filled[counts[filled] != values[steps[filled]]]
    if len(clashes) > len(observed) / 100 + min(HOUR_S / step_s, len(observed) / 10):
        first = filled[firsts[np.searchsorted(observed, steps[clashes[0]])]]
        raise rows.error(
            clashes[0],
            "an earlier row gives another count for the same time",
            f"Choose one series with --where{_telling_apart(rows, first, clashes[0])}",
        )
    return values, f"column {title!r}"


def _telling_apart(rows: _Rows, first: int, second: int) -> str:
    (table, row), (other, other_row) = rows.locate(first), rows.locate(second)
    differing = []
    for name in table.titles.keys() & other.titles.keys():
        texts = table.text(name, blanks=True)
        if texts[row] != other.text(name, blanks=True)[other_row]:
            differing.append((len(set(texts)), f", such as '{table.titles[name]}={texts[row]}'"))
    return min(differing, default=(0, ""))[1]


def _vehicles_by_step(rows: _Rows, steps: Indices) -> Floats:
    """A bin in which the counter started or stopped was only partly observed, so it is a gap."""
    is_vehicle = np.concatenate([_is_vehicle(table) for table in rows.tables])[rows.kept]
    values = np.bincount(steps, is_vehicle).astype(float)
    times_s, steps = np.sort(rows.clock_s - np.nan_to_num(rows.offsets_s)), np.sort(steps)
    for last in last_before_outages(times_s):
        values[steps[last] : steps[last + 1] + 1] = np.nan
    values[[0, -1]] = np.nan
    return values


def _is_vehicle(table: Table) -> Flags:
    if "label" not in table:
        return np.ones(len(table), bool)
    labels, rows = table.categories("label", blanks=True)
    return (np.array(labels) != BACKGROUND)[rows]
