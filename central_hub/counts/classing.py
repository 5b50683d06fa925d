"""Who gave the vehicles their classes, and so whether those support a share of heavy vehicles."""

import math
from dataclasses import dataclass

import numpy as np

from roadside.arrays import Floats, Ints

UNTAUGHT = "passby's untaught rule"
_FEWEST_BY_MODEL = 20  # with fewer, one mistake moves the share by over 5 points


@dataclass(frozen=True)
class Classing:
    model: str | None = None  # None if the labels came with another counter's file
    checked: bool = False  # whether a tally has been compared with it
    trusted_from_s: float = -math.inf  # earlier labels are a model's that cannot tell heavy ones

    def heavy_share(self, heavy: Ints, classed: Ints, count: Ints) -> Floats:
        """NaN unless at least half of the vehicles are known to be light or heavy."""
        enough = (classed >= (_FEWEST_BY_MODEL if self.model else 1)) & (2 * classed >= count)
        return heavy / np.where(enough, classed, np.nan)
