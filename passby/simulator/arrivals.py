"""A list of real vehicles, as arrivals for the simulator."""

import math
from pathlib import Path

import numpy as np

from central_hub.counts.files.choices import NO_CHOICES
from central_hub.counts.files.vehicle_columns import read_labels, read_speeds_kmh, speed_column
from passby.simulator.trips import Arrival
from roadside.labels import BACKGROUND, HEAVY, LIGHT, UNKNOWN
from roadside.messages.message import Direction
from roadside.tables.reading import read_table
from roadside.tables.table import Table

MARGIN_S = 30.0  # enough for a vehicle at 10 km/h to cross half of the default site
_TIMES = ("offset_s", "time", "timestamp", "datetime", "date_time")
_RADAR_COLUMNS = ("time", "", "speed_kmh", "length_m", "direction")
_SIZES = {"small": LIGHT, "medium": LIGHT, "large": HEAVY}
_LONGEST_LIGHT_M = 6.6  # where England's traffic counts divide vans from goods vehicles


def read_arrivals(path: Path | str) -> tuple[Arrival, ...]:
    """In order of time. Clock times count from `MARGIN_S` before the first vehicle."""
    table = read_table(Path(path), [_TIMES], headerless=_RADAR_COLUMNS)
    if "offset_s" in table:
        offsets_s = table.numbers("offset_s")
        table.refuse("offset_s", offsets_s < 0, "is before the start", "Correct it")
    else:
        times_s = table.times(next(name for name in _TIMES if name in table))
        offsets_s = np.round(times_s - times_s.min() + MARGIN_S, 3)
    speeds = read_speeds_kmh(table, speed_column(table, NO_CHOICES), NO_CHOICES)
    speeds_kmh = np.broadcast_to(speeds, len(table)).tolist()
    rows = zip(offsets_s.tolist(), _directions(table), _labels(table), speeds_kmh, strict=True)
    arrivals = (
        Arrival(offset_s, direction, label, None if math.isnan(speed_kmh) else speed_kmh)
        for offset_s, direction, label, speed_kmh in rows
        if label != BACKGROUND
    )
    return tuple(sorted(arrivals, key=lambda arrival: arrival.offset_s))


def _directions(table: Table) -> list[Direction]:
    if not (column := table.first_of("direction", "lane")):
        return ["forward"] * len(table)
    names = table.labels(column, blanks=True)
    own = sorted(set(names) - {"", UNKNOWN, "forward", "backward"})
    third = np.isin(names, own[2:])
    table.refuse(column, third, "is a third direction", "Write forward or backward")
    backward = {"backward", *own[1:]}
    return ["backward" if name in backward else "forward" for name in names]


def _labels(table: Table) -> list[str | None]:
    if column := table.first_of("label", "class", "vehicle_class", "vehicle_type", "size"):
        names, rows = read_labels(table, column, blanks=True)
        labels = [None if name in ("", UNKNOWN) else _SIZES.get(name, name) for name in names]
        return [labels[row] for row in rows]
    if "length_m" in table:
        return [
            None if math.isnan(length_m) else HEAVY if length_m > _LONGEST_LIGHT_M else LIGHT
            for length_m in table.numbers("length_m", blanks=True)
        ]
    return [None] * len(table)
