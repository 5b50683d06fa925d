"""Which vehicles deserve an alert. No I/O.

Nodes known to be sick are not heard. Any other may be sick and not yet known, so a sign counts
only if it still shows with each node left out in turn.
"""

from collections.abc import Callable, Collection, Iterable

from central_hub.fusion.listeners import listeners_of
from central_hub.trajectories import manoeuvres
from central_hub.trajectories.manoeuvres import CRUISING_KMH, Sign, Trace
from central_hub.trajectories.normal_driving import LEAST_TRACES, Habits
from roadside.messages.alert import Alert
from roadside.messages.hub_status import HubStatus
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

# Chance strings votes of several vehicles into one, but seldom along most of a site.
WITNESS_SHARE = 0.5  # of the sound nodes
LEAST_WITNESSES, ENOUGH_WITNESSES = 3, 8
_MISLEADING = {"clock", "offset", "deaf", "unreliable"}  # other faults only lose votes


def faulty_nodes(status: HubStatus) -> set[str]:
    """A fault that most nodes share is the hub's or the site's, and must not silence alerts."""
    sick = {
        node
        for node, health in status.nodes.items()
        if any(fault.reason in _MISLEADING for fault in health.faults)
    }
    return sick if 2 * len(sick) <= len(status.nodes) else set()


class AlertDetector:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.habits: Habits | None = None

    def learn(self, vehicles: Iterable[Vehicle], sick: Collection[str] = ()) -> None:
        traces = [
            trace
            for vehicle in vehicles
            if not self._is_against_traffic(vehicle) and (trace := self._clear_trace(vehicle, sick))
        ]
        if len(traces) >= LEAST_TRACES:
            self.habits = Habits(traces)

    def alert_for(self, vehicle: Vehicle, sick: Collection[str] = ()) -> Alert | None:
        sign = None if vehicle.withdrawn else self._sign(vehicle, sick)
        if not sign:
            return None
        shared = vehicle.model_dump(include={"id", "time", "label", "speed_kmh"})
        return Alert(**shared, **sign._asdict())

    def _sign(self, vehicle: Vehicle, sick: Collection[str]) -> Sign | None:
        if self._is_against_traffic(vehicle):
            # The passes of a queue can be strung together backwards, but only at a crawl.
            is_queue = vehicle.crowded and (vehicle.speed_kmh or 0) < CRUISING_KMH
            trace = None if is_queue else self._trace(vehicle, sick)
            return manoeuvres.wrong_way(trace) if trace else None
        trace = self._clear_trace(vehicle, sick)
        if trace is None:
            return None
        if not (self.habits and self.habits.slows_down):
            sign = _proven(
                lambda each: manoeuvres.stop(each) or manoeuvres.hard_braking(each), trace
            )
            if sign:
                return sign
        return _proven(self.habits.unusual, trace) if self.habits else None

    def _is_against_traffic(self, vehicle: Vehicle) -> bool:
        return self._site.one_way and vehicle.direction == "backward"

    def _clear_trace(self, vehicle: Vehicle, sick: Collection[str]) -> Trace | None:
        """In a jam all stop. A pass shared with another vehicle may have that one's time."""
        return None if vehicle.crowded else self._trace(vehicle, sick, vehicle.mixed)

    def _trace(
        self, vehicle: Vehicle, sick: Collection[str], unheard: Collection[str] = ()
    ) -> Trace | None:
        """None unless enough sound nodes heard it."""
        sound = {node.id for node in listeners_of(self._site)}.difference(sick)
        needed = min(max(WITNESS_SHARE * len(sound), LEAST_WITNESSES), ENOUGH_WITNESSES, len(sound))
        trace = Trace.of(self._site, vehicle, {*sick, *unheard})
        is_witnessed = len(sound.intersection(vehicle.nodes).difference(unheard)) >= needed
        return trace if is_witnessed and len(trace.nodes) > 1 else None


def _proven(find: Callable[[Trace], Sign | None], trace: Trace) -> Sign | None:
    sign = find(trace)
    return sign if sign and all(map(find, trace.without_each())) else None
