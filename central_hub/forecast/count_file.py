"""Counts from files as agencies publish them: unsorted, with repeats, blanks and gaps."""

from collections.abc import Sequence
from datetime import timedelta, timezone
from pathlib import Path

import numpy as np

from central_hub.counts.files.choices import Choices
from central_hub.counts.files.count_columns import count_column, named_counts, read_flows
from central_hub.counts.files.rows import (
    are_two_series,
    even_grid,
    grid_of_counts,
    interval_starts,
    read_rows,
    second_series,
)
from central_hub.counts.files.vehicle_columns import class_column, read_classes
from central_hub.counts.local_time import HOUR_S, QUARTER_S
from central_hub.counts.outages import last_before_outages
from central_hub.forecast.counts import Counts
from central_hub.forecast.smoothing import held
from roadside.arrays import Flags, Floats, Indices
from roadside.errors import UserError
from roadside.labels import BACKGROUND, NOT_MOTOR, kind_of
from roadside.tables.table import Table

MAX_STEPS = 600_000  # a year of minutes, or 17 years of quarter hours


class _Rows:
    """The chosen rows of all the files, as one list."""

    def __init__(self, paths: Sequence[Path], choices: Choices) -> None:
        self.files = [read_rows(path, choices) for path in paths]
        self.tables = [file.table for file in self.files]
        self.clock_s = np.concatenate([file.clock.clock_s for file in self.files])
        self.offsets_s = np.concatenate([file.clock.offset_s for file in self.files])
        stated = ~np.isnan(self.offsets_s)
        if stated.any() and (not stated.all() or np.ptp(self.offsets_s) > 2 * HOUR_S):
            odd = int((self.offsets_s != self.offsets_s[0]).argmax())
            remedy = "Give each row one time, all in one time zone"
            raise self.error(odd, "its time is on another clock than the first row's", remedy)

    def locate(self, row: int) -> tuple[Table, int]:
        for table in self.tables:
            if row < len(table):
                break
            row -= len(table)
        return table, row

    def error(self, index: int, cause: str, remedy: str) -> UserError:
        table, row = self.locate(index)
        return table.error(row, cause, remedy)


def read_counts(
    paths: Sequence[Path], choices: Choices, bin_minutes: int | None = None
) -> tuple[Counts, str]:
    """The counts, and a few words on what they count. `bin_minutes` is for a vehicle list."""
    rows = _Rows(paths, choices)
    if bin_minutes:
        _refuse_counts(rows, choices)
    grid = None if bin_minutes else grid_of_counts(rows.files[0], rows.clock_s, choices)
    if grid:
        step_s = grid.step_s
        clock_s = np.concatenate([interval_starts(file, grid).clock_s for file in rows.files])
    else:
        step_s = 60 * bin_minutes if bin_minutes else QUARTER_S
        clock_s = rows.clock_s // step_s * step_s
    steps, start_s, offsets_s = _place(rows, clock_s, step_s)
    if grid:
        values, what = _counts_by_step(rows, steps, step_s, choices.columns)
    else:
        values, what = _vehicles_by_step(rows, steps, choices), "one vehicle a row"
    # A forecast starts after the last count, however many blank rows follow it.
    end = int(np.flatnonzero(~np.isnan(values)).max(initial=0)) + 1
    zone = None
    if not np.isnan(offsets_s[0]):
        zone = timezone(timedelta(seconds=offsets_s[end - 1]))
    offsets = np.nan_to_num(offsets_s[:end]).astype(np.int64)
    return Counts(start_s, step_s, values[:end], offsets, zone), what


def _refuse_counts(rows: _Rows, choices: Choices) -> None:
    table, times_s = rows.tables[0], np.unique(rows.clock_s)
    is_even = even_grid(times_s) and 2 * len(times_s) > len(rows.clock_s)
    if choices.columns or (is_even and named_counts(table) and not choices.vehicle_list):
        raise UserError(table.path, "has counts, not single vehicles", "Leave out --bin-minutes")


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
    rows: _Rows, steps: Indices, step_s: int, titles: Sequence[str]
) -> tuple[Floats, str]:
    first = rows.files[0]
    titles = titles or [first.table.titles[count_column(first.table, first.time_columns)]]
    columns = [
        np.sum([read_flows(table, table.column_titled(title)) for title in titles], axis=0)
        for table in rows.tables
    ]
    counts = np.concatenate(columns)
    filled = np.flatnonzero(~np.isnan(counts))
    observed, firsts = np.unique(steps[filled], return_index=True)
    values = np.full(steps.max() + 1, np.nan)
    values[observed] = counts[filled[firsts]]
    clashes = filled[counts[filled] != values[steps[filled]]]
    if are_two_series(len(clashes), len(observed), HOUR_S / step_s):
        earlier = filled[firsts[np.searchsorted(observed, steps[clashes[0]])]]
        raise second_series(rows.locate(int(earlier)), rows.locate(int(clashes[0])))
    return values, f"column {' and '.join(map(repr, titles))}"


def _vehicles_by_step(rows: _Rows, steps: Indices, choices: Choices) -> Floats:
    """A bin in which the counter started or stopped was only partly observed, so it is a gap."""
    is_vehicle = np.concatenate([_is_motor_vehicle(table, choices) for table in rows.tables])
    values = np.bincount(steps, is_vehicle).astype(float)
    times_s, steps = np.sort(rows.clock_s - np.nan_to_num(rows.offsets_s)), np.sort(steps)
    for last in last_before_outages(times_s):
        values[steps[last] : steps[last + 1] + 1] = np.nan
    values[[0, -1]] = np.nan
    return values


def _is_motor_vehicle(table: Table, choices: Choices) -> Flags:
    labels, rows = read_classes(table, class_column(table, choices))
    is_motor = np.array([each != BACKGROUND and kind_of(each) not in NOT_MOTOR for each in labels])
    return np.broadcast_to(is_motor[rows], len(table))
