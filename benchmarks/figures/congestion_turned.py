"""Congestion from a camera that was turned

A model learns the middle 70% of each UCSD still in two folds. The third fold is then read through
the same window, moved left, right, up and down, so all that comes into view is real. A turn is a
share of the window. The four directions are pooled.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge_node.camera.model import CongestionModel
from edge_node.camera.still import Region, read_still
from edge_node.camera.training import CongestionMethod, LabelledStill, train_on_stills
from roadside.labels import UNKNOWN
from testkit.harness import Figure
from testkit.real_stills import stills_of

_WINDOW = 0.7
_WAYS = (1, 0), (-1, 0), (0, 1), (0, -1)


def measure() -> Iterator[Figure]:
    rows, method = stills_of("ucsd"), CongestionMethod(region=_moved(0, 0))
    examples = [
        LabelledStill(read_still(row.path, row.path, method.region, method.size), *row[1:3])
        for row in rows
        if row.fold != 3
    ]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(train_on_stills(examples, method)[0])
        model = CongestionModel(path)
    for turn in 0, 0.05, 0.1, 0.15, 0.2:
        outcomes = []
        for region in {_moved(turn * x, turn * y) for x, y in _WAYS}:
            for row in (row for row in rows if row.fold == 3):
                still = read_still(row.path, row.path, region, method.size)
                label = model.classify(model.header.features(still)).label
                outcomes.append((label not in (row.label, UNKNOWN), label == UNKNOWN))
        wrong, unknown = np.mean(outcomes, axis=0)
        what = f"Turned by {turn:.0%}: stills with a wrong level; unknown"
        yield Figure(what, "real", f"{wrong:.1%}; {unknown:.0%}")


def _moved(right: float, down: float) -> Region:
    left, top = ((1 - _WINDOW) / 2 + _WINDOW * share for share in (right, down))
    return Region(left, top, left + _WINDOW, top + _WINDOW)
