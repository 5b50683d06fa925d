"""A vehicle model as Cao Wei (2010) made it, with each of the ways to reduce the dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from edge_node.classification.features.paper import PaperRecipe, Window
from edge_node.classification.model import VehicleHeader
from edge_node.classification.training.export import export
from edge_node.classification.training.folds import encode, even_sample, hold_out
from edge_node.classification.training.kernels import Projection, Rows, principal_axes
from edge_node.classification.training.selection import (
    ROUGH_TOLERANCE,
    angle_importance,
    genetic_selection,
    gradient_importance,
)
from edge_node.classification.training.svm import FOLDS, Projector, Search, train_svm
from edge_node.classification.training.trained import Trained, common_channels
from edge_node.detection.events import Excerpt
from roadside.arrays import Indices
from roadside.site.sensors import Channel

BANK_BINS: dict[Channel, int] = {"microphone": 5, "geophone": 2}  # the paper's best
RANKINGS = {"paper-lj": angle_importance, "paper-gradient": gradient_importance}
# A ranking keeps one feature in so many; validation says which.
KEEP_ONE_IN = (2, 4, 8)
# Selection trains up to 400 SVMs, so it sees only this many windows.
SELECTION_WINDOWS = 1000
# A clip's windows are much alike, so settings are tried on only a few of them. The chosen one is
# then validated on all, or on as many as the usual window gives. That calibrates the model, and
# with fewer windows or fewer folds it was less accurate on Tampere and on simulated passes.
SEARCHED_A_CLIP, LEAST_SEARCHED, LEAST_VALIDATED = 2, 400, 1500


@dataclass(frozen=True)
class Method:
    name: str = "paper"
    window: Window = 1024
    variance: float = 0.95  # the share that PCA keeps
    bank_bins: int | None = None


@dataclass(frozen=True)
class Clip:
    excerpt: Excerpt
    label: str
    group: str


def train_as_published(
    clips: Sequence[Clip], method: Method, report: Callable[[float], None] = lambda share: None
) -> Trained:
    channels = common_channels([clip.excerpt for clip in clips])
    clips = [clip for clip in clips if clip.excerpt.keys() >= set(channels)]
    encode([clip.label for clip in clips])  # too few clips are refused, however many windows
    recipe = PaperRecipe(channels=channels, window=method.window)
    windows = [recipe.rows(clip.excerpt) for clip in clips]
    owners = [clip for clip, rows in zip(clips, windows, strict=True) for _ in rows]
    rows = np.vstack(windows)
    labels, groups = [clip.label for clip in owners], [clip.group for clip in owners]
    searched = max(SEARCHED_A_CLIP * len(clips), LEAST_SEARCHED)
    projectors: dict[str, Projector]
    if selects := method.name in (*RANKINGS, "paper-genetic"):
        choices = _selections(method.name, rows, encode(labels)[1], groups, searched)
        projectors = {f"{len(kept)} bins": partial(_select, kept) for kept in choices}
    else:
        projectors = {method.name: partial(_reduce, method, channels)}
    # The paper's spectra are not standardised, and take a sharper kernel than ours.
    search = Search(
        projectors,
        sharpnesses=(0.5, 1.5),
        penalties=(1.0, 8.0),
        reach=np.inf,
        search_step=max(1, len(rows) // searched),
        validation_step=max(1, min(Method.window // method.window, len(rows) // LEAST_VALIDATED)),
        tolerance=ROUGH_TOLERANCE,
        scores_first_fold=selects,
    )
    svm = train_svm(rows, labels, groups, search, report)
    content = export(svm, VehicleHeader(classes=svm.classes, recipe=recipe), rows)
    return Trained(content, svm, channels, len(clips))


def _reduce(method: Method, channels: Sequence[Channel], rows: Rows, codes: Indices) -> Projection:
    blocks = []
    for channel, spectra in zip(channels, np.hsplit(rows, len(channels)), strict=True):
        bins = np.eye(spectra.shape[1])
        width = method.bank_bins or BANK_BINS[channel]
        bank = bins[:, : len(bins) // width * width].reshape(len(bins), -1, width).mean(axis=2)
        parts: list[Rows] = {"paper-bins": [bins], "paper-pca": []}.get(method.name, [bank])
        if method.name in ("paper", "paper-pca"):
            axes, variances = principal_axes(spectra)
            kept = variances.cumsum().searchsorted(method.variance * variances.sum()) + 1
            parts.append(axes[:, :kept])
        blocks.append(np.hstack(parts))
    return Projection(rows.mean(axis=0), block_diag(*blocks).astype(np.float32))


def _selections(
    name: str, rows: Rows, codes: Indices, groups: Sequence[str], most: int
) -> list[Indices]:
    """They do not see the first fold, which gives the validation score."""
    seen = np.flatnonzero(~hold_out(codes, groups, FOLDS)[0][0])
    sample = seen[even_sample(codes[seen], min(most, SELECTION_WINDOWS))]
    rows, codes = rows[sample], codes[sample]
    if name in RANKINGS:
        order = np.argsort(-RANKINGS[name](rows, codes))
        return [order[: len(order) // step] for step in KEEP_ONE_IN]
    folds, _ = hold_out(codes, [groups[index] for index in sample], 3)
    return [genetic_selection(rows, codes, max(folds, key=np.count_nonzero))]


def _select(kept: Indices, rows: Rows, codes: Indices) -> Projection:
    return Projection(rows.mean(axis=0), np.eye(rows.shape[1], dtype=np.float32)[:, kept])
