"""Histograms by cell, of gradient direction and of spots, and the quadtree over them."""

from functools import cache

import cv2
import numpy as np

from edge_node.camera.still import Still
from roadside.arrays import Floats32, Indices

BINS = 8
# Canny's usual thresholds for 8-bit images. The paper names none.
CANNY_LOW, CANNY_HIGH = 50, 150
# Contrast is measured over a quarter of the still, since fog and shade change across it.
CONTRAST_WINDOW = (81, 81)
MIN_CONTRAST = 2.0  # in grey levels: about what JPEG adds to a blank wall
SIZES, SHRINK = 4, 0.6  # from a far car of four pixels to a near one of twenty
SMOOTHING_PIXELS = 1.2
# A bin for each octave of the root of the Hessian's determinant, from just over JPEG's noise.
STRENGTHS = 0.044 * 2.0 ** np.arange(5)
# Logarithms make a car in shade equal one in the sun; the offset keeps black's noise down.
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 12)
_BLOB_BINS = 2 * (len(STRENGTHS) + 1)


def published_phog(still: Still, depth: int) -> Floats32:
    """Zhai and Jia: edge pixels only, weighted by magnitude, in levels 0 to `depth`; sum 1."""
    edges = cv2.Canny(still, CANNY_LOW, CANNY_HIGH, L2gradient=True) > 0
    magnitude, turns = _gradients(still, aperture=3)
    side = 2**depth
    cells = cell_numbers(still.shape, side, side)
    slots = cells[edges] * BINS + (turns[edges] * BINS).astype(int) % BINS
    finest = np.bincount(slots, magnitude[edges], side * side * BINS).reshape(side, side, BINS)
    row = np.concatenate([level.ravel() for level in pyramid(finest.astype(np.float32), depth)])
    return row / (row.sum() or 1)


def gradient_cells(still: Still, rows: int, columns: int) -> Floats32:
    """Each cell's mean gradient in each direction, against the contrast around it.

    Every pixel counts, shared between its two nearest bins, so no threshold can hide a car in fog.
    """
    detail = still.astype(np.float32)
    detail -= cv2.blur(detail, CONTRAST_WINDOW)
    detail /= cv2.blur(np.abs(detail), CONTRAST_WINDOW) + MIN_CONTRAST
    magnitude, turns = _gradients(detail, aperture=1)
    place = turns.ravel() * BINS
    lower = np.minimum(place.astype(np.int32), BINS - 1)
    above = magnitude.ravel() * (place - lower.astype(np.float32))
    slots = cell_numbers(still.shape, rows, columns).ravel() * BINS + lower
    below_sums, above_sums = (
        np.bincount(slots, weights, rows * columns * BINS).reshape(rows, columns, BINS)
        for weights in (magnitude.ravel() - above, above)
    )
    sums = below_sums + np.roll(above_sums, 1, axis=2)
    return (sums * (rows * columns / still.size)).astype(np.float32)


def pyramid(finest: Floats32, depth: int) -> list[Floats32]:
    """The sums of `finest` within each cell of a quadtree, for levels 0 to `depth`."""
    levels = [finest]
    for side in (2**level for level in range(depth, -1, -1)):
        rows, columns, bins = levels[-1].shape
        bands = levels[-1].reshape(side, rows // side, columns, bins).sum(axis=1)
        levels.append(bands.reshape(side, side, columns // side, bins).sum(axis=2))
    return levels[:0:-1]


def _gradients(image: Still | Floats32, aperture: int) -> tuple[Floats32, Floats32]:
    """Magnitude, and direction as a share of a full turn."""
    across = cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=aperture)
    down = cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=aperture)
    magnitude, angle = cv2.cartToPolar(across, down)
    return np.asarray(magnitude), np.asarray(angle) / np.float32(2 * np.pi)


@cache
def cell_numbers(shape: tuple[int, int], rows: int, columns: int) -> Indices:
    """For each pixel, its cell, counted along the rows."""
    height, width = shape
    row, column = np.arange(height) * rows // height, np.arange(width) * columns // width
    return row[:, None] * columns + column


def blob_cells(still: Still, side: int) -> Floats32:
    """For `side` by `side` cells, the share on a light or dark spot of each size and strength.

    A vehicle is a spot. Lane marks, rails and kerbs are lines, which fill PHOG's bins just as well.
    """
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
        slots = cell_numbers(bins.shape, side, side) * _BLOB_BINS + bins
        counts = np.bincount(slots.ravel(), minlength=side * side * _BLOB_BINS)
        sizes.append(counts.reshape(side, side, _BLOB_BINS) / bins.size)
        image = cv2.resize(image, None, fx=SHRINK, fy=SHRINK, interpolation=cv2.INTER_AREA)
    return np.concatenate(sizes, axis=2, dtype=np.float32)
