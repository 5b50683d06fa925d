"""Tells a vehicle's peak from any other sound's, ahead of every model. See models/gate.md."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

from edge_node.hearing.events import Samples
from edge_node.hearing.shape import shape_of
from edge_node.hearing.spectra import band_power
from edge_node.model_file import open_session
from roadside.shipped import shipped

Gate: TypeAlias = Callable[[Samples], bool]

# The least probability of a vehicle. On held-out clips, this lets through five other sounds in 100.
ALONE = 0.35
# The hub drops a sound that does not travel, so there a false vote costs less than a lost one.
# Held-out real motorcycles then get through nine times in ten, rather than seven.
AMONG_OTHERS = 0.1
FEWEST_TO_SHOW_TRAVEL = 4
# Power for each hertz, low band over high: about 1 in real background, and 15 to 10,000 in passes.
LEAST_RUMBLE = 4.0
_GROUND_BANDS_HZ = ((8, 100), (150, 450))


def shakes_the_ground(tremor: Samples) -> bool:
    """False for a white burst: a digitiser's last bit flickering, or an electrical spike."""
    rumble, hiss = (
        band_power(tremor, band).sum() / (band[1] - band[0]) for band in _GROUND_BANDS_HZ
    )
    return bool(rumble > LEAST_RUMBLE * hiss)


def gate_of(graph: bytes, least: float) -> Gate:
    session = open_session(graph)
    return lambda sound: session.run(None, {"shape": shape_of(sound)[None]})[0].item() >= least


@cache
def shipped_gate(node_count: int = 1) -> Gate:
    """The gate for a node at a site of so many."""
    least = AMONG_OTHERS if node_count >= FEWEST_TO_SHOW_TRAVEL else ALONE
    return gate_of((shipped("models") / "gate.onnx").read_bytes(), least)
