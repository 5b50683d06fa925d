"""A file with a row for each vehicle."""

from datetime import tzinfo

import numpy as np

from central_hub.counts.files import own_columns
from central_hub.counts.files.choices import Choices
from central_hub.counts.files.rows import TimedRows
from central_hub.counts.files.time_columns import epoch_times
from central_hub.counts.files.vehicle_columns import (
    class_column,
    direction_column,
    read_classes,
    read_directions,
    read_speeds_kmh,
    speed_column,
)
from central_hub.counts.outages import with_inferred_coverage
from central_hub.counts.traffic import VEHICLE, ObservedTraffic
from roadside.labels import BACKGROUND


def read_vehicle_list(
    rows: TimedRows, zone: tzinfo, choices: Choices
) -> tuple[ObservedTraffic, set[str | None]]:
    """The traffic, and the columns that it was read from."""
    table = rows.table
    classes, ways = class_column(table, choices), direction_column(table, choices)
    speeds = speed_column(table, choices)
    times_s = epoch_times(table, rows.time_columns, rows.clock, zone)
    directions = read_directions(table, ways)
    vehicles = np.zeros(len(table), VEHICLE)
    vehicles["time_s"] = times_s
    vehicles["speed_kmh"] = read_speeds_kmh(table, speeds, choices)
    vehicles["heading"] = directions.headings
    vehicles["crowded"] = own_columns.read_crowded(table)
    labels, vehicles["label"] = read_classes(table, classes)
    if (np.diff(times_s) < 0).any():
        vehicles = vehicles.take(np.argsort(times_s))
    times_s = np.ascontiguousarray(vehicles["time_s"])
    if BACKGROUND in labels:
        vehicles = vehicles[vehicles["label"] != labels.index(BACKGROUND)]
    traffic = ObservedTraffic(labels, vehicles, np.empty((0, 2)), direction_names=directions.names)
    traffic = own_columns.read_record(table, traffic).noting(*directions.notes)
    if not own_columns.states_observed(traffic):
        traffic = with_inferred_coverage(traffic, times_s)
    return traffic, {classes, ways, speeds, *own_columns.present(table)}
