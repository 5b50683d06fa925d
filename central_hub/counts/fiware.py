"""A bin as FIWARE entities."""

from collections import Counter

from central_hub.counts.bin_table import WHOLE
from roadside.messages.bin import Bin, Flow
from roadside.messages.fiware import Point, TrafficFlowObserved, VehicleType
from roadside.messages.message import Direction
from roadside.site import Site

_TYPES: dict[str, VehicleType] = {
    "car": "car",
    "bus": "bus",
    "truck": "lorry",
    "container_truck": "lorry",
    "motorcycle": "motorcycle",
}
_DIRECTIONS: tuple[Direction, ...] = ("forward", "backward")


def observations(site: Site, bin_: Bin, former: Bin | None) -> list[TrafficFlowObserved]:
    """The whole road, each direction and each type. What only `former` had becomes 0."""
    dated = [each for each in (bin_, former) if each and each.clock_set]
    revisions = [each for each in dated if (each.count, each.congested) != (None, None)]
    if not (revisions and bin_.clock_set):  # FIWARE has no field for a doubtful date
        return []
    types: Counter[VehicleType] = Counter()
    for label in _TYPES.keys() & {label for each in revisions for label in each.classes}:
        types[_TYPES[label]] += bin_.classes.get(label, 0)
    entities = [_entity(site, bin_, bin_)]
    if any(way in each.directions for each in revisions for way in _DIRECTIONS):
        for way in _DIRECTIONS:
            entities.append(_entity(site, bin_, bin_.directions.get(way, Flow(count=0)), way))
    for kind, count in sorted(types.items()):
        entities.append(_entity(site, bin_, Flow(count=count), kind=kind))
    return entities


def _entity(
    site: Site, bin_: Bin, flow: Flow, way: Direction | None = None, kind: VehicleType | None = None
) -> TrafficFlowObserved:
    place = site.coordinates
    return TrafficFlowObserved(
        id=":".join(filter(None, ["urn:ngsi-ld:TrafficFlowObserved", site.id, way, kind])),
        date_observed=f"{bin_.start:%FT%TZ}/{bin_.end:%FT%TZ}",
        date_observed_from=bin_.start,
        date_observed_to=bin_.end,
        location=Point(coordinates=(place.longitude, place.latitude)) if place else None,
        lane_direction=way,
        vehicle_type=kind,
        # FIWARE has no field for coverage, so a partial count would look like low traffic.
        intensity=flow.count if bin_.coverage >= WHOLE else None,
        average_vehicle_speed=flow.mean_speed_kmh,
        average_headway_time=flow.mean_headway_s,
        congested=bin_.congested,
    )
