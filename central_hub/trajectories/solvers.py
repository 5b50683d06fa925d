"""Minimise ||Ax - y||^2 + gamma * sum |x_i|^p, for a stack of problems at once.

`columns` is (problems, columns of A, length), `targets` is (problems, length), and the
coefficients come back as (problems, columns of A).
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from roadside.arrays import Floats

Solver = Literal["half", "reweighted", "l1", "l2"]

_SETTLED = 1e-3  # the change in a round of steps, as a share of the largest coefficient
_STEPS, _MOST_ROUNDS = 10, 100
_START_GAMMA = 2.0  # of the l2 answer from which the descent starts; for columns of unit length
_ROUNDING = 1e-12
_REWEIGHTINGS, _WEIGHT_FLOOR = 3, 0.01


def half_threshold(z: Floats, t: Floats | float) -> Floats:
    """The x that minimises (x - z)^2 + t * |x|^(1/2), for each z."""
    kept = np.abs(z) > 54 ** (1 / 3) / 4 * t ** (2 / 3)
    third = np.where(kept, np.abs(z) / 3, np.inf)
    angle = np.arccos(t / 8 / (third * np.sqrt(third)))
    return 2 / 3 * z * kept * (1 + np.cos(2 * np.pi / 3 - 2 / 3 * angle))


def lower_bound(gamma: float, column_squares: Floats, norm: Floats, start_cost: Floats) -> Floats:
    """The least size of a nonzero coefficient at a local minimum (Chen, Xu and Ye, 2010)."""
    curvature = (gamma / (8 * column_squares)) ** (2 / 3)
    descent = (gamma / (4 * norm)) ** 2 / start_cost
    return np.maximum(curvature, descent)


def solve_half(
    columns: Floats, targets: Floats, gamma: float, nonzeros: int | None = None
) -> Floats:
    """p = 1/2, by half thresholding. With `nonzeros`, gamma is steered to keep that many."""
    gram = columns @ columns.mT
    # The cost has many local minima, and zero is always one of them.
    solved = x = solve_l2(columns, targets, _START_GAMMA)
    errors = (x[:, None] @ columns)[:, 0] - targets
    start_cost = np.vecdot(errors, errors) + gamma * np.sqrt(np.abs(x)).sum(axis=1)
    norm_squares = np.linalg.eigvalsh(gram)[:, -1:]
    step = 0.99 / norm_squares
    keep = np.eye(x.shape[1], dtype=x.dtype) - step[:, :, None] * gram
    pull = step * _times(columns, targets)
    moving = np.arange(len(x))
    for _ in range(_MOST_ROUNDS):
        before, t = x, gamma * step[moving]
        for _ in range(_STEPS):
            z = _times(keep, x) + pull
            x = half_threshold(z, t if nonzeros is None else _t_keeping(z, nonzeros))
        going = np.abs(x - before).max(axis=1) > _SETTLED * np.abs(x).max(axis=1)
        solved[moving] = x
        moving, x, keep, pull = moving[going], x[going], keep[going], pull[going]
        if not len(moving):
            break
    if nonzeros is None:
        squares = gram.diagonal(axis1=1, axis2=2)
        least = lower_bound(gamma, squares, np.sqrt(norm_squares), start_cost[:, None])
        solved[np.abs(solved) < least] = 0
    return solved


def solve_l2(columns: Floats, targets: Floats, gamma: float) -> Floats:
    ridge = columns @ columns.mT + gamma * np.eye(columns.shape[1], dtype=columns.dtype)
    return np.linalg.solve(ridge, columns @ targets[:, :, None])[:, :, 0].astype(ridge.dtype)


def solve_l1(columns: Floats, targets: Floats, gamma: float) -> Floats:
    """By least-angle regression, since coordinate descent crawls among columns so alike."""
    from sklearn.linear_model import lars_path

    alpha = gamma / (2 * targets.shape[1])  # scikit-learn halves the mean square
    answers = (
        lars_path(own.T, target, alpha_min=alpha, method="lasso", return_path=False)
        for own, target in zip(columns.astype(float), targets.astype(float), strict=True)
    )
    x = np.array([x for *_, x in answers], columns.dtype)
    return np.where(np.abs(x) > _ROUNDING, x, 0)


def solve_reweighted(columns: Floats, targets: Floats, gamma: float) -> Floats:
    """p = 1/2, by l1 problems that each weigh a coefficient by the penalty's slope at the last."""
    x = solve_l1(columns, targets, gamma)
    for _ in range(_REWEIGHTINGS):
        freedom = 2 * np.sqrt(np.abs(x) + _WEIGHT_FLOOR)
        x = freedom * solve_l1(columns * freedom[:, :, None], targets, gamma)
    return x


SOLVERS: dict[Solver, Callable[[Floats, Floats, float], Floats]] = {
    "half": solve_half,
    "reweighted": solve_reweighted,
    "l1": solve_l1,
    "l2": solve_l2,
}


def _t_keeping(z: Floats, count: int) -> Floats:
    first_dropped = np.sort(np.pad(np.abs(z), ((0, 0), (count, 0))))[:, -count - 1, None]
    return 96**0.5 / 9 * (first_dropped * 1.0001) ** 1.5  # rounding must not let it through


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]
