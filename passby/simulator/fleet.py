"""The typical vehicle of each class. Each simulated vehicle deviates from it."""

from dataclasses import dataclass

import numpy as np

from roadside.errors import UserError
from roadside.labels import kind_of

# Spectra are densities in dB at these frequencies, 6 m away and at 50 km/h, over that of a car's
# tyres near 1 kHz. The shapes for car and bus follow the median Tampere pass; the two trucks
# are extrapolated from the bus, with more tyres and an unshielded engine.
OCTAVES_HZ = (16, 32, 63, 125, 250, 500, 1000, 2000, 2800)


@dataclass(frozen=True)
class VehicleType:
    length_m: float
    axles: tuple[tuple[float, float], ...]  # metres ahead of the middle, and tonnes
    wheel_hop_hz: float  # the axles' resonance, which is what shakes the ground most
    engine_m: float  # ahead of the middle
    firing_hz: tuple[float, float]  # the range when cruising
    tyres_db: tuple[float, ...]
    engine_db: tuple[float, ...]


FLEET = {
    "car": VehicleType(
        length_m=4.4,
        axles=((1.3, 0.9), (-1.3, 0.7)),
        wheel_hop_hz=14.0,
        engine_m=1.2,
        firing_hz=(50, 85),
        tyres_db=(-26, -6, 1, 2, 4, -1, 1, -8, -14),
        engine_db=(-24, 0, 7, 3, 0, -8, -12, -16, -21),
    ),
    "bus": VehicleType(
        length_m=12.0,
        axles=((3.3, 5.0), (-2.7, 9.0)),
        wheel_hop_hz=10.0,
        engine_m=-5.0,
        firing_hz=(50, 75),
        tyres_db=(-20, -2, 4, 5, 7, 2, 0, -10, -16),
        engine_db=(-12, 13, 18, 14, 11, 3, -4, -9, -14),
    ),
    "truck": VehicleType(
        length_m=8.5,
        axles=((2.8, 4.0), (-1.9, 7.0)),
        wheel_hop_hz=12.0,
        engine_m=2.8,
        firing_hz=(60, 95),
        tyres_db=(-19, -1, 5, 6, 7, 4, 2, -7, -13),
        engine_db=(-13, 9, 16, 16, 12, 7, 4, -1, -6),
    ),
    "container_truck": VehicleType(
        length_m=16.5,
        axles=((6.8, 6.5), (3.1, 9.0), (-3.4, 6.0), (-4.7, 6.0), (-6.0, 6.0)),
        wheel_hop_hz=11.0,
        engine_m=6.8,
        firing_hz=(50, 75),
        tyres_db=(-15, 3, 9, 10, 12, 10, 5, -5, -11),
        engine_db=(-9, 15, 21, 17, 13, 8, 3, -3, -8),
    ),
}

# A road to a port, so that half an hour holds enough of each class to train on.
USUAL_MIX = (("car", 0.5), ("bus", 0.15), ("truck", 0.2), ("container_truck", 0.15))


def draw_label(
    mix: tuple[tuple[str, float], ...], listed: str | None, random: np.random.Generator
) -> str:
    """A class of the mix: the listed one, or else one as light or heavy as that, or else any."""
    weights = dict(mix)
    if listed in weights:
        return listed
    if listed is not None:
        if not (kind := kind_of(listed)):
            remedy = f"Write light, heavy, {', '.join(weights)} or nothing"
            raise UserError("arrivals", f"there is no sound for the class {listed!r}", remedy)
        alike = {name: weight for name, weight in mix if kind_of(name) == kind}
        weights = alike or weights
    shares = np.divide(list(weights.values()), sum(weights.values()))
    return list(weights)[random.choice(len(weights), p=shares)]
