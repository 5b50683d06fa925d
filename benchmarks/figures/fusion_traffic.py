"""Counting with eight nodes

Eight nodes 15 m apart on alternating sides, at 35 to 70 km/h, with the starter model. Each row is
20 minutes, on seeds that no setting was chosen on. In the first ten minutes, vehicles stay at least
2 s apart at every node. In the second ten, each keeps its own speed, so they are 2 s apart only in
the middle of the site. Real vehicles often follow more closely. A match is within 1 s and in the
right direction. **The shipped detector and starter model were trained on the clips in the assembled
scenes**, so those rows do not test new sound.

The baseline (`testkit/line_fit.py`) gets the times of the same votes. It takes the straight line
that fits the most votes, removes them, and repeats. It is told that speeds are 30 to 80 km/h, and
each row shows the best of its three thresholds.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import Literal

from central_hub.fusion import fuse
from passby.simulator import Simulation, Traffic, row_of_posts
from roadside.messages.vote import Vote
from testkit.harness import Figure
from testkit.heard_sites import HeardSite
from testkit.line_fit import line_fit
from testkit.scenes import TEST, site_scene
from testkit.scoring import Score, score
from testkit.vote_faults import with_clock_offset, with_random_voters

_Data = Literal["simulated", "assembled"]
_Run = tuple[Simulation, list[Vote]]

# The traffic, the nodes that hear nothing, and the target.
_ROWS = {
    "500 an hour, one way": (Traffic(500), (), 0.98),
    "500 an hour, three dead sensors": (Traffic(500), ("n2", "n5", "n6"), 0.97),
    "450 an hour each way": (Traffic(450, 450), (), 0.90),
    "1,200 an hour, one way": (Traffic(1200), (), 0.90),
}
_FAULTS: dict[str, Callable[[list[Vote]], list[Vote]]] = {
    "two nodes voting at random": lambda votes: with_random_voters(votes, ("n3", "n8"), 0),
    "one clock 0.5 s off": lambda votes: with_clock_offset(votes, "n4", 0.5),
}
_LINE_SPEEDS_KMH = 30, 80
_LEAST_FITS = 0.24, 0.3, 0.4


def measure() -> Iterator[Figure]:
    kinds: tuple[_Data, ...] = ("assembled", "simulated")
    for data in kinds:
        for name, (traffic, deaf, target) in _ROWS.items():
            runs = [
                _run(data, 101, traffic, deaf),
                _run(data, 102, replace(traffic, overtaking=True), deaf),
            ]
            scores = [_fused(*run) for run in runs]
            yield Figure(
                f"{name}: count F1, speed error",
                data,
                _summary(scores),
                f"{target:.2f}, 2.5 km/h",
                f"line fit {_summary(_best_line_fit(runs))}",
            )
            if traffic == Traffic(500) and not deaf:
                yield from _with_faults(data, runs, _f1(scores))


def _with_faults(data: _Data, runs: list[_Run], healthy_f1: float) -> Iterator[Figure]:
    for name, with_fault in _FAULTS.items():
        faulty = [(simulation, with_fault(votes)) for simulation, votes in runs]
        yield Figure(
            f"500 an hour, {name}: count F1",
            data,
            f"{_f1([_fused(*run) for run in faulty]):.3f}",
            f"{healthy_f1 - 0.02:.3f}",
            f"line fit {_f1(_best_line_fit(faulty)):.3f}",
        )


def _run(data: _Data, seed: int, traffic: Traffic, deaf: tuple[str, ...]) -> _Run:
    posts = tuple(replace(post, deaf=post.id in deaf) for post in row_of_posts())
    if data == "simulated":
        simulation = Simulation(600, seed, traffic, posts)
    else:
        simulation = site_scene(seed, traffic, TEST, 10, posts)
    return simulation, HeardSite.of(
        f"traffic-{data}-{seed}-{traffic.flow}-{traffic.backward_flow}-{len(deaf)}", simulation
    ).votes


def _fused(simulation: Simulation, votes: list[Vote]) -> Score:
    site = simulation.site.model_copy(update={"one_way": False})  # the hub is not told
    return score(simulation.truth, fuse(site, votes), direction=True)


def _best_line_fit(runs: list[_Run]) -> list[Score]:
    return max(([_fitted(*run, least) for run in runs] for least in _LEAST_FITS), key=_f1)


def _fitted(simulation: Simulation, votes: list[Vote], least_fit: float) -> Score:
    positions_m = {node.id: node.position_m for node in simulation.site.nodes}
    times_s = {node: [v.time.timestamp() for v in votes if v.node == node] for node in positions_m}
    vehicles = line_fit(times_s, positions_m, _LINE_SPEEDS_KMH, least_fit)
    return score(simulation.truth, vehicles, direction=True)


def _f1(scores: list[Score]) -> float:
    return fmean(each.f1 for each in scores)


def _summary(scores: list[Score]) -> str:
    return f"{_f1(scores):.3f}, {fmean(each.speed_error_kmh for each in scores):.1f} km/h"
