"""Training on the earlier passes, and testing on the later ones against the model in service."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from edge_node.classification.features.bands import BandEnergies
from edge_node.classification.features.pooled import PooledRecipe
from edge_node.classification.model import Model
from edge_node.classification.training.export import with_counting
from edge_node.classification.training.trained import Trained
from edge_node.classification.training.vehicles import Example, train_on_energies
from edge_node.classification.untaught import UntaughtClassifier, pass_levels
from edge_node.teaching.counting import CountingResult
from edge_node.teaching.registry import TrainingResult
from roadside.errors import UserError
from roadside.labels import ROLL_UP, UNKNOWN
from roadside.messages.teaching import Lesson, Outcome, Verdict

TESTED_SHARE = 0.2
MIN_TESTED, MAX_TESTED = 15, 100
# Neighbours are heard in each other's excerpts, so validation holds out whole minutes.
GROUP_S = 60
# Labels match the sound if at most this share of permutations agree with the model as well.
SIGNIFICANCE, PERMUTATIONS = 0.005, 4000
# With fewer passes outside the commonest class, good labels too would often look like chance.
MIN_MINORITY_PASSES = 12


class TrainingPass(NamedTuple):
    time_s: int
    energies: BandEnergies
    label: str


def train_on_passes(passes: Sequence[TrainingPass], fallbacks: Mapping[str, str]) -> Trained:
    return train_on_energies(
        [
            Example(energies, fallbacks.get(label, label), str(time_s // GROUP_S))
            for time_s, energies, label in passes
        ]
    )


def train_and_validate(
    lesson: Lesson, passes: Sequence[TrainingPass], current: Model, current_until_s: int
) -> tuple[TrainingResult, bytes | None]:
    """The result, and the new model's file if it is to be taken."""
    assert lesson.id
    passes = sorted(passes, key=lambda each: each.time_s)
    wanted = min(max(round(TESTED_SHARE * len(passes)), MIN_TESTED), MAX_TESTED)
    later = [each for each in passes[-wanted:] if each.time_s > current_until_s]
    too_few = TrainingResult(outcome=Outcome(lesson=lesson.id, verdict="too_few")), None
    if len(later) < MIN_TESTED:
        return too_few
    earlier = [each for each in passes if each.time_s < later[0].time_s]
    try:
        trained = train_on_passes(earlier, lesson.fallbacks)
    except UserError:
        return too_few
    truths = [each.label for each in later]
    predictions = _predictions(trained.model(), later)
    # The paper's recipes need audio, so such a model is judged as if the node were untaught.
    if current.is_starter or not isinstance(current.recipe, PooledRecipe):
        former = _untaught_predictions(passes)[-len(later) :]
    else:
        former = _predictions(current, later)
    score, former_score = _score(truths, predictions), _score(truths, former)
    taught = [lesson.fallbacks.get(label, label) for label in truths]
    rejection = permutation_test(taught, predictions)
    verdict: Verdict = rejection or ("taken" if score > former_score else "no_better")
    outcome = Outcome(
        lesson=lesson.id,
        verdict=verdict,
        trained_on=trained.examples,
        tested_on=len(later),
        score=round(score, 2),
        former_score=round(former_score, 2),
    )
    result = TrainingResult(outcome=outcome, until_s=earlier[-1].time_s)
    return result, trained.content if verdict == "taken" else None


def combined(
    classes: TrainingResult,
    content: bytes | None,
    counting: CountingResult | None,
    current: Model,
    current_until_s: int,
) -> tuple[TrainingResult, bytes | None]:
    """Classes and counting are each taken or kept by themselves, and travel in one file."""
    outcome, rule = classes.outcome, current.header.counting
    if counting and outcome.verdict != "unrelated":
        rule = counting.rule or rule
        verdict = "taken" if content or counting.rule else "no_better"
        outcome = outcome.model_copy(update={"verdict": verdict, "counting": counting.score})
    if content:
        result = TrainingResult(outcome=outcome, until_s=classes.until_s)
        return result, with_counting(content, rule)
    if outcome.verdict != "taken":
        return TrainingResult(outcome=outcome), None
    # The class scores were those of a model that is not taken.
    outcome = outcome.model_copy(update={"score": None, "former_score": None})
    kept = None if current.is_starter else current.path.read_bytes()
    return TrainingResult(outcome=outcome, until_s=current_until_s), with_counting(kept, rule)


def permutation_test(
    truths: Sequence[str], predictions: Sequence[str], significance: float = SIGNIFICANCE
) -> Verdict | None:
    """None if the predictions are better than chance, or else the reason to reject them.

    A score alone cannot tell: on shuffled labels, always saying `car` beats a good model.
    """
    true, predicted = np.unique([truths, predictions], return_inverse=True)[1].reshape(2, -1)
    rng = np.random.default_rng(0)
    agreed = np.sum(true == predicted)
    as_good = sum(np.sum(rng.permutation(true) == predicted) >= agreed for _ in range(PERMUTATIONS))
    if as_good <= significance * PERMUTATIONS:
        return None
    outside_commonest = len(truths) - max(Counter(truths).values())
    return "unrelated" if outside_commonest >= MIN_MINORITY_PASSES else "too_few"


def _predictions(model: Model, passes: Sequence[TrainingPass]) -> list[str]:
    recipe = model.recipe
    assert isinstance(recipe, PooledRecipe)
    return [
        model.classify_rows(recipe.pool(each.energies)[np.newaxis]).label
        if each.energies.keys() >= set(model.channels)
        else UNKNOWN
        for each in passes
    ]


def _untaught_predictions(passes: Sequence[TrainingPass]) -> list[str]:
    """What a node with the starter says of these passes, which are in order of time."""
    measured = ((each, pass_levels(each.energies)) for each in passes)
    classified = UntaughtClassifier().classify_all(measured)
    return [prediction.label for _, prediction in classified]


def _score(truths: Sequence[str], predictions: Sequence[str]) -> float:
    """Half a point for the group and half for the class, so that models of any classes compare."""
    groups = [ROLL_UP.get(prediction, prediction) for prediction in predictions]
    return fmean(
        (ROLL_UP.get(truth, truth) == group) / 2 + (truth in (prediction, group)) / 2
        for truth, prediction, group in zip(truths, predictions, groups, strict=True)
    )
