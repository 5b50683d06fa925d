"""The labels that passby gives a meaning to. A model may have any others."""

import re
from functools import lru_cache

UNKNOWN = "unknown"  # a vehicle of uncertain class
BACKGROUND = "background"  # no vehicle, so no vote
LIGHT = "light"
HEAVY = "heavy"

ROLL_UP = {
    "car": LIGHT,
    "motorcycle": LIGHT,
    LIGHT: LIGHT,
    "bus": HEAVY,
    "truck": HEAVY,
    "container_truck": HEAVY,
    HEAVY: HEAVY,
}

PERSON = "person"
BICYCLE = "bicycle"
NOT_MOTOR = (PERSON, BICYCLE)

# What tallies, cameras and other counters call them. Heavy is a bus, or goods over 3.5 tonnes.
_USUAL_NAMES = {
    LIGHT: "light light_vehicle lv ldv car passenger_car taxi suv van minivan pickup pickup_truck"
    " pick_up ute light_truck lgv lcv light_goods light_goods_vehicle motorcycle motor_cycle"
    " motorbike mc mcl moped pkw lieferwagen transporter krad motorrad auto vl voiture moto coche",
    HEAVY: "heavy heavy_vehicle hv hdv hgv hcv heavy_goods heavy_goods_vehicle ogv ogv1 ogv2 ogv_1"
    " ogv_2 truck container_truck heavy_truck medium_truck single_unit_truck articulated_truck"
    " semi semi_truck semi_trailer tractor_trailer lorry lorrie artic articulated rigid bus buse"
    " coach coache psv lkw lastzug sattelzug pl poids_lourd camion camión vrachtwagen",
    PERSON: "person people pedestrian ped walker fussgänger piéton",
    BICYCLE: "bicycle bike cycle cyclist pedal_cycle pcl e_bike ebike fahrrad rad vélo fiets",
}
_KINDS = {name: kind for kind, names in _USUAL_NAMES.items() for name in names.split()}


@lru_cache(256)
def kind_of(label: str) -> str | None:
    """`LIGHT`, `HEAVY`, `PERSON` or `BICYCLE`, if the label is a usual name for one."""
    name = "_".join(re.findall(r"[^\W_]+", label.casefold()))
    return _KINDS.get(name) or _KINDS.get(name.removesuffix("s"))
