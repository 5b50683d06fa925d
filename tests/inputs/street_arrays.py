"""A short simulated street, as whole arrays at 20 kHz."""

from functools import cache

import numpy as np
import soxr

from passby.simulator import SimulatedNode, Simulation, Traffic

RATE_HZ = 20_000


@cache
def street():
    """Each channel's samples, and the time of each pass."""
    simulation = Simulation(60, 3, Traffic(400, headway_s=6), (SimulatedNode("n1", 0.0),))
    samples = {
        block.channel: soxr.resample(block.samples, block.rate_hz, RATE_HZ)
        for block in simulation.blocks("n1", 60)
    }
    times_s = np.array([trip.offset_s for trip in simulation.truth])
    assert len(times_s) >= 4
    return samples, times_s


def hiss(seconds, level=1e-3, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE_HZ)).astype("f")
