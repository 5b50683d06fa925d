"""Whether a still shows anything. With no edges in it, any model would see a free road."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel

from edge_node.camera.still import Still
from roadside.arrays import Floats32

TILES = 8, 6
# Each limit lies beyond the stills of UCSD and Singapore, by night and in synthetic weather too.
DARK, BRIGHT, MIN_DETAIL = 14, 245, 0.8  # grey levels
MIN_LIT_SHARE = 0.1  # more than a caption covers
# A scene has about as much detail at each size. Noise has only fine, and a blur only coarse.
MAX_FINE, MIN_MIDDLE = 5.0, 0.25  # against the coarse
# How much of what a camera usually shows may be lost to blankness, and to glare.
MAX_BLANK, MAX_GLARE = 0.5, 0.4


class VisibilityLimits(BaseModel):
    """How much of this camera's picture must show. The defaults let almost anything pass."""

    least_detailed_share: float = 0.02
    most_bright_share: float = 0.95

    @classmethod
    def usual_in(cls, stills: Sequence[Still]) -> Self:
        """Bare tarmac or a white sky is then no fault, in a view that always has them."""
        detailed = np.quantile([_detailed_share(still) for still in stills], 0.05)
        bright = np.quantile([_bright_share(still) for still in stills], 0.95)
        return cls(
            least_detailed_share=detailed * (1 - MAX_BLANK),
            most_bright_share=bright + (1 - bright) * MAX_GLARE,
        )

    def problem(self, still: Still) -> str | None:
        if np.count_nonzero(still > DARK) < MIN_LIT_SHARE * still.size:
            return "the picture is black"
        if _bright_share(still) > self.most_bright_share:
            return "the picture is washed out by glare"
        if _detailed_share(still) < self.least_detailed_share:
            return "the picture is blank, blurred or only noise"
        return None


def _bright_share(still: Still) -> float:
    return int(np.count_nonzero(still > BRIGHT)) / still.size


def _detailed_share(still: Still) -> float:
    image = still.astype(np.float32)
    medium = np.asarray(cv2.resize(image, (96, 72), interpolation=cv2.INTER_AREA), np.float32)
    small = np.asarray(cv2.resize(medium, (32, 24), interpolation=cv2.INTER_AREA), np.float32)
    fine, middle, coarse = _detail(image), _detail(medium), _detail(small)
    natural = (fine < MAX_FINE * coarse) & (middle > MIN_MIDDLE * coarse)
    return float(np.mean(natural & (coarse > MIN_DETAIL)))


def _detail(image: Floats32) -> Floats32:
    """In each tile, how far a pixel lies from the mean of its neighbours."""
    departures = cv2.absdiff(image, cv2.blur(image, (3, 3)))
    return np.asarray(cv2.resize(departures, TILES, interpolation=cv2.INTER_AREA))
