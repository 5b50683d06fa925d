"""A simulated site, taught and then replayed

Eight nodes and 500 vehicles an hour, in four classes. `passby train` gets 30 minutes with their
true labels. The site is then replayed on two other seeds of 30 minutes each. A vehicle is counted
if it is found within 1 s and in the right direction.

Simulated nodes make their class errors almost independently, so combining them removes most errors.
Real nodes may share their errors, and would then gain much less.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from central_hub.fusion import fuse
from passby.offline.site_replay import site_votes
from passby.simulator import Simulation
from passby.simulator.writing import write_simulation
from roadside.site import load_site
from testkit.harness import PASSBY, Figure, cost_of
from testkit.scoring import CountedVehicle, Score, score

_DURATION_S = 1800
_TRAINING_SEED, _TEST_SEEDS = 1, (2, 3)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        site_file = write_simulation(Simulation(_DURATION_S, _TRAINING_SEED), folder)
        labels = folder / "truth.csv"
        cost_of(*PASSBY, "train", site_file, "--labels", labels, "--out", folder / "models")
        runs = [_replay(Simulation(_DURATION_S, seed), folder) for seed in _TEST_SEEDS]
    sites, nodes = [site for site, _ in runs], [node for _, each in runs for node in each]
    yield Figure(
        f"Counted and classed rightly, of {sum(len(site.truth) for site in sites)} vehicles",
        "simulated",
        f"{fmean(site.counted_and_classed for site in sites):.3f}",
        "0.95",
        f"average node: {fmean(node.counted_and_classed for node in nodes):.3f}",
    )
    yield Figure(
        "Class error among those counted",
        "simulated",
        f"{1 - fmean(site.class_accuracy for site in sites):.3f}",
        "half the average node's",
        f"average node: {1 - fmean(node.class_accuracy for node in nodes):.3f}",
    )


def _replay(simulation: Simulation, folder: Path) -> tuple[Score, list[Score]]:
    """The score of the fused vehicles, and that of each node's own votes."""
    site = load_site(write_simulation(simulation, folder))
    votes = site_votes(site, folder / "models")
    nodes = [
        score(
            [
                CountedVehicle(trip.time_at(node.position_m), trip.label)
                for trip in simulation.truth
            ],
            [vote for vote in votes if vote.node == node.id],
        )
        for node in site.nodes
    ]
    return score(simulation.truth, fuse(site, votes), direction=True), nodes
