"""Which vehicles need an alert. No I/O.

Nodes known to be faulty are ignored. Any other may have a fault not yet found, so a manoeuvre
counts only if it still shows with each node left out in turn.
"""

from collections.abc import Callable, Collection, Iterable

from central_hub.trajectories import manoeuvres
from central_hub.trajectories.manoeuvres import CRUISING_KMH, Manoeuvre, Trace
from central_hub.trajectories.normal_driving import LEAST_TRACES, NormalDriving
from roadside.messages.alert import Alert
from roadside.messages.hub_status import HubStatus
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

# Votes of several vehicles can form one track by chance, but seldom along most of a site.
DETECTING_SHARE = 0.5  # of the healthy nodes
LEAST_NODES, ENOUGH_NODES = 3, 8
_MISLEADING = {"clock", "offset", "deaf", "unreliable"}  # other faults only lose votes


def faulty_nodes(status: HubStatus) -> set[str]:
    """A fault that most nodes share is the hub's or the site's, and must not stop alerts."""
    faulty = {
        node
        for node, health in status.nodes.items()
        if any(fault.reason in _MISLEADING for fault in health.faults)
    }
    return faulty if 2 * len(faulty) <= len(status.nodes) else set()


class AlertDetector:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.normal: NormalDriving | None = None

    def learn(self, vehicles: Iterable[Vehicle], faulty: Collection[str] = ()) -> None:
        traces = [
            trace
            for vehicle in vehicles
            if not self._is_against_traffic(vehicle)
            and (trace := self._clear_trace(vehicle, faulty))
        ]
        if len(traces) >= LEAST_TRACES:
            self.normal = NormalDriving(traces)

    def alert_for(self, vehicle: Vehicle, faulty: Collection[str] = ()) -> Alert | None:
        found = None if vehicle.withdrawn else self._manoeuvre(vehicle, faulty)
        if not found:
            return None
        shared = vehicle.model_dump(include={"id", "time", "label", "speed_kmh"})
        return Alert(**shared, **found._asdict())

    def _manoeuvre(self, vehicle: Vehicle, faulty: Collection[str]) -> Manoeuvre | None:
        if self._is_against_traffic(vehicle):
            # The passes of a queue can be joined into a backward track, but only a very slow one.
            is_queue = vehicle.crowded and (vehicle.speed_kmh or 0) < CRUISING_KMH
            trace = None if is_queue else self._trace(vehicle, faulty)
            return manoeuvres.wrong_way(trace) if trace else None
        trace = self._clear_trace(vehicle, faulty)
        if trace is None:
            return None
        may_slow = self.normal and self.normal.slows_down
        if not may_slow and (found := _confirmed(manoeuvres.stop_or_braking, trace)):
            return found
        return _confirmed(self.normal.unusual, trace) if self.normal else None

    def _is_against_traffic(self, vehicle: Vehicle) -> bool:
        return self._site.one_way and vehicle.direction == "backward"

    def _clear_trace(self, vehicle: Vehicle, faulty: Collection[str]) -> Trace | None:
        """In a jam all stop. A pass shared with another vehicle may have that one's time."""
        return None if vehicle.crowded else self._trace(vehicle, faulty, vehicle.mixed)

    def _trace(
        self, vehicle: Vehicle, faulty: Collection[str], unheard: Collection[str] = ()
    ) -> Trace | None:
        """None unless enough healthy nodes heard it."""
        healthy = {node.id for node in self._site.listeners}.difference(faulty)
        needed = min(max(DETECTING_SHARE * len(healthy), LEAST_NODES), ENOUGH_NODES, len(healthy))
        trace = Trace.of(self._site, vehicle, {*faulty, *unheard})
        is_enough = len(healthy.intersection(vehicle.nodes).difference(unheard)) >= needed
        return trace if is_enough and len(trace.nodes) > 1 else None


def _confirmed(find: Callable[[Trace], Manoeuvre | None], trace: Trace) -> Manoeuvre | None:
    found = find(trace)
    return found if found and all(map(find, trace.without_each())) else None


def revised(former: Alert | None, alert: Alert | None) -> Alert | None:
    """The message that turns the former alert into this one, if they differ."""
    if former is None:
        return alert
    alert = alert or former.model_copy(update={"withdrawn": True})
    if alert.model_copy(update={"revision": former.revision}) == former:
        return None
    return alert.model_copy(update={"revision": former.revision + 1})
