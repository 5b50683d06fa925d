"""Teaching a site from a faulty tally

Eight simulated nodes and 500 vehicles an hour, in four classes. Taps are late by 1 +/- 0.4 s, 10%
are missed, and 5% get a random class. Each node trains and tests as a running node does, with a
fifth of the labels held out. A node that rejects its new model keeps the starter, which knows only
light and heavy. The site is then scored on 30 minutes of each of two other days. A vehicle is right
if it is found within 1 s, with its direction and class. A shorter tally is the start of a longer
one. Settings were chosen on other seeds.

Simulated nodes make their class errors almost independently, so combining them removes most errors.
Real nodes may share their errors, and would then gain much less.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

import numpy as np

from central_hub.counts.tally import Tap
from central_hub.fusion import fuse
from central_hub.teaching.matching import match
from central_hub.teaching.training_labels import TrainingLabels
from edge_node.classification.features.bands import BandEnergies, band_energies
from edge_node.classification.features.pooled import PooledRecipe
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter
from edge_node.teaching.packing import pack, unpack
from edge_node.teaching.validation import TrainingPass, train_and_validate
from passby.simulator import Simulation
from roadside.labels import UNKNOWN
from roadside.messages.teaching import Lesson
from roadside.messages.vote import Vote
from testkit.harness import Figure
from testkit.heard_votes import hear
from testkit.scoring import score
from testkit.tallies import faulty_taps, shuffled

_TRAINING_SEED, _TEST_SEEDS = 1, (2, 3)
_MINUTES = (5, 10, 15, 20, 30, 60)
_TARGET_MINUTES = 30
_SHUFFLES = 3

Models: TypeAlias = Mapping[str, Model]


class _Day:
    """Heard once, with the starter."""

    def __init__(self, minutes: int, seed: int) -> None:
        self.simulation = Simulation(60 * minutes, seed)
        self.votes: list[Vote] = []
        self.energies: dict[str, BandEnergies] = {}
        for node, passes in hear(self.simulation).items():
            voter = Voter(node, Model.starter(), run_id=node)
            for heard in passes:
                if vote := voter.cast(heard, heard.time_s, offset_s=heard.time_s):
                    self.votes.append(vote)
                    self.energies[vote.id] = band_energies(heard.excerpt)
        self.vehicles = fuse(self.simulation.site, self.votes)

    def teach(self, taps: Sequence[Tap]) -> tuple[int, Models]:
        """How many vehicles were labelled, and the models that were accepted."""
        labels, models = TrainingLabels([match(taps, self.vehicles)]), {}
        for post in self.simulation.posts:
            passes = [
                TrainingPass(time_s, unpack(pack(self.energies[vote])), label)
                for node, vote, time_s, label in labels.passes()
                if node == post.id
            ]
            lesson = Lesson(node=post.id, id="0" * 12, fallbacks=labels.fallbacks)
            if content := train_and_validate(lesson, passes, Model.starter(), 0)[1]:
                with tempfile.NamedTemporaryFile() as file:
                    Path(file.name).write_bytes(content)
                    models[post.id] = Model(Path(file.name))
        return labels.counts.total(), models

    def right(self, models: Models) -> float:
        votes = [self._again(v, models[v.node]) if v.node in models else v for v in self.votes]
        vehicles = fuse(self.simulation.site, votes)
        return score(self.simulation.truth, vehicles, direction=True).counted_and_classed

    def _again(self, vote: Vote, model: Model) -> Vote:
        assert isinstance(model.recipe, PooledRecipe)
        energies = self.energies[vote.id]
        if not energies.keys() >= set(model.channels):
            return vote.model_copy(update={"label": UNKNOWN, "probabilities": {}})
        prediction = model.classify_rows(model.recipe.pool(energies)[np.newaxis])
        return vote.model_copy(
            update={"label": prediction.label, "probabilities": prediction.probabilities}
        )


def measure() -> Iterator[Figure]:
    taught = _Day(max(_MINUTES), _TRAINING_SEED)
    others = [_Day(30, seed) for seed in _TEST_SEEDS]
    taps = faulty_taps(taught.simulation.truth, _TRAINING_SEED)
    for minutes in _MINUTES:
        labels, models = taught.teach([tap for tap in taps if tap.time_s < 60 * minutes])
        yield Figure(
            f"Share right after {minutes} min: {labels} labels, {len(models)} of 8 models accepted",
            "simulated",
            f"{fmean(day.right(models) for day in others):.3f}",
            "0.93" if minutes == _TARGET_MINUTES else "",
        )
    half_hour = [tap for tap in taps if tap.time_s < 60 * _TARGET_MINUTES]
    taken = sum(len(taught.teach(shuffled(half_hour, seed))[1]) for seed in range(_SHUFFLES))
    yield Figure(
        "Models accepted from 30 min of shuffled labels",
        "simulated",
        f"{taken} of {8 * _SHUFFLES}",
        "0",
    )
