"""Synthetic fog, rain and snow to test with. Training degrades its stills by other code."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Picture = NDArray[Any]  # rows, columns, colours; 0 to 255


def fog(picture: Picture, rng: Generator) -> Picture:
    """Koschmieder's law, with distance growing up the picture, and some scatter."""
    distance = np.linspace(1.0, 0.35, len(picture), dtype=np.float32)[:, None, None]
    clear = np.exp(-rng.uniform(1.0, 2.0) * distance)
    return cv2.GaussianBlur(picture, (0, 0), 0.8) * clear + rng.uniform(190, 230) * (1 - clear)


def rain(picture: Picture, rng: Generator) -> Picture:
    """A dull scene, drops smeared by the exposure, and a few blurs where the lens is wet."""
    height, width = picture.shape[:2]
    length = int(rng.integers(9, 22))
    turn = cv2.getRotationMatrix2D((length / 2, length / 2), -rng.uniform(20, 70), 1)
    smear = cv2.warpAffine(np.eye(length, dtype=np.float32), turn, (length, length))
    drops = (rng.random((height, width)) < rng.uniform(0.004, 0.012)).astype(np.float32)
    streaks = np.asarray(cv2.filter2D(drops, -1, 0.4 * smear)).clip(0, 1)[..., None]
    wet = cv2.resize((rng.random((9, 12)) < 0.08).astype(np.float32), (width, height))[..., None]
    dull = 0.7 * picture + 20
    seen = dull + streaks * (230 - dull)
    return seen + wet * (cv2.GaussianBlur(seen, (0, 0), 2.5) - seen)


def snow(picture: Picture, rng: Generator) -> Picture:
    """A pale scene behind round flakes at three distances."""
    seen = 0.75 * picture + 55
    for radius, share in (0.6, 0.008), (1.0, 0.002), (1.8, 0.0004):
        centres = rng.random(picture.shape[:2]) < share * rng.uniform(0.6, 1.6)
        flakes = cv2.GaussianBlur(centres.astype(np.float32), (0, 0), radius) * (8 * radius**2)
        seen += flakes.clip(0, 1)[..., None] * (250 - seen)
    return seen


WEATHERS: dict[str, Callable[[Picture, Generator], Picture]] = {
    "fog": fog,
    "rain": rain,
    "snow": snow,
}


def as_jpeg(picture: Picture, weather: str, rng: Generator) -> bytes:
    seen = WEATHERS[weather](picture.astype(np.float32), rng).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
