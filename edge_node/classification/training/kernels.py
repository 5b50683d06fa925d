"""The space that an SVM works in: a linear map of the features, and a kernel matrix over that."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.floating[Any]]
Kernel = Literal["gaussian", "polynomial"]

POLYNOMIAL_DEGREE = 3
ROWS_IN_BLOCK = 256  # a few megabytes, which stay in the cache


@dataclass(frozen=True)
class Projection:
    """Scaling, PCA, filter banks and selections are all one linear map."""

    centre: Rows
    matrix: Rows  # features by dimensions

    @classmethod
    def standardising(cls, rows: Rows, matrix: Rows | None = None) -> Self:
        """`matrix`, or else every feature, scaled so that each dimension varies alike."""
        matrix = np.eye(rows.shape[1], dtype=np.float32) if matrix is None else matrix
        spread = (rows @ matrix).std(axis=0)
        # A constant dimension gets a weight of zero, not an infinite one.
        return cls(rows.mean(axis=0), matrix / np.where(spread > 1e-6, spread, np.inf))

    def __call__(self, rows: Rows) -> Rows:
        return (rows - self.centre) @ self.matrix


def principal_axes(rows: Rows) -> tuple[Rows, Rows]:
    """The axes as columns, the widest first, and the variance along each."""
    variances, axes = np.linalg.eigh(np.cov(rows, rowvar=False))
    return axes[:, ::-1], np.maximum(variances[::-1], 0)


def kernel_matrix(kind: Kernel, gamma: float, points: Rows, others: Rows) -> Rows:
    """In double precision, as libsvm reads it. Filled by blocks, so that there is no other copy."""
    matrix = np.empty((len(points), len(others)))
    left, right = (points, others.T) if kind == "polynomial" else _distance_factors(points, others)
    for start in range(0, len(points), ROWS_IN_BLOCK):
        block = slice(start, start + ROWS_IN_BLOCK)
        if kind == "polynomial":
            matrix[block] = (gamma * left[block] @ right + 1) ** POLYNOMIAL_DEGREE
        else:
            exponents = -gamma * left[block] @ right
            matrix[block] = np.exp(exponents, out=exponents)
    return matrix


def squared_distances(points: Rows, others: Rows) -> Rows:
    """In the points' own precision, as a node takes them. scikit-learn's would double it."""
    distances = np.matmul(*_distance_factors(points, others))
    return np.maximum(distances, 0, out=distances)


def _distance_factors(points: Rows, others: Rows) -> tuple[Rows, Rows]:
    """Two matrices whose product is the squared distances, which saves passes over those."""
    left = [-2 * points, np.vecdot(points, points), np.ones_like(points[:, 0])]
    right = [others, np.ones_like(others[:, 0]), np.vecdot(others, others)]
    return np.column_stack(left), np.column_stack(right).T


def total_variance(points: Rows) -> float:
    """The scale that gamma is set against."""
    return float(points.var(axis=0).sum()) or 1.0
