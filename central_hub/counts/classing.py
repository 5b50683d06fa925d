"""Who gave the vehicles their classes, and so whether those support a share of heavy vehicles."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from roadside.arrays import Floats, Ints
from roadside.labels import HEAVY, kind_of

UNTAUGHT = "passby's untaught rule"
TAUGHT = "the models that were taught at the site"
_THEN = ", and later by "
_FEWEST_BY_MODEL = 20  # with fewer, one mistake moves the share by over 5 points


@dataclass(frozen=True)
class Classing:
    model: str | None = None  # None if the labels came with another counter's file
    checked: bool = False  # whether a tally has been compared with it
    trusted_from_s: float = -math.inf  # earlier labels are a model's that cannot tell heavy ones

    @classmethod
    def by_model(cls, name: str, classes: Iterable[str]) -> "Classing":
        """One that was never shown a heavy vehicle would always find none."""
        knows_heavy = HEAVY in map(kind_of, classes)
        return cls(name, trusted_from_s=-math.inf if knows_heavy else math.inf)

    @classmethod
    def in_turn(cls, parts: Sequence["Classing"]) -> "Classing":
        """Of a period in which each followed the one before."""
        models = dict.fromkeys(name for part in parts for name in (part.model or "").split(_THEN))
        trusted_from_s = max(part.trusted_from_s for part in parts)
        return cls(_THEN.join(filter(None, models)), parts[-1].checked, trusted_from_s)

    def heavy_share(self, heavy: Ints, classed: Ints, count: Ints) -> Floats:
        """NaN unless at least half of the vehicles are known to be light or heavy."""
        enough = (classed >= (_FEWEST_BY_MODEL if self.model else 1)) & (2 * classed >= count)
        return heavy / np.where(enough, classed, np.nan)
