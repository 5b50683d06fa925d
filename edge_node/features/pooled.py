"""The default recipe: band energies pooled over a pass into one vector."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from edge_node.features.bands import BandEnergies, band_energies
from edge_node.hearing.events import Excerpt
from roadside.site.sensors import Channel


class PooledRecipe(BaseModel):
    name: Literal["default"] = "default"
    channels: tuple[Channel, ...]
    frames: int

    def rows(self, excerpt: Excerpt) -> NDArray[np.float32]:
        return self.pool(band_energies(excerpt))[np.newaxis]

    def pool(self, energies: BandEnergies) -> NDArray[np.float32]:
        return np.concatenate([_pool(energies[name], self.frames) for name in self.channels])


def _pool(energies: NDArray[np.float32], frames: int) -> NDArray[np.float32]:
    start = max(0, (len(energies) - frames) // 2)
    energies = energies[start : start + frames]
    total = energies.sum() / len(energies) + 1e-20
    wide = np.log(np.add.reduceat(energies, np.arange(0, energies.shape[1], 3), 1) / total + 1e-7)
    third = len(wide) // 3
    middle = wide[third:-third].mean(0)
    parts = [wide.mean(0), wide.std(0), np.abs(np.diff(wide, axis=0)).mean(0)]
    return np.concatenate([*parts, middle - wide[:third].mean(0), middle - wide[-third:].mean(0)])
