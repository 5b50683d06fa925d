"""A congestion model from labelled stills.

The constants were chosen by cross-validation on two of UCSD's folds and four fifths of Singapore.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from edge_node.camera.augmentation import augmented
from edge_node.camera.model import CongestionHeader
from edge_node.camera.phog import gradient_cells
from edge_node.camera.recipes import GRID, DefaultRecipe, PhogRecipe
from edge_node.camera.shapes import Vocabulary, blocks_of
from edge_node.camera.still import Region, Still
from edge_node.camera.views import KnownViews
from edge_node.camera.visibility import VisibilityLimits
from edge_node.classification.training.export import export
from edge_node.classification.training.folds import encode, hold_out
from edge_node.classification.training.kernels import (
    Kernel,
    Projection,
    Rows,
    principal_axes,
    total_variance,
)
from edge_node.classification.training.svm import FOLDS, MAX_SEARCHED, Search, Svm, train_svm
from roadside.arrays import Floats32, Indices
from roadside.system.cores import on_all_cores

PAPER_SIGMA_SQUARED = 0.001
WORDS, WORD_AXES = 24, 24
VOCABULARY_STILLS, BLOCKS_FROM_STILL = 150, 100
# Each kind's share of the distance between two stills. Its levels share that by their side.
SHARES = {"phog": 0.15, "blobs": 0.35, "shapes": 0.5}
COMPONENTS = 512  # 300 cost a point on Singapore, and 900 gain none
MIN_COPIES, MAX_COPIES = 1, 5
SHARPNESSES, PENALTIES = (0.05, 0.15), (16.0, 64.0)
_STILLS_IN_BATCH = 16

Report = Callable[[float], None]


@dataclass(frozen=True)
class CongestionMethod:
    recipe: str = "default"
    depth: int = 3
    kernel: Kernel = "gaussian"
    region: Region = Region()  # noqa: RUF009 (a tuple)

    @property
    def size(self) -> tuple[int, int]:
        return PhogRecipe.SIZE if self.recipe == "paper" else DefaultRecipe.SIZE


class LabelledStill(NamedTuple):
    still: Still
    label: str
    group: str  # examples of one group are never split between training and validation


def train_on_stills(
    examples: Sequence[LabelledStill], method: CongestionMethod, report: Report = lambda share: None
) -> tuple[bytes, Svm]:
    """The ONNX file, and the SVM in it."""
    stills, labels, groups = zip(*examples, strict=True)
    _, grouped = hold_out(encode(labels)[1], groups, FOLDS)
    train = _paper if method.recipe == "paper" else _default
    if not grouped:  # even with too few groups, a still and its copies must stay together
        examples = [each._replace(group=str(index)) for index, each in enumerate(examples)]
    recipe, svm, rows = train(examples, method, report)
    usual = VisibilityLimits.usual_in(stills)
    views = KnownViews.of(stills, [each.group for each in examples])
    header = CongestionHeader(
        classes=svm.classes, recipe=recipe, region=method.region, sight=usual, views=views
    )
    return export(svm, header, rows), replace(svm, grouped=grouped)


def _paper(
    examples: Sequence[LabelledStill], method: CongestionMethod, report: Report
) -> tuple[PhogRecipe, Svm, Rows]:
    stills, labels, groups = zip(*examples, strict=True)
    recipe = PhogRecipe(depth=method.depth)
    rows = np.stack([recipe.row(still) for still in stills])
    search = Search({"plain": _centred}, penalties=(1.0, 10.0, 100.0), kernel=method.kernel)
    if method.kernel == "gaussian":
        sharpness = total_variance(rows) / (2 * PAPER_SIGMA_SQUARED)
        search = replace(search, sharpnesses=[sharpness])
    return recipe, train_svm(rows, labels, groups, search, report), rows


def _default(
    examples: Sequence[LabelledStill], method: CongestionMethod, report: Report
) -> tuple[DefaultRecipe, Svm, Rows]:
    stills, labels, groups = zip(*examples, strict=True)
    recipe = DefaultRecipe(depth=method.depth, vocabulary=_vocabulary(stills))
    views = 1 + int(np.clip(MAX_SEARCHED // len(stills) - 1, MIN_COPIES, MAX_COPIES))
    work, jobs = partial(_rows_of, recipe, views), list(enumerate(stills))
    by_still = np.stack(
        [*on_all_cores(work, jobs, lambda done: report(done / 2), _STILLS_IN_BATCH)]
    )
    rows = by_still.reshape(-1, by_still.shape[2])
    outer = _components(rows, _scales(recipe.parts(stills[0]), by_still[:, 0]))
    svm = train_svm(
        outer(rows),
        [label for label in labels for _ in range(views)],
        [group for group in groups for _ in range(views)],
        Search({"components": _identity}, SHARPNESSES, PENALTIES, kernel=method.kernel),
        lambda done: report((1 + done) / 2),
    )
    return recipe, replace(svm, projection=outer), rows


def _rows_of(recipe: DefaultRecipe, views: int, job: tuple[int, Still]) -> Floats32:
    seed, still = job
    rng = np.random.default_rng(seed)
    copies = [augmented(still, rng) for _ in range(views - 1)]
    return np.stack([recipe.row(view) for view in (still, *copies)])


def _vocabulary(stills: Sequence[Still]) -> Vocabulary:
    """A third of the stills are augmented, so that rain and snow get words of their own."""
    rng = np.random.default_rng(0)
    samples = []
    for turn, index in enumerate(rng.integers(len(stills), size=VOCABULARY_STILLS)):
        still = stills[index] if turn % 3 else augmented(stills[index], rng)
        samples.append(
            rng.choice(np.vstack([*blocks_of(gradient_cells(still, *GRID))]), BLOCKS_FROM_STILL)
        )
    blocks = np.vstack(samples, dtype=np.float64)
    axes = principal_axes(blocks)[0][:, :WORD_AXES]
    mixture = GaussianMixture(
        WORDS,
        covariance_type="diag",
        reg_covar=1e-4,
        max_iter=15,
        init_params="k-means++",
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(blocks @ axes)  # more rounds move the words, and not the accuracy
    return Vocabulary(
        axes=axes.tolist(),
        weights=mixture.weights_.tolist(),
        means=mixture.means_.tolist(),
        variances=mixture.covariances_.tolist(),
    )


def _scales(parts: dict[str, list[Floats32]], rows: Rows) -> Rows:
    """A factor for each feature, which gives each level of each kind its share of the variance."""
    sizes = [level.size for levels in parts.values() for level in levels]
    shares = [
        SHARES[kind] * len(level) / sum(map(len, levels))
        for kind, levels in parts.items()
        for level in levels
    ]
    variances = np.add.reduceat(rows.var(axis=0), np.cumsum([0, *sizes[:-1]]))
    return np.repeat(np.sqrt(shares / np.maximum(variances, 1e-6)), sizes).astype(np.float32)


def _components(rows: Rows, scales: Rows) -> Projection:
    """PCA by the rows' products with each other, as they are far fewer than the features."""
    centre = rows.mean(axis=0)
    scaled = rows - centre
    scaled *= scales
    variances, mixes = eigh(scaled @ scaled.T, driver="evd")
    kept = np.flatnonzero(variances > 1e-5 * variances[-1])[-COMPONENTS:]
    axes = scaled.T @ (mixes[:, kept] / np.sqrt(variances[kept]))
    return Projection(centre, scales[:, None] * axes)


def _centred(rows: Rows, codes: Indices) -> Projection:
    return Projection(rows.mean(axis=0), np.eye(rows.shape[1], dtype=np.float32))


def _identity(rows: Rows, codes: Indices) -> Projection:
    return replace(_centred(rows, codes), centre=np.zeros(rows.shape[1], np.float32))
