"""From a still to the row of features that an SVM reads."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import BaseModel

from edge_node.camera.phog import blob_cells, gradient_cells, published_phog, pyramid
from edge_node.camera.shapes import Vocabulary, blocks_of
from edge_node.camera.still import Still
from roadside.arrays import Floats32

GRID = 64, 80  # rows and columns of four-pixel cells
BLOB_DEPTH = 2


class PhogRecipe(BaseModel):
    SIZE: ClassVar = 300, 300

    name: Literal["paper"] = "paper"
    depth: int

    def row(self, still: Still) -> Floats32:
        return published_phog(still, self.depth)


class DefaultRecipe(BaseModel):
    """PHOG of every pixel, with blobs and shapes, all square-rooted."""

    SIZE: ClassVar = 320, 256

    name: Literal["default"] = "default"
    depth: int
    vocabulary: Vocabulary

    def parts(self, still: Still) -> dict[str, list[Floats32]]:
        """The levels of each kind's pyramid, the whole still first."""
        cells = gradient_cells(still, *GRID)
        quarters = [
            [self.vocabulary.describe(quarter) for quarter in np.hsplit(half, 2)]
            for half in np.vsplit(blocks_of(cells), 2)
        ]
        return {
            "phog": pyramid(cells, self.depth),
            "blobs": pyramid(blob_cells(still, 2**BLOB_DEPTH), BLOB_DEPTH),
            "shapes": pyramid(np.array(quarters), 1),
        }

    def row(self, still: Still) -> Floats32:
        row = np.concatenate([lv.ravel() for levels in self.parts(still).values() for lv in levels])
        return np.copysign(np.sqrt(np.abs(row)), row)
