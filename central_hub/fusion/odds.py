"""Fusion adds log odds, and needs them as probabilities."""

import numpy as np

from roadside.arrays import Floats


def chance_of(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2
