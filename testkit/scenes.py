"""Traffic assembled from the real Tampere car passes, or on real arrivals, for a node or a site."""

import csv
from dataclasses import replace
from functools import cache

from passby.simulator import SimulatedNode, Simulation, Traffic, row_of_posts
from passby.simulator.physical import PhysicalVoice
from passby.simulator.recorded import RecordedVoice
from testkit.harness import DATA
from testkit.real_arrivals import Source, Split, real_arrivals

# Settings are chosen on one set of recordists, and figures measured on the other.
# The shipped detector and starter model were trained on both.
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


def arrival_scene(
    seed: int,
    source: Source = "grilstad",
    split: Split = "test",
    *,
    flow: float = 450,
    two_way: bool = True,
    minutes: float = 10,
    speeds_kmh: tuple[float, float] | None = None,
    posts: tuple[SimulatedNode, ...] = (SimulatedNode("n1", 0.0),),
    recorded: bool = False,
) -> Simulation:
    """Real times, lanes and sizes. `flow` is of both directions together.

    With no `speeds_kmh`, Moers keeps its real speeds (about 26 km/h), and Grilstad has 35 to 70.
    `recorded` voices every vehicle with a Tampere car of the same split.
    """
    arrivals = real_arrivals(seed, source, split, flow, minutes * 60, two_way=two_way)
    traffic = Traffic(arrivals=arrivals)
    if speeds_kmh:
        without_speeds = tuple(replace(arrival, speed_kmh=None) for arrival in arrivals)
        traffic = Traffic(speeds_kmh=speeds_kmh, arrivals=without_speeds)
    recordists = TEST if split == "test" else VALIDATION
    voice = tampere_voice(recordists) if recorded else PhysicalVoice()
    return Simulation(minutes * 60, seed, traffic, posts, voice)
