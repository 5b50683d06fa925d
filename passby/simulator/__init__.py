"""Seeded road traffic, and what each node of a site would record of it."""

from passby.simulator.road import SimulatedNode, row_of_posts
from passby.simulator.simulation import Simulation
from passby.simulator.traffic import Traffic
from passby.simulator.trips import Trip

__all__ = ["SimulatedNode", "Simulation", "Traffic", "Trip", "row_of_posts"]
