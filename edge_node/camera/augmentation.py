"""Data augmentation: copies of a training still with bad weather and camera faults added."""

import cv2
import numpy as np
from numpy.random import Generator

from edge_node.camera.still import Still
from roadside.arrays import Floats32

MAX_SHIFT_PIXELS = 4  # a mast in the wind


def augmented(still: Still, rng: Generator) -> Still:
    height, width = still.shape
    shift = np.c_[np.eye(2), rng.integers(-MAX_SHIFT_PIXELS, MAX_SHIFT_PIXELS + 1, 2)]
    moved = cv2.warpAffine(still, shift, (width, height), borderMode=cv2.BORDER_REFLECT)
    image = np.asarray(moved, np.float32)
    if rng.random() < 0.6:
        image += _smooth_field(still, rng, rng.uniform(0.1, 0.7)) * (rng.uniform(150, 255) - image)
    if rng.random() < 0.65:
        image += _clutter(still, rng) * (rng.uniform(190, 255) - image)
    if rng.random() < 0.5:
        image = np.asarray(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.4)))
    image *= rng.uniform(0.6, 1.05)
    image += rng.standard_normal(still.shape, np.float32) * (6 * rng.random() ** 3)
    return image.clip(0, 255).astype(np.uint8)


def _smooth_field(still: Still, rng: Generator, mean: float) -> Floats32:
    knots = (mean + rng.uniform(-0.15, 0.15, (3, 3))).clip(0, 1).astype(np.float32)
    return np.asarray(cv2.resize(knots, still.shape[::-1]))


def _clutter(still: Still, rng: Generator) -> Floats32:
    """The opacity of scattered marks, all specks or all strokes that lean one way."""
    count = int(100 * 15 ** rng.random())
    length, lean = rng.choice([0.0, rng.uniform(4, 24)]), rng.normal(0, 0.45)
    starts = rng.random((count, 2)) * still.shape[::-1]
    ends = starts + length * rng.uniform(0.5, 1, (count, 1)) * [np.sin(lean), np.cos(lean)]
    marks = np.stack([starts, ends], axis=1).astype(np.int32)
    mask = np.zeros_like(still)
    thickest = 1 if length else rng.integers(1, 5)
    for thickness, some in enumerate(np.array_split(marks, thickest), 1):
        cv2.polylines(mask, list(some), False, (255,), thickness)
    softened = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(0.2, 0.8))
    return np.asarray(softened) * np.float32(rng.uniform(0.4, 1) / 255)
