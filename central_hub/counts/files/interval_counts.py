"""A file with a row for each interval, as agencies publish it: unsorted, with repeats and gaps."""

from dataclasses import replace
from datetime import tzinfo

import numpy as np

from central_hub.counts.coverage import merge_intervals
from central_hub.counts.files.choices import Choices
from central_hub.counts.files.count_columns import read_flows
from central_hub.counts.files.rows import (
    Grid,
    TimedRows,
    are_two_series,
    interval_starts,
    second_series,
)
from central_hub.counts.files.series import Series, find_series
from central_hub.counts.files.time_columns import check_years
from central_hub.counts.files.vehicle_columns import (
    class_column,
    direction_column,
    read_classes,
    read_directions,
    two_directions,
)
from central_hub.counts.local_time import DAY_S, HOUR_S, bin_edges, offsets_s
from central_hub.counts.traffic import HEADINGS, VEHICLE, ObservedTraffic
from roadside.arrays import Floats, Indices
from roadside.errors import UserError
from roadside.labels import UNKNOWN
from roadside.tables.table import Table
from roadside.tables.times import ClockReadings, offsets_around

_LANE_TITLES = ("lane", "lane_number", "lane_no", "lane_id", "spur", "fahrstreifen")
_MOST_IN_INTERVAL = 10_000_000  # no road carries so many in a day


def read_interval_counts(
    rows: TimedRows, grid: Grid, zone: tzinfo, choices: Choices
) -> tuple[ObservedTraffic, set[str | None]]:
    """The traffic, and the columns that it was read from."""
    table, step_s = rows.table, grid.step_s
    series = find_series(table, rows.time_columns, choices)
    ways = None if series[0].direction else direction_column(table, choices)
    classes = None if series[0].label else class_column(table, choices)
    lanes = table.first_of(*_LANE_TITLES)
    counts = np.column_stack([_read_counts(table, each.column) for each in series])
    starts_s, later_s, notes = _starts_s(interval_starts(rows, grid), grid, zone)
    check_years(table, rows.time_columns, starts_s)

    streams = _combinations(table, [ways, lanes])
    keys = _combinations(table, [ways, lanes, classes])
    filled = np.flatnonzero(~np.isnan(counts).all(axis=1) & ~np.isnan(starts_s))
    if not len(filled):
        raise UserError(table.path, "has no counts", "Check the file, or give --column")
    kept = _without_repeats(table, filled, keys, starts_s, later_s, counts, step_s)
    # An interval that lacks a direction or a lane would look like light traffic.
    times_s, intervals = np.unique(starts_s[kept], return_inverse=True)
    present = np.zeros((len(times_s), streams.max() + 1), bool)
    is_whole = ~np.isnan(counts[kept]).any(axis=1) | bool(series[0].label)
    present[intervals[is_whole], streams[kept][is_whole]] = True
    usual = 2 * present.sum(axis=0) >= present.sum(axis=0).max()  # not a misspelt name
    complete = present[:, usual].sum(axis=1) == usual.sum()
    if lacking := int((~complete).sum()):
        notes.append(f"Intervals that lack a direction or a lane are gaps: {lacking:,}.")
    kept = kept[complete[intervals]]

    lengths_s = _lengths_s(starts_s[kept], step_s, zone)
    if "coverage" in table and "start" in table:  # as `report --csv` writes it
        lengths_s = lengths_s * table.numbers("coverage", blanks=True)[kept].clip(0, 1)
    observed = merge_intervals(np.c_[starts_s[kept], starts_s[kept] + np.nan_to_num(lengths_s)])
    traffic = _as_rows(table, series, ways, classes, kept, starts_s, counts)
    titles = ", ".join(repr(table.titles[each.column]) for each in series[:8])
    read = f"The file has counts for every {step_s // 60} minutes, read from {titles}."
    if rows.clock.are_ends:
        read += " Each row's time is the end of its interval."
    traffic = replace(traffic, observed=observed, step_s=step_s).noting(read, *notes)
    return traffic, {ways, classes, lanes, "coverage", *(each.column for each in series)}


def _read_counts(table: Table, column: str) -> Floats:
    counts = read_flows(table, column)
    table.refuse(column, counts > _MOST_IN_INTERVAL, "is too large for a count", "Correct it")
    return counts


def _starts_s(clock: ClockReadings, grid: Grid, zone: tzinfo) -> tuple[Floats, Floats, list[str]]:
    """Each row's start, and its second start if the clock repeats it. NaN if the clock skips it."""
    step_s, notes = grid.step_s, []
    before_s, after_s = offsets_around(clock.clock_s, zone)
    stated = ~np.isnan(clock.offset_s)
    before_s[stated] = after_s[stated] = clock.offset_s[stated]
    starts_s, later_s = clock.clock_s - before_s, clock.clock_s - after_s
    if step_s <= HOUR_S:
        starts_s[before_s < after_s] = np.nan
        if skipped := int(np.isnan(starts_s).sum()):
            notes.append(f"Rows in the hour that a clock change skips were left out: {skipped}.")
    # Bins follow the clock of the report's zone, so the intervals must too.
    moments_s, rows = np.unique(clock.clock_s - before_s, return_inverse=True)
    lead_s = (moments_s + offsets_s(moments_s.astype(np.int64), zone))[rows] % step_s
    is_last_minute = grid.phase_s >= step_s - 60  # 00:14 is the quarter hour from 00:00
    shift_s = np.where((2 * lead_s <= step_s) | is_last_minute, -lead_s, step_s - lead_s)
    if not is_last_minute and (most_s := np.median(abs(shift_s))) > 60:
        notes.append(f"The intervals were moved by {most_s / 60:.0f} minutes to fit the clock.")
    return starts_s + shift_s, later_s + shift_s, notes


def _lengths_s(starts_s: Floats, step_s: int, zone: tzinfo) -> Floats:
    """A day may have 23 or 25 hours."""
    if step_s <= HOUR_S or not len(starts_s):
        return np.full(len(starts_s), step_s)
    edges_s = bin_edges(starts_s.min(), starts_s.max() + 2 * DAY_S, step_s, zone)
    return edges_s[np.searchsorted(edges_s, starts_s, "right")] - starts_s


def _combinations(table: Table, columns: list[str | None]) -> Indices:
    """A number for each row, which is the same where these columns are."""
    codes = np.zeros(len(table), np.int64)
    for column in filter(None, columns):
        values, rows = table.categories(column, blanks=True)
        codes = codes * len(values) + rows
    return np.unique(codes, return_inverse=True)[1]


def _without_repeats(
    table: Table,
    filled: Indices,
    keys: Indices,
    starts_s: Floats,
    later_s: Floats,
    counts: Floats,
    step_s: int,
) -> Indices:
    """The first row for each time and key. In a repeated hour, another count moves to `later_s`."""

    def firsts_and_clashes() -> tuple[Indices, Indices, Indices]:
        slots = starts_s[filled].astype(np.int64) * (keys.max() + 1) + keys[filled]
        _, firsts, groups = np.unique(slots, return_index=True, return_inverse=True)
        own_firsts = filled[firsts][groups]
        differs = (np.nan_to_num(counts[filled]) != np.nan_to_num(counts[own_firsts])).any(axis=1)
        return filled[firsts], filled[differs], own_firsts[differs]

    _, clashes, _ = firsts_and_clashes()
    starts_s[clashes] = later_s[clashes]
    firsts, clashes, earlier = firsts_and_clashes()
    if are_two_series(len(clashes), len(firsts), (keys.max() + 1) * HOUR_S / step_s):
        raise second_series((table, int(earlier[0])), (table, int(clashes[0])))
    return firsts


def _as_rows(
    table: Table,
    series: list[Series],
    ways: str | None,
    classes: str | None,
    kept: Indices,
    starts_s: Floats,
    counts: Floats,
) -> ObservedTraffic:
    """A row for each interval, direction and class that had vehicles."""
    names, headings, notes = read_directions(table, ways)
    labels, codes = read_classes(table, classes)
    cells = np.zeros(counts.shape, VEHICLE)
    cells["time_s"], cells["speed_kmh"] = starts_s[:, None], np.nan
    cells["heading"], cells["label"] = np.reshape(headings, (-1, 1)), np.reshape(codes, (-1, 1))
    if series[0].direction:
        given = [each.direction or UNKNOWN for each in series]
        names = two_directions([name for name in given if name != UNKNOWN])
        cells["heading"] = [(*names, HEADINGS[-1]).index(name) for name in given]
    if series[0].label:
        labels = list(dict.fromkeys(each.label or UNKNOWN for each in series))
        cells["label"] = [labels.index(each.label or UNKNOWN) for each in series]
    kept = kept[np.argsort(starts_s[kept], kind="stable")]
    amounts = np.nan_to_num(counts[kept]).round().astype(np.int64)
    return ObservedTraffic(
        labels,
        cells[kept][amounts > 0],
        merge_intervals(),
        counts=amounts[amounts > 0],
        direction_names=names,
        notes=notes,
    )
