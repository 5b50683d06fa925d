"""Which small shapes a still is made of: Fisher vectors (Perronnin et al.) of gradient blocks."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel

from roadside.arrays import Floats32

BLOCK_CELLS = 3  # twelve pixels, about a car in the middle distance
FLAT_GRADIENT = 0.4  # a block with less than this in each cell stays faint, being mostly noise
_MIN_LOG = -30.0  # denormal numbers are slow


def blocks_of(cells: Floats32) -> Floats32:
    """By row and column, the rooted and normalised histograms of each square of cells."""
    windows = sliding_window_view(cells, (BLOCK_CELLS, BLOCK_CELLS, cells.shape[2]))
    blocks = windows.reshape(*windows.shape[:2], -1)
    totals = blocks @ np.ones(blocks.shape[2], np.float32) + FLAT_GRADIENT * BLOCK_CELLS**2
    return np.sqrt(blocks / totals[..., None])


class Vocabulary(BaseModel):
    """The usual blocks of the training stills: a Gaussian mixture along their principal axes."""

    axes: list[list[float]]
    weights: list[float]
    means: list[list[float]]
    variances: list[list[float]]

    @cached_property
    def _arrays(self) -> list[Floats32]:
        tables = self.axes, np.c_[self.weights], self.means, self.variances
        return [np.asarray(table, np.float32) for table in tables]

    def describe(self, blocks: Floats32) -> Floats32:
        """How these blocks depart from each word, in their mean and in their spread."""
        axes, weights, means, variances = self._arrays
        points = (blocks @ axes).reshape(-1, axes.shape[1])
        powers = np.hstack([points, points**2])
        logs = np.hstack([means / variances, -0.5 / variances]) @ powers.T
        logs += np.log(weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(1)[:, None]
        shares = np.exp(np.maximum(logs - logs.max(axis=0), _MIN_LOG))
        shares /= shares.sum(axis=0) * len(points)
        mass = shares.sum(axis=1, keepdims=True)
        first, second = np.hsplit(shares @ powers, 2)
        shift = (first - means * mass) / np.sqrt(variances)
        spread = ((second - 2 * means * first + means**2 * mass) / variances - mass) / 2**0.5
        return (np.hstack([shift, spread]) / np.sqrt(weights)).ravel()
