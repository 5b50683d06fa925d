"""A list of real vehicles, as arrivals for the simulator."""

import math
from datetime import UTC
from pathlib import Path

import numpy as np

from central_hub.counts.files.choices import NO_CHOICES
from central_hub.counts.files.rows import TimedRows, grid_of_counts
from central_hub.counts.files.time_columns import epoch_times, read_clock
from central_hub.counts.files.vehicle_columns import (
    class_column,
    direction_column,
    read_classes,
    read_directions,
    read_speeds_kmh,
    speed_column,
)
from central_hub.counts.traffic import HEADINGS
from passby.simulator.trips import Arrival
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.labels import BACKGROUND, HEAVY, LIGHT, NOT_MOTOR, UNKNOWN, kind_of
from roadside.tables.reading import read_table
from roadside.tables.table import Table

MARGIN_S = 30.0  # enough for a vehicle at 10 km/h to cross half of the default site
_RADAR_COLUMNS = ("time", "", "speed_kmh", "length_m", "direction")
_SIZES = {"small": LIGHT, "medium": LIGHT, "large": HEAVY}
_LONGEST_LIGHT_M = 6.6  # where England's traffic counts divide vans from goods vehicles


def read_arrivals(path: Path | str) -> tuple[Arrival, ...]:
    """The motor vehicles, in order of time. Clock times count from `MARGIN_S` before the first."""
    table = read_table(Path(path), headerless=_RADAR_COLUMNS)
    speeds_kmh = read_speeds_kmh(table, speed_column(table, NO_CHOICES), NO_CHOICES)
    ways = direction_column(table, NO_CHOICES) or table.first_of("lane")
    directions = read_directions(table, ways)
    if directions.notes:
        cause = f"has more than two directions in {table.titles[ways or '']!r}"
        raise UserError(path, cause, "Add a direction column with forward and backward")
    backward = np.equal(directions.headings, HEADINGS.index("backward"))
    columns = np.broadcast_arrays(_offsets_s(table), backward, speeds_kmh)
    arrivals = [
        Arrival(offset_s, "backward" if back else "forward", label, speed if speed > 0 else None)
        for label, offset_s, back, speed in zip(
            _labels(table), *(column.tolist() for column in columns), strict=True
        )
        if label != BACKGROUND and kind_of(label or "") not in NOT_MOTOR
    ]
    if not arrivals:
        raise UserError(path, "lists no motor vehicle", "Give a file with one row for each vehicle")
    return tuple(sorted(arrivals, key=lambda arrival: arrival.offset_s))


def _offsets_s(table: Table) -> Floats:
    if "offset_s" in table:
        offsets_s = table.numbers("offset_s")
        table.refuse("offset_s", offsets_s < 0, "is before the start", "Correct it")
        return offsets_s
    clock, names = read_clock(table, NO_CHOICES)
    if grid_of_counts(TimedRows(table, clock, names), clock.clock_s, NO_CHOICES):
        raise UserError(table.path, "holds counts", "Give a file with one row for each vehicle")
    times_s = epoch_times(table, names, clock, UTC)
    return np.round(times_s - times_s.min() + MARGIN_S, 3)


def _labels(table: Table) -> list[str | None]:
    column = class_column(table, NO_CHOICES) or table.first_of("size")
    if not column and "length_m" in table:
        return [
            None if math.isnan(length_m) else HEAVY if length_m > _LONGEST_LIGHT_M else LIGHT
            for length_m in table.numbers("length_m", blanks=True)
        ]
    names, rows = read_classes(table, column)
    labels = [None if name == UNKNOWN else _SIZES.get(name, name) for name in names]
    return [labels[row] for row in np.broadcast_to(rows, len(table))]
