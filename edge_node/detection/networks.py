"""Runs the detector's small networks in NumPy, which spares a node 30 MB for an ONNX runtime.

BLAS rounds differently for each size of matrix. So that the size of the blocks changes no result,
each row or frame is always multiplied in a matrix of the same size, and at the same place in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadside.arrays import Floats, Floats32

Layers = Sequence[Floats32]  # in each, the last row is the bias

EMBEDDING = 24
# The frames that the pass network reads around each one. Those ahead delay every vote.
BEHIND, AHEAD = 42, 18
DILATIONS = (1, 2, 4, 8, 2)  # with the first layer, these reach AHEAD frames each way
PAST_DILATION = (BEHIND - AHEAD) // 2
_TILE_FRAMES = 32  # more would cost a live node more, and fewer a replay


def run(layers: Layers, inputs: Floats32) -> Floats:
    """A row of outputs for each row of inputs, of which only the first columns may be read."""
    values = inputs[:, None, : len(layers[0]) - 1]
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    return (values @ layers[-1][:-1] + layers[-1][-1])[:, 0].astype(float)


@dataclass(frozen=True)
class PassNetwork:
    """Dilated convolutions over time, with residual links. See models/detector.md."""

    name: str  # changes whenever the weights do
    layers: Layers  # each has the rows of its earliest tap first

    def scores(self, columns: Floats32, end: int) -> Floats32:
        """From `network_input` to a row for each frame: two logits, then the embedding.

        `end` counts the stream's frames, up to the last column.
        """
        first, *residual, to_embedding, to_logits = self.layers
        hidden = _convolve(first, columns, 1, end)
        crops = zip((*DILATIONS, PAST_DILATION), (*DILATIONS, 2 * PAST_DILATION), strict=True)
        for layer, (dilation, crop) in zip(residual, crops, strict=True):
            change = np.maximum(_convolve(layer, hidden, dilation, end), 0)
            hidden = np.add(change, hidden[:, crop : crop + change.shape[1]], out=change)
        embedding = np.maximum(_convolve(to_embedding, hidden, 1, end), 0)
        return np.concatenate((_convolve(to_logits, embedding, 1, end), embedding)).T


def _convolve(layer: Floats32, columns: Floats32, dilation: int, end: int) -> Floats32:
    channels = len(columns)
    taps = len(layer) // channels
    count = columns.shape[1] - (taps - 1) * dilation
    start, spare = (end - count) % _TILE_FRAMES, -end % _TILE_FRAMES
    inputs = np.zeros((len(layer), start + count + spare), np.float32)
    inputs[-1] = 1
    for tap in range(taps):
        delayed = columns[:, tap * dilation : tap * dilation + count]
        inputs[tap * channels : (tap + 1) * channels, start : start + count] = delayed
    outputs = np.empty((layer.shape[1], inputs.shape[1]), np.float32)
    np.matmul(layer.T, _tiles(inputs), out=_tiles(outputs))
    return outputs[:, start : start + count]


def _tiles(columns: Floats32) -> Floats32:
    return columns.reshape(len(columns), -1, _TILE_FRAMES).swapaxes(0, 1)
