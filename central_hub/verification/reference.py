"""What a count is compared with: a tally, or a tube's or radar's vehicles or interval counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path
from typing import Self

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.files import vehicle_columns as columns
from central_hub.counts.files.choices import Choices
from central_hub.counts.files.reading import read_traffic_file
from central_hub.counts.outages import observed_between_outages
from central_hub.counts.tally import Tap
from central_hub.counts.traffic import VEHICLE, ObservedTraffic
from central_hub.teaching.tally_file import read_reviewed
from roadside.errors import UserError
from roadside.labels import BACKGROUND
from roadside.tables.reading import read_table
from roadside.tables.table import Table

SAME_VISIT_S = 12 * 3600  # nobody tallies for longer


@dataclass(frozen=True)
class ReferenceCount:
    name: str
    traffic: ObservedTraffic  # on its own clock. A list's `observed` is not used
    reviewed: Intervals | None = None  # by `passby review`, whose clock is the recording's
    by_offset: bool = False  # timed in seconds from a start that it does not give

    @classmethod
    def of_taps(cls, taps: Sequence[Tap]) -> Self:
        return cls("the hub's tallies", ObservedTraffic.of([(*t, None, False) for t in taps], ()))

    @property
    def is_tally(self) -> bool:
        """Whether a person made it. A counter runs for longer, or measures speeds."""
        vehicles = self.traffic.vehicles
        is_short = self.by_offset or np.ptp(vehicles["time_s"]) < SAME_VISIT_S
        return bool(is_short and not self.traffic.step_s and np.isnan(vehicles["speed_kmh"]).all())


def read_reference(
    path: Path, zone: tzinfo, choices: Choices, start_s: float | None
) -> ReferenceCount:
    """A column `offset_s` is used if `start_s` is given. People and bicycles are left out."""
    table = read_table(path, sheet=choices.sheet)
    if "offset_s" in table and not choices.time_columns and start_s is not None:
        traffic = _by_offset(table, choices, start_s)
        reference = ReferenceCount(
            path.name, traffic, read_reviewed(table, start_s), by_offset=True
        )
    elif "offset_s" in table and not choices.time_columns and "time" not in table:
        raise UserError(path, "has no column time", "Give --start, the time when offset_s was 0")
    else:
        reference = ReferenceCount(path.name, _by_minute(read_traffic_file(path, zone, choices)))
    traffic = reference.traffic.motor_vehicles()
    if not len(traffic.vehicles):
        raise UserError(path, "lists no vehicle", "Give a row for each")
    return replace(reference, traffic=traffic)


def _by_offset(table: Table, choices: Choices, start_s: float) -> ObservedTraffic:
    vehicles = np.zeros(len(table), VEHICLE)
    vehicles["time_s"] = start_s + table.numbers("offset_s")
    table.refuse("offset_s", abs(vehicles["time_s"]) > 1e10, "is centuries away", "Correct it")
    directions = columns.read_directions(table, columns.direction_column(table, choices))
    vehicles["heading"] = directions.headings
    speeds = columns.speed_column(table, choices)
    vehicles["speed_kmh"] = columns.read_speeds_kmh(table, speeds, choices)
    labels, vehicles["label"] = columns.read_classes(table, columns.class_column(table, choices))
    vehicles = np.sort(vehicles[np.array(labels)[vehicles["label"]] != BACKGROUND], order="time_s")
    traffic = ObservedTraffic(labels, vehicles, merge_intervals(), direction_names=directions.names)
    return traffic.noting(*directions.notes)


def _by_minute(traffic: ObservedTraffic) -> ObservedTraffic:
    """A list whose times have no seconds cannot be paired, but it does count each minute."""
    times_s = traffic.vehicles["time_s"]
    if traffic.step_s or not len(times_s) or (times_s % 60).any():
        return traffic
    observed = observed_between_outages(times_s).clip(times_s[0], times_s[-1] + 60)
    counts = np.ones(len(times_s), np.int64)
    note = "The reference's times have no seconds, so it is read as a count for each minute."
    return replace(traffic, observed=observed, counts=counts, step_s=60).noting(note)
