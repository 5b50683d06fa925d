"""The default recipe: band energies pooled over a pass into one vector."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from edge_node.classification.features.bands import EDGES, BandEnergies, band_energies
from edge_node.detection.events import Excerpt
from edge_node.detection.spectra import SILENCE
from roadside.arrays import Floats32, Indices
from roadside.site.sensors import Channel

# Change over time is noisy in a narrow band, so it is measured in these few wide ones.
WIDE_BANDS: dict[Channel, int] = {"microphone": 14, "geophone": 8}
# A microphone's level is taken above 115 Hz, clear of wind and of its own bass cut.
LEVEL_FROM_BAND: dict[Channel, int] = {"microphone": 20, "geophone": 0}
# 70 dB under the pass: what lies below is the recorder's noise, or a filter's stop band.
FLOOR = 1e-7


class Parts(NamedTuple):
    """One channel's features, in natural logarithms of power. Only the level follows the gain."""

    level: Floats32
    spectrum: Floats32  # each band's mean
    motion: Floats32  # each wide band's spread, change from frame to frame, rise and fall
    harmonics: Floats32  # for each octave or so, how well narrow peaks last from frame to frame


class PooledRecipe(BaseModel):
    name: Literal["default"] = "default"
    channels: tuple[Channel, ...]
    frames: int  # how many it reads, from the middle of an excerpt

    def rows(self, excerpt: Excerpt) -> Floats32:
        return self.pool(band_energies(excerpt, self.frames))[np.newaxis]

    def decide(self, probabilities: Floats32) -> Floats32:
        return probabilities[0]

    def pool(self, energies: BandEnergies) -> Floats32:
        return np.concatenate(
            [part for channel in self.channels for part in self.parts(energies, channel)]
        )

    def parts(self, energies: BandEnergies, channel: Channel) -> Parts:
        start = max(0, (len(energies[channel]) - self.frames) // 2)
        bands = energies[channel][start : start + self.frames]
        over_time, over_steps = _time_weights(len(bands))
        wide_starts, widths = _wide_starts(channel), np.diff(EDGES[channel]).astype(np.float32)
        level = bands[:, LEVEL_FROM_BAND[channel] :].sum(keepdims=True)[0] / len(bands) + SILENCE
        bands = bands / level + FLOOR
        wide = np.log(np.add.reduceat(bands, wide_starts, axis=1))
        mean, rise, fall = over_time @ wide
        spread = np.sqrt(over_time[0] @ np.square(wide - mean))
        change = over_steps @ np.abs(wide[1:] - wide[:-1])
        density = np.log(bands / widths)
        peaks = density[:, 2:-2] - (density[:, :-4] + density[:, 4:]) / 2
        lasting = np.add.reduceat(over_steps @ (peaks[1:] * peaks[:-1]), wide_starts[:-1:2])
        motion = np.concatenate([spread, change, rise, fall])
        return Parts(np.log(level), over_time[0] @ density, motion, np.arcsinh(lasting))


@cache
def _time_weights(frames: int) -> tuple[Floats32, Floats32]:
    """Weights of frames for the mean, the rise and the fall, and of steps for their mean."""
    first, middle, last = thirds = np.zeros((3, frames), np.float32)
    third = frames // 3
    first[:third] = middle[third:-third] = last[-third:] = 1
    thirds /= thirds.sum(axis=1, keepdims=True)
    over_time = np.array([np.full(frames, 1 / frames), middle - first, middle - last], np.float32)
    return over_time, np.full(frames - 1, 1 / (frames - 1), np.float32)


@cache
def _wide_starts(channel: Channel) -> Indices:
    edges = EDGES[channel]
    wanted = np.geomspace(edges[0], edges[-1], WIDE_BANDS[channel], endpoint=False)
    return np.array(sorted(set(edges.searchsorted(wanted))))
