"""Two small networks that read a curve's patch. See models/curves.md."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_node.detection.pair.correlogram import STEP_S
from edge_node.detection.pair.search import AHEAD, Candidates
from roadside.arrays import Floats, Floats32

Layers = Sequence[Floats32]  # in each, the last row is the bias
LOG_SLOPE_UNIT = 0.2


def run(layers: Layers, inputs: Floats32) -> Floats:
    """A row of outputs for each row of inputs, of which only the first columns may be read."""
    values = inputs[:, None, : len(layers[0]) - 1]  # row by row, so that each rounds the same
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    return (values @ layers[-1][:-1] + layers[-1][-1])[:, 0].astype(float)


@dataclass(frozen=True)
class CurveNetworks:
    vehicle: Layers  # the logit of a vehicle; the x of its middle; the change of log slope
    slope: Layers  # a further change of log slope; the log of that change's standard deviation

    def judge(self, patches: Floats32, found: Candidates) -> tuple[Floats, Candidates]:
        """For each candidate, the logit that it is a vehicle, and the curve of its middle."""
        logits, middles, changes = run(self.vehicle, patches).T
        shifts = (middles / abs(found.slopes) / STEP_S).clip(-AHEAD, AHEAD)
        slopes = found.slopes * np.exp(changes * LOG_SLOPE_UNIT)
        return logits, found._replace(shifts=shifts, slopes=slopes)

    def measure(self, patches: Floats32, curves: Candidates) -> tuple[Floats, Floats]:
        """Each slope, and its standard deviation as a share of it."""
        changes, log_sds = run(self.slope, patches).T
        return curves.slopes * np.exp(changes * LOG_SLOPE_UNIT), np.exp(log_sds) * LOG_SLOPE_UNIT
