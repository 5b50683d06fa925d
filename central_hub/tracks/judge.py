"""Which vehicles deserve an alert. No I/O.

Nodes known to be sick are not heard. Any other may be sick and not yet known, so a sign counts
only if it still shows with each node left out in turn.
"""

from collections.abc import Callable, Collection, Iterable

from central_hub.tracks.habits import LEAST_TRACES, Habits
from central_hub.tracks.manoeuvres import Sign, Trace, hard_braking, stop, wrong_way
from roadside.messages.alert import Alert
from roadside.messages.hub_status import HubStatus
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

# Chance strings votes of several vehicles into one, but seldom along most of a site.
WITNESS_SHARE = 0.6  # of the sound nodes
ENOUGH_WITNESSES = 8
_MISLEADING = {"clock", "offset", "deaf", "unreliable"}  # other faults only lose votes


def sick_nodes(status: HubStatus) -> set[str]:
    """A fault that most nodes share is the hub's or the site's, and must not silence alerts."""
    sick = {
        node
        for node, health in status.nodes.items()
        if any(fault.reason in _MISLEADING for fault in health.faults)
    }
    return sick if 2 * len(sick) <= len(status.nodes) else set()


class Judge:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.habits: Habits | None = None

    def learn(self, vehicles: Iterable[Vehicle], sick: Collection[str] = ()) -> None:
        traces = [
            trace
            for vehicle in vehicles
            if not (vehicle.crowded or self._is_against_traffic(vehicle))
            and (trace := self._trace(vehicle, sick))
        ]
        if len(traces) >= LEAST_TRACES:
            self.habits = Habits(traces)

    def alert_for(self, vehicle: Vehicle, sick: Collection[str] = ()) -> Alert | None:
        trace = None if vehicle.withdrawn else self._trace(vehicle, sick)
        sign = trace and self._sign(vehicle, trace)
        if not sign:
            return None
        shared = vehicle.model_dump(include={"id", "time", "label", "speed_kmh"})
        return Alert(**shared, **sign._asdict())

    def _sign(self, vehicle: Vehicle, trace: Trace) -> Sign | None:
        if self._is_against_traffic(vehicle):
            return wrong_way(trace)
        if vehicle.crowded:  # in a jam all stop, and their passes cannot be told apart
            return None
        if not (self.habits and self.habits.slows_down):
            sign = _proven(lambda each: stop(each) or hard_braking(each), trace)
            if sign:
                return sign
        return _proven(self.habits.unusual, trace) if self.habits else None

    def _is_against_traffic(self, vehicle: Vehicle) -> bool:
        return self._site.one_way and vehicle.direction == "backward"

    def _trace(self, vehicle: Vehicle, sick: Collection[str]) -> Trace | None:
        """None unless enough sound nodes heard it."""
        sound = {node.id for node in self._site.nodes}.difference(sick)
        needed = min(WITNESS_SHARE * len(sound), ENOUGH_WITNESSES)
        trace = Trace.of(self._site, vehicle, sick)
        is_witnessed = len(sound.intersection(vehicle.nodes)) >= needed
        return trace if is_witnessed and len(trace.nodes) > 1 else None


def _proven(find: Callable[[Trace], Sign | None], trace: Trace) -> Sign | None:
    sign = find(trace)
    return sign if sign and all(map(find, trace.without_each())) else None
