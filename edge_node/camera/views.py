"""Whether a still shows a view that the model was trained on. If not, the camera was turned."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel

from edge_node.camera.phog import BINS, gradient_cells
from edge_node.camera.still import Still
from roadside.arrays import Floats32

_SIZE, _CELLS = (160, 128), (12, 16)  # so coarse that vehicles and a swaying mast hardly show
_KEPT = 48
# Of the likeness that nearly all training stills have. On UCSD, synthetic snow leaves over 0.55,
# and a turn by a quarter of the picture under 0.5.
_LEAST_SHARE, _NEARLY_ALL = 0.5, 0.05


class KnownViews(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    """The edges of some training stills. A model of release 0.2.0 or earlier has none."""

    edges: bytes = b""
    least_likeness: float = 0.0

    @classmethod
    def of(cls, stills: Sequence[Still], groups: Sequence[str]) -> Self:
        """A still is compared only with other groups, as a new still would be."""
        edges, names = np.stack([_edges(still) for still in stills]), np.array(groups)
        kept = np.unique(np.linspace(0, len(stills) - 1, _KEPT).astype(int))
        likeness = np.where(names[:, None] == names[kept], 0, edges @ edges[kept].T).max(axis=1)
        return cls(
            edges=edges[kept].astype("<f2").tobytes(),
            least_likeness=_LEAST_SHARE * float(np.quantile(likeness, _NEARLY_ALL)),
        )

    def problem(self, still: Still) -> str | None:
        if not self.edges:
            return None
        edges = _edges(still)
        if (self._known.reshape(-1, len(edges)) @ edges).max() < self.least_likeness:
            return "the picture is not the view that the model was trained on"
        return None

    @cached_property
    def _known(self) -> Floats32:
        return np.frombuffer(self.edges, "<f2").astype(np.float32)


def _edges(still: Still) -> Floats32:
    """A unit vector. Which side of an edge is brighter changes with the light, so is left out."""
    small = np.asarray(cv2.resize(still, _SIZE, interpolation=cv2.INTER_AREA), np.uint8)
    cells = np.sqrt(gradient_cells(small, *_CELLS).reshape(-1, 2, BINS // 2).sum(axis=1))
    edges = (cells - cells.mean(axis=0)).ravel()
    return np.asarray(edges / (np.linalg.norm(edges) or 1), np.float32)
