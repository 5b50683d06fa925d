"""How much of each cell lies on a light or a dark spot, at several sizes.

A vehicle is a spot. Lane marks, rails and kerbs are lines, which fill PHOG's bins just as well.
"""

import cv2
import numpy as np

from edge_node.camera.phog import cell_numbers
from edge_node.camera.still import Still
from roadside.arrays import Floats32

SIZES, SHRINK = 4, 0.6  # from a far car of four pixels to a near one of twenty
SMOOTHING_PIXELS = 1.2
# A bin for each octave of the root of the Hessian's determinant, from just over JPEG's noise.
STRENGTHS = 0.044 * 2.0 ** np.arange(5)
# Logarithms make a car in shade equal one in the sun; the offset keeps black's noise down.
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 12)
_BINS = 2 * (len(STRENGTHS) + 1)


def blob_cells(still: Still, side: int) -> Floats32:
    """For `side` by `side` cells, the share of the still at each size, strength and sign."""
    image = cv2.LUT(still, _LOGARITHMS)
    sizes = []
    for _ in range(SIZES):
        smooth = cv2.GaussianBlur(image, (0, 0), SMOOTHING_PIXELS)
        xx, yy, xy = (
            np.asarray(cv2.Sobel(smooth, -1, *orders)) for orders in ((2, 0), (0, 2), (1, 1))
        )
        determinant = xx * yy - xy * xy
        bins = (xx + yy > 0).view(np.uint8)
        for strength in STRENGTHS.tolist():
            bins += 2 * (determinant > strength**2).view(np.uint8)
        slots = cell_numbers(bins.shape, side, side) * _BINS + bins
        counts = np.bincount(slots.ravel(), minlength=side * side * _BINS)
        sizes.append(counts.reshape(side, side, _BINS) / bins.size)
        image = cv2.resize(image, None, fx=SHRINK, fy=SHRINK, interpolation=cv2.INTER_AREA)
    return np.concatenate(sizes, axis=2, dtype=np.float32)
