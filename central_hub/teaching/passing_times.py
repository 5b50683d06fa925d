"""When the vehicles of a tally passed each node, for it to learn counting from. No I/O."""

from collections.abc import Mapping, Sequence

from central_hub.teaching.matching import Matching
from roadside.messages.teaching import MAX_LABELS
from roadside.messages.vehicle import Vehicle
from roadside.site import Node, Site

ONE_PLACE_M = 10.0  # within this, a tap that matches no vehicle is close to its time at every node

Runs = list[list[float]]  # for each unbroken spell of tallying, the times in order


def passing_times(matchings: Sequence[Matching], site: Site) -> dict[str, Runs]:
    """Past the limit of a lesson, the oldest are left out."""
    directions = {tap.direction for matching in matchings for tap in matching.taps}
    if len(directions) == 1 and None not in directions and not site.one_way:
        return {}  # this would teach a node to ignore the other lane
    if not (nodes := site.listeners):
        return {}
    places_m = [node.position_m for node in nodes]
    middle_m = (min(places_m) + max(places_m)) / 2
    runs: dict[str, Runs] = {node.id: [] for node in nodes}
    tallied: set[str] = set()  # two people may have tapped the same vehicle
    room = MAX_LABELS
    for matching in sorted(matchings, key=lambda each: -each.taps[0].time_s):
        paired = {pair.tap: matching.vehicles[pair.vehicle] for pair in matching.pairs()}
        taps = range(len(matching.taps))[::-1][:room] if matching.links else ()
        vehicles = [paired[tap] for tap in taps if tap in paired and paired[tap].id not in tallied]
        unmatched_s = [
            matching.taps[tap].time_s - matching.lag_s
            for tap in taps
            if tap not in paired and max(places_m) - min(places_m) <= ONE_PLACE_M
        ]
        tallied.update(vehicle.id for vehicle in vehicles)
        room -= len(taps)
        for node in nodes if vehicles else ():
            times_s = [_time_at(node, vehicle, middle_m) for vehicle in vehicles]
            known_s = [time_s for time_s in times_s if time_s is not None] + unmatched_s
            runs[node.id].append(sorted(round(time_s, 1) for time_s in known_s))
    return runs


def most_timed(runs: Mapping[str, Runs]) -> int:
    """The taps that the best placed node can learn counting from."""
    return max((sum(map(len, own)) for own in runs.values()), default=0)


def _time_at(node: Node, vehicle: Vehicle, middle_m: float) -> float | None:
    time_s = vehicle.time.timestamp()
    if node.id in vehicle.nodes and vehicle.passed_s:
        return time_s + vehicle.passed_s[vehicle.nodes.index(node.id)]
    if vehicle.speed_kmh and vehicle.direction:
        heading = 1 if vehicle.direction == "forward" else -1
        return time_s + heading * (node.position_m - middle_m) * 3.6 / vehicle.speed_kmh
    return time_s if abs(node.position_m - middle_m) <= ONE_PLACE_M / 2 else None
