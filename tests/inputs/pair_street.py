"""A short two-way street, heard by a pair."""

from functools import cache

from passby.simulator import Arrival, SimulatedNode, SimulatedPair, Simulation, Traffic
from testkit.live_node import sound_of

LANES_M = (6.0, 9.5)
ARRIVALS = (
    Arrival(5, "forward", "car", 50),
    Arrival(12, "backward", "car", 40),
    Arrival(20, "forward", "car", 70),
    Arrival(20.3, "backward", "car", 45),  # they pass together
    Arrival(28, "backward", "container_truck", 60),
    Arrival(35, "forward", "car", 35),
)


def street(pair=SimulatedPair(0.3)):  # noqa: B008
    return Simulation(40, 3, Traffic(arrivals=ARRIVALS), (SimulatedNode("n1", 0.0),), pair=pair)


@cache
def pair_sound(spacing_m=0.3, **settings):
    """The two microphones, then the geophone."""
    sound = sound_of(street(SimulatedPair(spacing_m, **settings)))
    sound.flags.writeable = False
    return sound
