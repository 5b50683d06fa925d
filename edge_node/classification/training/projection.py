"""The linear map in front of an SVM: scaling, PCA, filter banks and selections are all one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Projection:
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
