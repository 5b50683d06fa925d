"""Traffic assembled from the real Tampere car passes, for one node or a site."""

import csv
from functools import cache

from passby.simulator import SimulatedNode, Simulation, Traffic, row_of_posts
from passby.simulator.recorded import RecordedVoice
from testkit.harness import DATA

# Settings are chosen on one set of recordists, and figures measured on the other.
# The shipped gate and starter model were trained on both.
VALIDATION = ("araatikainen", "audiosophie", "publictransport", "jinhangao")
TEST = ("ihaevevaa", "jumpparallaa", "wowaka")
EVERYONE = VALIDATION + TEST


@cache
def tampere_voice(recordists: tuple[str, ...] = EVERYONE) -> RecordedVoice:
    folder = DATA / "tampere"
    with (folder / "clips.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["group"] in recordists]
    return RecordedVoice(("car", folder / row["path"]) for row in rows if row["label"] == "car")


def node_scene(
    seed: int, recordists: tuple[str, ...] = EVERYONE, minutes: float = 10, flow: float = 400
) -> Simulation:
    """One node, n1, beside the lane. Passes are at least 3 s apart."""
    traffic = Traffic(flow, headway_s=3.0)
    return Simulation(
        minutes * 60, seed, traffic, (SimulatedNode("n1", 0.0),), tampere_voice(recordists)
    )


def site_scene(
    seed: int,
    traffic: Traffic,
    recordists: tuple[str, ...] = EVERYONE,
    minutes: float = 10,
    posts: tuple[SimulatedNode, ...] = row_of_posts(),
) -> Simulation:
    return Simulation(minutes * 60, seed, traffic, posts, tampere_voice(recordists))
