"""Classes from eight nodes

Each node is taught four classes from 30 simulated minutes. The site then hears 40 minutes of
another seed, at 500 vehicles an hour. Accuracy is among the vehicles counted. A node that votes at
random gives full confidence to a random class.

Simulated nodes make their class errors almost independently, so combining them removes most errors.
Real nodes may share their errors, and would then gain much less.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from central_hub.fusion import fuse
from edge_node.classification.model import Model
from passby.offline.site_training import train_site
from passby.simulator import Simulation
from passby.simulator.writing import write_simulation
from roadside.errors import UserError
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import load_site
from testkit.harness import Figure
from testkit.heard_votes import heard_votes
from testkit.scoring import CountedVehicle, score
from testkit.vote_faults import with_clock_offset, with_random_voters

_TRAINING_SEED, _TEST_SEED = 201, 202


def measure() -> Iterator[Figure]:
    simulation = Simulation(2400, _TEST_SEED)
    votes = heard_votes(simulation, _taught_models())
    best_node = max(
        score(
            [
                CountedVehicle(trip.time_at(post.position_m), trip.label)
                for trip in simulation.truth
            ],
            [vote for vote in votes if vote.node == post.id],
        ).class_accuracy
        for post in simulation.posts
    )
    cases = {
        "All nodes healthy": votes,
        "Two nodes vote at random times": with_random_voters(votes, ("n3", "n8"), 0),
        "Two nodes vote random classes": with_random_voters(votes, ("n3", "n8"), 0, in_time=True),
        "One clock 0.5 s off": with_clock_offset(votes, "n4", 0.5),
    }
    for name, cast in cases.items():
        vehicles = fuse(simulation.site, cast)
        fused = score(simulation.truth, vehicles, direction=True)
        majority = score(simulation.truth, _by_majority(vehicles, cast), direction=True)
        yield Figure(
            f"{name}: class accuracy, count F1",
            "simulated",
            f"{fused.class_accuracy:.3f}, {fused.f1:.3f}",
            "" if cast is votes else "each within 0.02 of the first row",
            f"plain majority: {majority.class_accuracy:.3f}; best node: {best_node:.3f}",
        )


def _taught_models() -> dict[str, Model]:
    with tempfile.TemporaryDirectory() as folder:
        site_file = write_simulation(Simulation(1800, _TRAINING_SEED), Path(folder))
        results = train_site(load_site(site_file), Path(folder, "truth.csv"))
    models = {}
    for node, result in results.items():
        if isinstance(result, UserError):
            raise result
        models[node] = result.trained.model()
    return models


def _by_majority(vehicles: Sequence[Vehicle], votes: Sequence[Vote]) -> list[Vehicle]:
    labels = {vote.id: vote.label for vote in votes}
    tallies = (Counter(labels[vote] for vote in vehicle.votes) for vehicle in vehicles)
    return [
        vehicle.model_copy(update={"label": tally.most_common(1)[0][0]})
        for vehicle, tally in zip(vehicles, tallies, strict=True)
    ]
