"""A geophone's samples at 4960 Hz, for a third of soxr's cost.

Nothing reads a geophone above 1000 Hz. So the filter need only be flat that far, and stop what
would fold back that far, which takes few taps. It is a polyphase filter, written as matrix
products: each 0.1 s of input is a row, and each of 31 matrices gives 16 of that row's outputs.
"""

import math
from functools import cache

import numpy as np

from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ
from roadside.arrays import Floats32

FLAT_HZ, STOP_DB = 1000, 125  # it stops as well as soxr does
# Kaiser's formulas for the window of a sinc (Oppenheim and Schafer, section 7.6).
_HALF_S = (STOP_DB - 8) / (2.285 * 2 * math.pi * (RATE_HZ - 2 * FLAT_HZ)) / 2
_BETA = 0.1102 * (STOP_DB - 8.7)

_ROWS_PER_S, _GROUPS, _OUTPUTS = 10, 31, 16
# BLAS rounds differently for each size of matrix, so rows are always multiplied in the same tiles.
_TILE_ROWS = 20
_TILE_OUTPUTS = _TILE_ROWS * _GROUPS * _OUTPUTS
_HIGHEST_HZ = 96_000  # the matrices grow with the rate


class GroundDecimator:
    def __init__(self, rate_hz: float, offset: float) -> None:
        """`offset` is taken away from each sample."""
        self._offset = offset
        self._rate_hz, self._reach = int(rate_hz), math.ceil(_HALF_S * rate_hz)
        self._held: Samples = np.zeros(self._reach, np.float32)  # what the first tile reads
        self._given = 0  # of that tile's outputs

    @staticmethod
    def suits(rate_hz: float) -> bool:
        return RATE_HZ < rate_hz <= _HIGHEST_HZ and rate_hz % _ROWS_PER_S == 0

    def push(self, samples: Samples, last: bool = False) -> Samples:
        row, weights = self._rate_hz // _ROWS_PER_S, _weights(self._rate_hz)
        tile, count = _TILE_ROWS * row, len(self._held) + len(samples)
        if last:
            ready = round((count - self._reach) * RATE_HZ / self._rate_hz)
        else:
            ready = max(0, (count - 2 * self._reach) * RATE_HZ // self._rate_hz)
        if len(samples) > tile and not last:  # a part of a tile would be multiplied twice
            ready -= ready % _TILE_OUTPUTS
        tiles = math.ceil(ready / _TILE_OUTPUTS)
        inputs = np.empty(max(count, tiles * tile + row), np.float32)
        inputs[: len(self._held)], inputs[count:] = self._held, 0
        np.subtract(samples, self._offset, out=inputs[len(self._held) : count])
        shape = tiles, _GROUPS, _TILE_ROWS, weights.shape[1]
        strides = [inputs.itemsize * step for step in (tile, row // _GROUPS, row, 1)]
        outputs = np.empty((tiles, _TILE_ROWS, _GROUPS, _OUTPUTS), np.float32)
        windows = np.ndarray(shape, np.float32, inputs, strides=strides)
        np.matmul(windows, weights, out=outputs.swapaxes(1, 2))
        fresh = outputs.ravel()[self._given : ready]
        done, self._given = divmod(ready, _TILE_OUTPUTS)
        self._held = inputs[done * tile : count].copy()
        return fresh


@cache
def _weights(rate_hz: int) -> Floats32:
    """For each group of outputs, a row for each input that it reads."""
    row, reach = rate_hz // _ROWS_PER_S, math.ceil(_HALF_S * rate_hz)
    step = row // _GROUPS
    width = row - (_GROUPS - 1) * step + 2 * reach
    groups, inputs, outputs = np.ogrid[:_GROUPS, :width, :_OUTPUTS]
    apart_s = (groups * step + inputs - reach) / rate_hz - (groups * _OUTPUTS + outputs) / RATE_HZ
    weights, near = np.zeros(apart_s.shape, np.float32), np.abs(apart_s) < _HALF_S
    window = np.i0(_BETA * np.sqrt(1 - (apart_s[near] / _HALF_S) ** 2)) / np.i0(_BETA)
    weights[near] = np.sinc(apart_s[near] * RATE_HZ) * window * RATE_HZ / rate_hz
    return weights
