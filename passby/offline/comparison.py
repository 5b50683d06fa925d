"""Every recipe, trained and scored on the same clips."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import get_args

import numpy as np
from matplotlib.figure import Figure

from edge_node.classification.features.paper import Window
from edge_node.classification.training.evaluation import Evaluation, evaluate
from edge_node.classification.training.folds import assign_folds, encode
from edge_node.classification.training.paper import Clip, Method
from edge_node.classification.training.trained import common_channels
from passby.offline.clip_training import train_on_clips
from passby.offline.feedback import QUIET, Feedback
from roadside.errors import UserError
from roadside.storage.pictures import save_picture

# By the words that follow `passby train --recipe`.
RECIPES: dict[str, Method | None] = {
    "default": None,
    **{f"paper --window {size}": Method(window=size) for size in get_args(Window)},
    "paper-bins": Method("paper-bins"),
    "paper-bank": Method("paper-bank"),
    "paper-pca": Method("paper-pca"),
    "paper-pca --variance 0.99": Method("paper-pca", variance=0.99),
    "paper-genetic": Method("paper-genetic"),
    "paper-lj": Method("paper-lj"),
    "paper-gradient": Method("paper-gradient"),
}
# Of every five groups, one is for the test set and one for the independent set.
FOLDS, TEST_FOLD, INDEPENDENT_FOLD = 5, 1, 2
MOST_AT_ONCE = 4  # each recipe in training holds a kernel matrix of up to 290 MB


@dataclass(frozen=True)
class ClipSets:
    training: list[Clip]
    test: list[Clip]
    independent: list[Clip]


@dataclass(frozen=True)
class RecipeScore:
    recipe: str
    dimensions: int
    test: Evaluation
    independent: Evaluation
    training_s: float
    classifying_ms: float


def split(clips: Sequence[Clip]) -> ClipSets:
    """Whole groups go to each set. Clips that lack a channel which most have are left out."""
    channels = set(common_channels([clip.excerpt for clip in clips]))
    clips = [clip for clip in clips if clip.excerpt.keys() >= channels]
    _, codes = encode([clip.label for clip in clips])
    _, groups = np.unique([clip.group for clip in clips], return_inverse=True)
    sets = ClipSets([], [], [])
    held_out = {TEST_FOLD: sets.test, INDEPENDENT_FOLD: sets.independent}
    for clip, fold in zip(clips, assign_folds(codes, groups, FOLDS), strict=True):
        held_out.get(fold, sets.training).append(clip)
    if not sets.independent:
        remedy = "Give three groups or more, or leave out the `group` column"
        raise UserError("the list", "has too few groups for three sets", remedy)
    return sets


def compare(sets: ClipSets, feedback: Feedback = QUIET) -> Iterator[RecipeScore]:
    """In threads, which share the clips. libsvm, where the time goes, releases Python's lock."""
    with ThreadPool(min(os.cpu_count() or 1, MOST_AT_ONCE)) as pool:
        for done, result in enumerate(pool.imap(partial(score_recipe, sets=sets), RECIPES), 1):
            feedback.progress(done / len(RECIPES))
            yield result


def score_recipe(recipe: str, sets: ClipSets) -> RecipeScore:
    """Times are CPU times."""
    started = time.thread_time()
    trained = train_on_clips(sets.training, RECIPES[recipe])
    training_s = time.thread_time() - started
    model = trained.model()
    started = time.thread_time()
    test, independent = (
        evaluate(
            [clip.label for clip in clips],
            [model.classify(clip.excerpt, gated=False).label for clip in clips],
        )
        for clips in (sets.test, sets.independent)
    )
    each_ms = 1000 * (time.thread_time() - started) / (test.count + independent.count)
    return RecipeScore(recipe, trained.svm.support.shape[1], test, independent, training_s, each_ms)


def plot(results: Sequence[RecipeScore], path: Path) -> None:
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    places = np.arange(len(results))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, score, title in zip(
        panels, ("accuracy", "macro_f1"), ("Accuracy", "Macro-F1"), strict=True
    ):
        for shift, name in ((-0.2, "test"), (0.2, "independent")):
            values = [getattr(getattr(result, name), score) for result in results]
            bars = axes.barh(places + shift, values, 0.4, label=f"{name} set")
            axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
        axes.set(title=title, xlim=(0, 1.08))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(places, [f"{each.recipe} ({each.dimensions})" for each in results])
    panels[0].set_ylabel("Recipe (dimensions)")
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    save_picture(figure, path)
