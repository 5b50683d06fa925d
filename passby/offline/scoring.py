"""How well a model does on labelled clips or stills."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from edge_node.classification.model import Model
from edge_node.classification.training.evaluation import Evaluation, evaluate
from passby.offline.clips import channels_of, classify_clips, list_clips
from passby.offline.examples import labelled
from passby.offline.feedback import Feedback
from roadside.errors import UserError
from roadside.labels import ROLL_UP
from roadside.tables.spelling import spelt_alike


class Guess(NamedTuple):
    path: Path
    label: str  # the true one
    predicted: str
    probability: float | None  # of the prediction


class Scored(NamedTuple):
    evaluation: Evaluation
    mistakes: list[Guess]  # the most confident first: those are often wrong labels


def score_clips(sources: Sequence[Path], model: Model, feedback: Feedback) -> Scored:
    known = labelled(list_clips(sources), sources)
    clips = [clip for clip in known if channels_of(clip).keys() >= set(model.channels)]
    if not clips:
        model.require(channels_of(known[0]))
    if lacking := len(known) - len(clips):
        cause = f"left out {lacking} clip(s) that lack a channel of the model"
        feedback.warn(UserError(sources[0], cause, "Give each clip every channel"))
    guesses = [
        Guess(clip.path, clip.label, guess.label, guess.probabilities.get(guess.label))
        for clip, guess in classify_clips(clips, model, feedback)
    ]
    return score(guesses, model.classes, feedback)


def score(guesses: Sequence[Guess], classes: Sequence[str], feedback: Feedback) -> Scored:
    """Of a model that has these classes."""
    truths = spelt_alike([*classes, *(guess.label for guess in guesses)])[len(classes) :]
    # A car counts as `light` if the model, or else the labels, can say no more than that.
    coarser = {
        label: wider
        for label, wider in ROLL_UP.items()
        if (label not in classes if wider in classes else wider in truths)
    }
    truths = [coarser.get(truth, truth) for truth in truths]
    predictions = [coarser.get(guess.predicted, guess.predicted) for guess in guesses]
    evaluation = evaluate(truths, predictions)
    if missing := sorted(evaluation.classes.keys() - {coarser.get(c, c) for c in classes}):
        cause = f"has no class {', '.join(map(repr, missing))}, so it misses those"
        feedback.warn(UserError("the model", cause, "Check the labels, or train on them"))
    each = zip(guesses, truths, predictions, strict=True)
    mistakes = [guess for guess, truth, predicted in each if truth != predicted]
    return Scored(evaluation, sorted(mistakes, key=lambda guess: -(guess.probability or 0)))
