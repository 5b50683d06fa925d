"""A calibrated SVM for any rows of features, tuned and scored on held-out groups."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.svm import SVC

from edge_node.classification.training.calibration import calibrate
from edge_node.classification.training.evaluation import Evaluation, evaluate
from edge_node.classification.training.folds import encode, even_sample, hold_out, one_in
from edge_node.classification.training.kernels import (
    Kernel,
    Projection,
    Rows,
    kernel_matrix,
    squared_distances,
    total_variance,
)
from roadside.arrays import Flags, Indices

FOLDS = 5
# The kernel matrix grows with the square of these. Rare classes are subsampled last.
MAX_FITTED, MAX_SEARCHED, MAX_HELD_OUT = 6000, 2000, 4000
# An example weighs this power of its class's count: halfway to equal classes. On IDMT-Traffic
# that ranks trucks better than either end does.
BALANCE = -0.5
TOLERANCE = 1e-3  # libsvm's own: how far a margin may be from its optimum

# Fitted to the training side of each fold, so it may use the classes.
Projector = Callable[[Rows, Indices], Projection]


@dataclass(frozen=True)
class Search:
    """What to try. The projectors go from simple to complex, by name."""

    projectors: Mapping[str, Projector]
    sharpnesses: Sequence[float] = (0.12, 0.35, 1.0)  # gamma times the points' total variance
    penalties: Sequence[float] = (1.0, 4.0, 16.0)  # C
    # The share of the best loss so far that a later projector must save to be chosen.
    least_gain: float = 0.0
    # 0 calibrates to the classes' shares in the examples, and 1 to equal shares.
    evenness: float = 0.0
    # A row is novel at this multiple of the squared distance from the nearest support vector
    # within which 99% of held-out rows lie.
    reach: float = 3.0
    kernel: Kernel = "gaussian"
    # A fold trains on one row in so many: for every setting, and then for the chosen one.
    search_step: int = 1
    validation_step: int = 1
    tolerance: float = TOLERANCE  # for the folds; the final SVM always has the usual one
    # If the projectors were chosen on the other folds, only the first gives a fair score.
    scores_first_fold: bool = False


class Setting(NamedTuple):
    projector: str
    sharpness: float
    penalty: float


@dataclass(frozen=True)
class Svm:
    """`weights` and `offsets` turn the kernel of each support vector into a logit of each class."""

    classes: tuple[str, ...]
    projection: Projection
    kernel: Kernel
    gamma: float
    support: Rows
    weights: Rows
    offsets: Rows
    reach: float
    setting: Setting
    validation: Evaluation
    grouped: bool  # False if the groups were too few, so that single examples were held out

    def probabilities(self, rows: Rows) -> Rows:
        points = self.projection(rows.astype(np.float64))
        kernel = kernel_matrix(self.kernel, self.gamma, points, self.support.astype(np.float64))
        return softmax(kernel @ self.weights + self.offsets, axis=1)


def train_svm(
    rows: Rows,
    labels: Sequence[str],
    groups: Sequence[object],
    search: Search,
    report: Callable[[float], None] = lambda share: None,
) -> Svm:
    classes, codes = encode(labels)
    folds, grouped = hold_out(codes, groups, FOLDS)
    validator = _Validator(rows, codes, folds, search)

    best: _Trial | None = None
    for done, name in enumerate(search.projectors, 1):
        trials = validator.trials(
            name, search.sharpnesses, search.penalties, MAX_SEARCHED, search.search_step
        )
        trial = min(trials, key=lambda trial: trial.loss)
        if best is None or trial.loss < best.loss * (1 - search.least_gain):
            best = trial
        report(0.8 * done / len(search.projectors))
    assert best is not None
    name, sharpness, penalty = best.setting
    if len(rows) > MAX_SEARCHED or search.search_step > search.validation_step:
        [best] = validator.trials(name, [sharpness], [penalty], MAX_FITTED, search.validation_step)
    report(0.95)

    chosen = even_sample(codes, MAX_FITTED)
    projection = search.projectors[name](rows[chosen], codes[chosen])
    points = projection(rows[chosen])
    gamma = sharpness / total_variance(points)
    [(duals, intercepts)] = _fits(search.kernel, gamma, points, codes[chosen], [penalty], TOLERANCE)
    supporting = duals.any(axis=1)
    scored = min(np.count_nonzero(folds[0]), MAX_HELD_OUT) if search.scores_first_fold else None
    truth, predicted = (
        [classes[at] for at in own[:scored]] for own in (best.codes, best.predicted)
    )
    return Svm(
        classes,
        projection,
        search.kernel,
        gamma,
        points[supporting],
        duals[supporting] @ best.matrix,
        intercepts @ best.matrix + best.offsets,
        best.reach,
        best.setting,
        evaluate(truth, predicted),
        grouped,
    )


@dataclass(frozen=True)
class _Trial:
    """How one setting did on the held-out examples, and the calibration that they gave."""

    setting: Setting
    loss: float
    matrix: Rows
    offsets: Rows
    reach: float
    codes: Indices
    predicted: Indices


@dataclass(frozen=True)
class _Validator:
    rows: Rows
    codes: Indices
    folds: list[Flags]
    search: Search

    def trials(
        self,
        projector: str,
        sharpnesses: Sequence[float],
        penalties: Sequence[float],
        most: int,
        step: int,
    ) -> Iterator[_Trial]:
        margins: dict[Setting, list[Rows]] = defaultdict(list)
        nearest: dict[Setting, list[Rows]] = defaultdict(list)
        held_codes = []
        for fold in self.folds:
            kept = np.flatnonzero(~fold)[one_in(step, self.codes[~fold])]
            kept = kept[even_sample(self.codes[kept], most)]
            held = np.flatnonzero(fold)[even_sample(self.codes[fold], MAX_HELD_OUT)]
            held_codes.append(self.codes[held])
            projection = self.search.projectors[projector](self.rows[kept], self.codes[kept])
            points = projection(self.rows[kept])
            held_points = projection(self.rows[held])
            for sharpness in sharpnesses:
                kind, gamma = self.search.kernel, sharpness / total_variance(points)
                fits = _fits(
                    kind, gamma, points, self.codes[kept], penalties, self.search.tolerance
                )
                for penalty, (duals, intercepts) in zip(penalties, fits, strict=True):
                    setting = Setting(projector, sharpness, penalty)
                    supporting = duals.any(axis=1)
                    support, duals = points[supporting], duals[supporting]
                    sums = kernel_matrix(kind, gamma, held_points, support) @ duals
                    margins[setting].append(sums + intercepts)
                    if self.search.reach < np.inf:
                        distances = squared_distances(held_points, support)
                        nearest[setting].append(distances.min(axis=1))
        codes = np.concatenate(held_codes)
        shares = np.bincount(self.codes) ** (1 - self.search.evenness)
        weights = shares[codes] / np.bincount(codes)[codes]
        weights /= weights.mean()
        for setting, by_fold in margins.items():
            held_margins = np.vstack(by_fold)
            matrix, offsets = calibrate(held_margins, codes, weights)
            probabilities = softmax(held_margins @ matrix + offsets, axis=1)
            loss = -np.mean(weights * np.log(probabilities[np.arange(len(codes)), codes] + 1e-6))
            if (reach := self.search.reach) < np.inf:
                reach *= max(float(np.quantile(np.concatenate(nearest[setting]), 0.99)), 1e-3)
            yield _Trial(setting, loss, matrix, offsets, reach, codes, probabilities.argmax(axis=1))


def unchecked() -> AbstractContextManager[None]:
    """Or scikit-learn would search the whole kernel matrix, and check its options, in each fit."""
    return config_context(assume_finite=True, skip_parameter_validation=True)


def _fits(
    kind: Kernel,
    gamma: float,
    points: Rows,
    codes: Indices,
    penalties: Sequence[float],
    tolerance: float,
) -> list[tuple[Rows, Rows]]:
    """One for each penalty. The kernel matrix lives only here, so there is never a second."""
    kernel = kernel_matrix(kind, gamma, np.asarray_chkfinite(points), points)
    with unchecked():
        return [_fit(kernel, codes, penalty, tolerance) for penalty in penalties]


def _fit(kernel: Rows, codes: Indices, penalty: float, tolerance: float) -> tuple[Rows, Rows]:
    """Each class against the rest: a dual coefficient for each example, and an intercept."""
    count = codes.max() + 1
    duals, intercepts = np.zeros((len(codes), count)), np.zeros(count)
    weights = np.bincount(codes)[codes] ** BALANCE
    for code in range(1 if count == 2 else count):
        # A larger cache gains little.
        svc = SVC(C=penalty, kernel="precomputed", tol=tolerance, cache_size=20)
        svc.fit(kernel, codes == code, sample_weight=weights / weights.mean())
        duals[svc.support_, code] = svc.dual_coef_[0]
        intercepts[code] = svc.intercept_[0]
    if count == 2:
        duals[:, 1], intercepts[1] = -duals[:, 0], -intercepts[0]
    return duals, intercepts
