"""What the widths of its passes say of a vehicle's speed and lane.

In the open, a pass stays within 3 dB of its peak while the vehicle covers twice its distance from
the node. Each node's distance to each lane is learnt, and so is whether this law holds at the site.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from roadside.arrays import MAD_TO_SD, Flags, Floats


class WidthRecord(BaseModel):
    """One window. All are of logarithms."""

    # By node, for backward and for forward vehicles: their number, and their median distance.
    lanes: dict[str, tuple[tuple[int, float], tuple[int, float]]] = {}
    freedom: int = 0
    distance_sd: float = 0.0  # within one lane at one node
    width_sd: float = 0.0  # at one node


def log_distances(widths_s: Floats, slowness: Floats) -> Floats:
    return np.log(widths_s / (2 * np.abs(slowness) + 1e-6))


def width_record(
    nodes: Sequence[str], widths_s: Floats, slowness: Floats, own: Flags
) -> WidthRecord:
    """The arrays have a row for each node, and a column for each vehicle."""
    widths_s = np.where(own, widths_s, 1)
    distances = log_distances(widths_s, slowness)
    ways = np.stack([own & (slowness < 0), own & (slowness > 0)])
    medians, errors = _about_medians(distances, ways)
    if not len(errors):
        return WidthRecord()
    backward, forward = (
        zip(counts.tolist(), way.round(1).tolist(), strict=True)
        for counts, way in zip(ways.sum(axis=2), medians, strict=True)
    )
    return WidthRecord(
        lanes=dict(zip(nodes, zip(backward, forward, strict=True), strict=True)),
        freedom=len(errors),
        distance_sd=round(MAD_TO_SD * float(np.median(errors)), 2),
        width_sd=round(MAD_TO_SD * float(np.median(_about_medians(np.log(widths_s), own)[1])), 2),
    )


def _about_medians(values: Floats, known: Flags) -> tuple[Floats, Floats]:
    """The median of each row, and how far the other values lie from theirs."""
    if not known.any():
        return np.zeros(known.shape[:-1]), np.empty(0)
    counts, ordered = known.sum(axis=-1, keepdims=True), np.sort(np.where(known, values, np.inf))
    medians = np.take_along_axis(ordered, counts // 2, axis=-1)
    medians[counts == 0] = 0
    ranks = np.arange(known.shape[-1])
    return medians[..., 0], np.abs(ordered - medians)[(ranks < counts) & (ranks != counts // 2)]


class WidthLaw:
    def __init__(self, history: Sequence[WidthRecord], least_freedom: int) -> None:
        self._history = history
        freedoms = [record.freedom for record in history]
        self.holds = sum(freedoms) >= least_freedom
        self.distance_sd = self.width_sd = 1.0
        if self.holds:
            spreads = [(record.distance_sd, record.width_sd) for record in history]
            sds = np.average(spreads, axis=0, weights=freedoms).round(2)
            self.distance_sd, self.width_sd = max(float(sds[0]), 0.05), float(sds[1])
            self.holds = self.distance_sd < self.width_sd

    def lanes(self, nodes: Sequence[str]) -> Floats:
        """Each node's log distance to the backward and the forward lane; NaN if never heard."""
        unseen = (0, 0), (0, 0)
        rows = np.array([[each.lanes.get(n, unseen) for n in nodes] for each in self._history])
        counts, totals = rows[..., 0].sum(axis=0), rows.prod(axis=3).sum(axis=0)
        with np.errstate(invalid="ignore"):
            # One vehicle at the mean of both lanes stands in for a lane that has had none.
            either = totals.sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
        return ((totals + either) / (counts + 1)).round(2)
