"""Vehicles in memory, as traffic for a report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from central_hub.counts.classing import Classing
from central_hub.counts.coverage import Intervals
from central_hub.counts.outages import with_inferred_coverage
from central_hub.counts.traffic import ObservedTraffic
from roadside.errors import UserError

if TYPE_CHECKING:
    from roadside.messages.vehicle import Vehicle
    from roadside.messages.vote import Vote

_V = TypeVar("_V")


class ReplayedVehicles(list[_V]):
    """A list that also knows when the road was observed, and what gave the classes."""

    def __init__(self, vehicles: Iterable[_V], observed: Intervals, classing: Classing) -> None:
        super().__init__(vehicles)
        self.observed, self.classing = observed, classing


def traffic_of(vehicles: "Sequence[Vehicle | Vote]") -> ObservedTraffic:
    rows = []
    for fields in map(vars, vehicles):
        motion = fields.get("direction"), fields.get("speed_kmh"), fields.get("crowded", False)
        rows.append((fields["time"].timestamp(), fields["label"], *motion))
    if isinstance(vehicles, ReplayedVehicles):
        return replace(ObservedTraffic.of(rows, vehicles.observed), classing=vehicles.classing)
    if not rows:
        raise UserError("vehicles", "is an empty list", "Give at least one")
    traffic = replace(ObservedTraffic.of(rows, ()), classing=Classing("a passby model"))
    return with_inferred_coverage(traffic, traffic.vehicles["time_s"])
