"""The default recipe: band energies pooled over a pass into one vector.

Each channel gives the parts of `Parts`, in order. All but the level are free of the gain.
"""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from edge_node.features.bands import EDGES, BandEnergies, band_energies
from edge_node.hearing.events import Excerpt
from roadside.site.sensors import Channel

Vector = NDArray[np.float32]

# Change over time is noisy in a narrow band, so it is measured in these few wide ones.
WIDE_BANDS: dict[Channel, int] = {"microphone": 14, "geophone": 8}
# 70 dB under the pass: what lies below is the recorder's noise, or a filter's stop band.
FLOOR = 1e-7
SILENCE = 1e-20


class Parts(NamedTuple):
    level: Vector  # of the whole pass
    spectrum: Vector  # each band's mean
    motion: Vector  # each wide band's spread, change from window to window, rise and fall


class PooledRecipe(BaseModel):
    name: Literal["default"] = "default"
    channels: tuple[Channel, ...]
    frames: int  # how many windows it reads, from the middle of an excerpt

    def rows(self, excerpt: Excerpt) -> NDArray[np.float32]:
        return self.pool(band_energies(excerpt))[np.newaxis]

    def pool(self, energies: BandEnergies) -> Vector:
        return np.concatenate(
            [part for channel in self.channels for part in self.parts(energies, channel)]
        )

    def parts(self, energies: BandEnergies, channel: Channel) -> Parts:
        start = max(0, (len(energies[channel]) - self.frames) // 2)
        bands = energies[channel][start : start + self.frames]
        frames, third = len(bands), len(bands) // 3
        level = bands.sum(keepdims=True)[0] / frames + SILENCE
        bands = bands / level + FLOOR
        wide = np.log(np.add.reduceat(bands, _wide_starts(channel), axis=1))
        middle = wide[third:-third].mean(axis=0)
        motion = [
            wide.std(axis=0),
            np.abs(wide[1:] - wide[:-1]).mean(axis=0),
            middle - wide[:third].mean(axis=0),
            middle - wide[-third:].mean(axis=0),
        ]
        return Parts(np.log(level), np.log(bands).mean(axis=0), np.concatenate(motion))


@cache
def _wide_starts(channel: Channel) -> NDArray[np.intp]:
    edges = EDGES[channel]
    wanted = np.geomspace(edges[0], edges[-1], WIDE_BANDS[channel], endpoint=False)
    return np.unique(edges.searchsorted(wanted))
