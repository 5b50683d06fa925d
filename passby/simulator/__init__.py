"""Seeded road traffic, and what each node of a site would record of it."""

from passby.simulator.arrivals import read_arrivals
from passby.simulator.pair import SimulatedPair
from passby.simulator.road import SimulatedNode, row_of_posts
from passby.simulator.simulation import Simulation
from passby.simulator.traffic import Traffic
from passby.simulator.trips import Arrival, Trip

__all__ = [
    "Arrival",
    "SimulatedNode",
    "SimulatedPair",
    "Simulation",
    "Traffic",
    "Trip",
    "read_arrivals",
    "row_of_posts",
]
