"""Counting with eight nodes

Eight nodes 15 m apart on alternating sides, 35 to 70 km/h, with the starter model. Each row is 20
minutes on seeds that no setting was chosen on; the real clips are from recordists that none was
chosen on either. In the first ten minutes followers keep 2 s behind at every node. In the second
they keep their own speed, so they are 2 s apart only mid-site. A match is within 1 s and in the
right direction.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import Literal

from central_hub.fusion import fuse
from passby.simulator import Simulation, Traffic, row_of_posts
from roadside.messages.vote import Vote
from testkit.harness import Figure
from testkit.heard_votes import heard_votes
from testkit.scenes import TEST, site_scene
from testkit.scoring import Score, score
from testkit.vote_faults import with_clock_offset, with_random_voters

_Data = Literal["simulated", "assembled"]
_Run = tuple[Simulation, list[Vote]]

# The traffic, the deaf nodes, the target, and what a Hough vote over level peaks got.
_ROWS = {
    "500 an hour, one way": (Traffic(500), (), 0.98, 0.974),
    "The same, three nodes deaf": (Traffic(500), ("n2", "n5", "n6"), 0.97, 0.954),
    "450 an hour each way": (Traffic(450, 450), (), 0.90, 0.774),
    "1,200 an hour, one way": (Traffic(1200), (), 0.90, 0.795),
}
_FAULTS: dict[str, Callable[[list[Vote]], list[Vote]]] = {
    "two nodes voting at random": lambda votes: with_random_voters(votes, ("n3", "n8"), 0),
    "one clock 0.5 s off": lambda votes: with_clock_offset(votes, "n4", 0.5),
}


def measure() -> Iterator[Figure]:
    kinds: tuple[_Data, ...] = ("simulated", "assembled")
    for data in kinds:
        for name, (traffic, deaf, target, hough) in _ROWS.items():
            runs = [
                _run(data, 101, traffic, deaf),
                _run(data, 102, replace(traffic, overtaking=True), deaf),
            ]
            scores = [_score(*run) for run in runs]
            f1 = fmean(each.f1 for each in scores)
            yield Figure(
                f"{name}: count F1, speed error",
                data,
                f"{f1:.3f}, {fmean(each.speed_error_kmh for each in scores):.1f} km/h",
                f"{target:.2f}, 2.5 km/h",
                f"Hough vote, on other scenes: {hough}",
            )
            if traffic == Traffic(500) and not deaf:
                yield from _with_faults(data, runs, f1)


def _with_faults(data: _Data, runs: list[_Run], sound_f1: float) -> Iterator[Figure]:
    for name, spoil in _FAULTS.items():
        f1 = fmean(_score(simulation, spoil(votes)).f1 for simulation, votes in runs)
        yield Figure(f"The same, {name}: count F1", data, f"{f1:.3f}", f"{sound_f1 - 0.02:.3f}")


def _run(data: _Data, seed: int, traffic: Traffic, deaf: tuple[str, ...]) -> _Run:
    posts = tuple(replace(post, deaf=post.id in deaf) for post in row_of_posts())
    if data == "simulated":
        simulation = Simulation(600, seed, traffic, posts)
    else:
        simulation = site_scene(seed, traffic, TEST, 10, posts)
    return simulation, heard_votes(simulation)


def _score(simulation: Simulation, votes: list[Vote]) -> Score:
    site = simulation.site.model_copy(update={"one_way": False})  # the hub is not told
    return score(simulation.truth, fuse(site, votes), direction=True)
