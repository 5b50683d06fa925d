"""A file with a row for each vehicle."""

from datetime import tzinfo
from pathlib import Path

import numpy as np

from central_hub.counts.bin_table import FASTEST_KMH
from central_hub.counts.count_columns import named_counts
from central_hub.counts.outages import observed_between_outages
from central_hub.counts.traffic import VEHICLE, ObservedTraffic
from central_hub.counts.vehicle_columns import read_headings, read_labels
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.labels import BACKGROUND, UNKNOWN
from roadside.tables.reading import read_table
from roadside.tables.table import Table

_YEAR_2200_S = 7_258_118_400
_KM_PER_MILE = 1.609344
_TIME_NAMES = ("time", "timestamp", "datetime", "date_time")
_LABEL_NAMES = ("label", "class", "vehicle_class", "vehicle_type")


def read_vehicles(path: Path, zone: tzinfo) -> ObservedTraffic:
    """`zone` is for times that state no offset. Only the `time` column must be there."""
    table = read_table(path, [_TIME_NAMES])
    time_name = next(name for name in _TIME_NAMES if name in table)
    times_s = table.times(time_name, zone)
    wrong = (times_s < 0) | (times_s > _YEAR_2200_S)
    table.refuse(time_name, wrong, "is not from 1970 to 2199", "Correct it")
    for name in named_counts(table):
        # A radar may number its vehicles, but they do not all pass on the minute.
        if name == "count" or not (times_s % 60).any():
            cause = f"has a count column, {table.titles[name]!r}"
            raise UserError(path, cause, "Give a file with one row for each vehicle")
    vehicles = np.zeros(len(table), VEHICLE)
    vehicles["time_s"] = times_s
    vehicles["speed_kmh"] = _speeds_kmh(table)
    vehicles["heading"] = read_headings(table)
    labels, vehicles["label"] = _labels(table)
    if (np.diff(times_s) < 0).any():
        vehicles = vehicles.take(np.argsort(times_s))
    observed = observed_between_outages(np.ascontiguousarray(vehicles["time_s"]))
    if BACKGROUND in labels:
        vehicles = vehicles[vehicles["label"] != labels.index(BACKGROUND)]
    return ObservedTraffic(labels, vehicles, observed)


def _speeds_kmh(table: Table) -> Floats | float:
    if not (name := table.first_of("speed_kmh", "speed_kph", "speed_mph")):
        if others := [title for name, title in table.titles.items() if "speed" in name]:
            remedy = "Call it speed_kmh or speed_mph, whichever it holds"
            raise UserError(table.path, f"does not give the unit of {others[0]!r}", remedy)
        return np.nan
    speeds_kmh = table.numbers(name, blanks=True)
    if name == "speed_mph":
        speeds_kmh *= _KM_PER_MILE
    wrong = (speeds_kmh < 0) | (speeds_kmh > FASTEST_KMH)
    table.refuse(name, wrong, f"is not from 0 to {FASTEST_KMH:g} km/h", "Correct or delete it")
    return speeds_kmh


def _labels(table: Table) -> tuple[list[str], np.ndarray | int]:
    if not (column := table.first_of(*_LABEL_NAMES)):
        return [UNKNOWN], 0
    names, rows = read_labels(table, column, blanks=True)
    labels, codes = np.unique([name or UNKNOWN for name in names], return_inverse=True)
    return labels.tolist(), codes.astype(np.uint16)[rows]
