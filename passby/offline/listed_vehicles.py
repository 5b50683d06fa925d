"""Vehicles in memory, as traffic for a report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from numpy.typing import ArrayLike

from central_hub.counts.classing import Classing
from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.outages import with_inferred_coverage
from central_hub.counts.resolution import ONE_BOARD, Resolution
from central_hub.counts.traffic import ObservedTraffic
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
        queues: ArrayLike = (),
        gap_s: float | None = None,
    ) -> None:
        super().__init__(vehicles)
        self.observed, self.classing, self.queues = observed, classing, merge_intervals(queues)
        self.gap_s = gap_s  # that the layout resolves


def traffic_of(vehicles: "Sequence[Vehicle | Vote]") -> ObservedTraffic:
    listed = vehicles if isinstance(vehicles, ReplayedVehicles) else ReplayedVehicles(vehicles)
    rows = []
    for fields in map(vars, vehicles):
        motion = fields.get("direction"), fields.get("speed_kmh"), fields.get("crowded", False)
        rows.append((fields["time"].timestamp(), fields["label"], *motion))
    traffic = replace(ObservedTraffic.of(rows, ()), classing=listed.classing)
    are_votes = not listed.gap_s and all("node" in vars(one) for one in vehicles)
    traffic = replace(traffic, resolutions=[ONE_BOARD if are_votes else Resolution(listed.gap_s)])
    if listed.observed is not None:
        traffic = replace(traffic, observed=listed.observed)
    elif rows:
        traffic = with_inferred_coverage(traffic, traffic.vehicles["time_s"])
    elif not len(listed.queues):
        raise UserError("vehicles", "is an empty list", "Give at least one")
    return traffic.with_queues(listed.queues)
