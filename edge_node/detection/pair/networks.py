"""Two small networks that read a curve's patch. See models/curves.md."""

from dataclasses import dataclass

import numpy as np

from edge_node.detection.networks import Layers, run
from edge_node.detection.pair.correlogram import STEP_S
from edge_node.detection.pair.search import AHEAD, Candidates
from roadside.arrays import Floats, Floats32

LOG_SLOPE_UNIT = 0.2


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
