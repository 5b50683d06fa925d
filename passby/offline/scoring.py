"""How well a model does on labelled clips or stills."""

from collections.abc import Sequence
from pathlib import Path

from edge_node.classification.model import Model
from edge_node.classification.training.evaluation import Evaluation, evaluate
from passby.offline.clips import channels_of, classify_clips, list_clips
from passby.offline.examples import labelled
from passby.offline.feedback import Feedback
from roadside.errors import UserError
from roadside.labels import ROLL_UP
from roadside.tables.spelling import spelt_alike


def score_clips(sources: Sequence[Path], model: Model, feedback: Feedback) -> Evaluation:
    known = labelled(list_clips(sources), sources)
    clips = [clip for clip in known if channels_of(clip).keys() >= set(model.channels)]
    if not clips:
        model.require(channels_of(known[0]))
    if lacking := len(known) - len(clips):
        cause = f"left out {lacking} clip(s) that lack a channel of the model"
        feedback.warn(UserError(sources[0], cause, "Give each clip every channel"))
    pairs = [(clip.label, guess.label) for clip, guess in classify_clips(clips, model, feedback)]
    return score(pairs, model.classes, feedback)


def score(
    pairs: Sequence[tuple[str, str]], classes: Sequence[str], feedback: Feedback
) -> Evaluation:
    """Each pair is a true label and the prediction of a model that has these classes."""
    truths = spelt_alike([*classes, *(truth for truth, _ in pairs)])[len(classes) :]
    # A car counts as `light` if the model, or else the labels, can say no more than that.
    coarser = {
        label: wider
        for label, wider in ROLL_UP.items()
        if (label not in classes if wider in classes else wider in truths)
    }
    evaluation = evaluate(
        [coarser.get(truth, truth) for truth in truths],
        [coarser.get(guess, guess) for _, guess in pairs],
    )
    if missing := sorted(evaluation.classes.keys() - {coarser.get(c, c) for c in classes}):
        cause = f"has no class {', '.join(map(repr, missing))}, so it misses those"
        feedback.warn(UserError("the model", cause, "Check the labels, or train on them"))
    return evaluation
