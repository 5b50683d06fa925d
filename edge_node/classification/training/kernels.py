"""Kernel matrices, which take most of training's memory."""

from typing import Literal

import numpy as np

from edge_node.classification.training.projection import Rows

Kernel = Literal["gaussian", "polynomial"]

POLYNOMIAL_DEGREE = 3
ROWS_IN_BLOCK = 256  # a few megabytes, which stay in the cache


def kernel_matrix(kind: Kernel, gamma: float, points: Rows, others: Rows) -> Rows:
    """In double precision, as libsvm reads it. Filled by blocks, so that there is no other copy."""
    matrix = np.empty((len(points), len(others)))
    for start in range(0, len(points), ROWS_IN_BLOCK):
        block = slice(start, start + ROWS_IN_BLOCK)
        if kind == "polynomial":
            matrix[block] = (gamma * points[block] @ others.T + 1) ** POLYNOMIAL_DEGREE
        else:
            matrix[block] = np.exp(-gamma * squared_distances(points[block], others))
    return matrix


def squared_distances(points: Rows, others: Rows) -> Rows:
    """In the points' own precision, as a node takes them. scikit-learn's would double it."""
    distances = -2 * points @ others.T
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def total_variance(points: Rows) -> float:
    """The scale that gamma is set against."""
    return float(points.var(axis=0).sum()) or 1.0
