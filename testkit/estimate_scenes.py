"""Quarter hours of traffic for the estimate of hidden vehicles, from quiet to dense."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Literal

from passby.simulator import SimulatedNode, SimulatedPair, Simulation, Traffic, row_of_posts
from testkit.real_arrivals import Split
from testkit.scenes import TEST, VALIDATION, arrival_scene, tampere_voice

Kind = Literal["microphone", "pair", "site"]

# Vehicles an hour, and whether they go both ways.
_FLOWS = (150, True), (450, True), (900, True), (1400, True), (300, False), (700, False)
_SPEEDS_KMH = (20, 35), (35, 70), (70, 100)
# The simulator's own drivers never follow within 2 s, so in one lane nothing hides.
_SPACED = Traffic(200), Traffic(500), Traffic(1200), Traffic(450, 450)


def estimate_scenes(kind: Kind, split: Split) -> Iterator[tuple[str, Simulation]]:
    for name, scene in _scenes(kind, split):
        posts = row_of_posts() if kind == "site" else scene.posts
        pair = SimulatedPair(0.3) if kind == "pair" else None
        yield f"{kind} {split} {name}", replace(scene, posts=posts, pair=pair)


def _scenes(kind: Kind, split: Split) -> Iterator[tuple[str, Simulation]]:
    """Sites cost the most to hear, so they take every other scene. A pair has no real voices."""
    seed = 800 if split == "test" else 600
    recorded = (False, True) if kind == "microphone" else (False,)
    for at, ((flow, two_way), speeds, is_real) in enumerate(product(_FLOWS, _SPEEDS_KMH, recorded)):
        if kind != "site" or at % 2 != (split == "test"):
            scene = arrival_scene(
                seed + at,
                split=split,
                flow=flow,
                two_way=two_way,
                minutes=15,
                speeds_kmh=speeds,
                recorded=is_real or (kind == "site" and at % 3 == 1),
            )
            yield f"{flow} {'two' if two_way else 'one'}-way {speeds[0]} {is_real}", scene
    for at, (traffic, is_real) in enumerate(product(_SPACED, recorded)):
        scene = Simulation(900, seed + at, traffic, (SimulatedNode("n1", 0.0),))
        if is_real:
            scene = replace(scene, voice=tampere_voice(TEST if split == "test" else VALIDATION))
        yield f"spaced {traffic.flow} {is_real}", scene


def slow_pair_scenes() -> Iterator[Simulation]:
    """A pair misses vehicles that crawl, and takes some slow trucks for two."""
    pair = SimulatedPair(0.3)
    for at, (flow, speeds) in enumerate(product((200, 450, 700), ((10, 20), (15, 28)))):
        scene = arrival_scene(900 + at, split="test", flow=flow, minutes=15, speeds_kmh=speeds)
        yield replace(scene, pair=pair)
    for flow in 200, 400:
        traffic = Traffic(flow, speeds_kmh=(20, 35))
        yield Simulation(900, 900, traffic, (SimulatedNode("n1", 0.0),), pair=pair)
