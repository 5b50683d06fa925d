"""From a JPEG or PNG to the small grey still that a recipe reads."""

import math
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from roadside.errors import UserError

Still = NDArray[np.uint8]

MAX_PIXELS = 70_000_000  # enough for a 64-megapixel phone; a PNG takes 280 MB to decode
Image.MAX_IMAGE_PIXELS = None  # ours is the lower limit, and gives no warning on the way


class Region(NamedTuple):
    """The part of the upright image to look at, in shares of its width and height."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0


def read_still(
    source: Path | BinaryIO, name: object, region: Region, size: tuple[int, int]
) -> Still:
    """The region, stretched to `size`, which is width and height."""
    left, top, right, bottom = region
    side = math.ceil(max(size[0] / (right - left), size[1] / (bottom - top)))
    try:
        pixels = _decode(source, name, side)
    except (OSError, ValueError, SyntaxError) as error:  # the last is Pillow's for a broken PNG
        if isinstance(error, OSError) and error.filename:
            raise UserError.from_os_error(error) from error
        raise UserError(name, "is not a whole JPEG or PNG image", "Replace it") from error
    height, width = pixels.shape
    rows = slice(int(top * height), math.ceil(bottom * height))
    pixels = pixels[rows, int(left * width) : math.ceil(right * width)]
    # Averaging over areas is right for shrinking, but would enlarge into blocks with edges.
    shrinks = pixels.size > size[0] * size[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=method))


def _decode(source: Path | BinaryIO, name: object, side: int) -> Still:
    with Image.open(source, formats=("JPEG", "PNG")) as image:
        if image.width * image.height > MAX_PIXELS:
            cause = f"is too large, at {image.width} x {image.height}"
            raise UserError(name, cause, f"Keep images within {MAX_PIXELS // 10**6} megapixels")
        image.draft("L", (side, side))  # a JPEG then skips its colour and needless detail
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "I;16":  # which `convert` would clip, not scale
            return (np.asarray(image) >> 8).astype(np.uint8)
        image.info.pop("transparency", None)
        return np.asarray(image.convert("L"))
