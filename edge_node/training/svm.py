"""A Gaussian SVM for any rows of features: grouped search, then calibration on held-out groups."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances

from edge_node.training.projection import Projection, Rows

Indices: TypeAlias = NDArray[np.intp]


@dataclass(frozen=True)
class Svm:
    classes: tuple[str, ...]
    projection: Projection
    gamma: float
    support: Rows
    weights: Rows
    offsets: Rows
    reach: float

    def probabilities(self, rows: Rows) -> Rows:
        distances = euclidean_distances(self.projection(rows), self.support, squared=True)
        return softmax(np.exp(-self.gamma * distances) @ self.weights + self.offsets, axis=1)
