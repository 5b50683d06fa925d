"""Vehicles in memory, as traffic for a report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from central_hub.counts.classing import Classing
from central_hub.counts.coverage import Intervals
from central_hub.counts.interruptions import Uncounted
from central_hub.counts.outages import with_inferred_coverage
from central_hub.counts.resolution import ONE_BOARD, Resolution, Resolutions
from central_hub.counts.traffic import ObservedTraffic
from roadside.arrays import QueueSpell
from roadside.errors import UserError

if TYPE_CHECKING:
    from roadside.messages.vehicle import Vehicle
    from roadside.messages.vote import Vote

_V = TypeVar("_V")
_ANY_MODEL = Classing("a passby model")


class ReplayedVehicles(list[_V]):
    """A list that also knows when the road was observed, and what gave the classes.

    With no `observed`, that is inferred from the vehicles.
    """

    def __init__(
        self,
        vehicles: Iterable[_V],
        observed: Intervals | None = None,
        classing: Classing = _ANY_MODEL,
        spells: Sequence[QueueSpell] = (),
        resolutions: Resolutions = (),
    ) -> None:
        super().__init__(vehicles)
        self.observed, self.classing, self.spells = observed, classing, spells
        self.resolutions = resolutions


def traffic_of(vehicles: "Sequence[Vehicle | Vote]") -> ObservedTraffic:
    listed = vehicles if isinstance(vehicles, ReplayedVehicles) else ReplayedVehicles(vehicles)
    rows = []
    for fields in map(vars, vehicles):
        motion = fields.get("direction"), fields.get("speed_kmh"), fields.get("crowded", False)
        rows.append((fields["time"].timestamp(), fields["label"], *motion))
    traffic = replace(ObservedTraffic.of(rows, ()), classing=listed.classing)
    unstated = ONE_BOARD if all("node" in vars(one) for one in vehicles) else Resolution(None)
    traffic = replace(traffic, resolutions=listed.resolutions or [unstated])
    if listed.observed is not None:
        traffic = replace(traffic, observed=listed.observed)
    elif rows:
        traffic = with_inferred_coverage(traffic, traffic.vehicles["time_s"])
    elif not listed.spells:
        raise UserError("vehicles", "is an empty list", "Give at least one")
    return traffic.as_counted(Uncounted.of(listed.spells))
