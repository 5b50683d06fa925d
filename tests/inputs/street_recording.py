"""A short simulated recording at one node, for tests of capture."""

from functools import cache

import soundfile

from passby.simulator import SimulatedNode, Simulation, Traffic
from testkit.live_node import RATE_HZ, sound_of

STREET = Simulation(60, 1, Traffic(400, headway_s=5.0), (SimulatedNode("n1", 0.0),))


@cache
def street_sound():
    return sound_of(STREET)


def write_street(path):
    soundfile.write(path, street_sound(), RATE_HZ)
    return path
