"""The shipped networks that judge a pair's curves. See models/curves.md."""

from functools import cache

import numpy as np

from edge_node.detection.pair.networks import CurveNetworks
from roadside.system.shipped import shipped


@cache
def load_curve_networks() -> CurveNetworks:
    with np.load(shipped("models") / "curves.npz") as file:
        vehicle, slope = (
            [file[name].astype(np.float32) for name in file if name.startswith(network)]
            for network in ("vehicle", "slope")
        )
    return CurveNetworks(vehicle, slope)
