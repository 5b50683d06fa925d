"""The recipe of Cao Wei (2010): each window's spectrum is classed alone, and the majority wins."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from edge_node.detection.events import Excerpt
from edge_node.detection.spectra import power_spectra
from roadside.arrays import Floats32
from roadside.site.sensors import Channel

Window = Literal[256, 512, 1024, 2048, 4096]

# Lets the mean probability break a tie, and nothing more.
TIE_BREAK = 1e-3


class PaperRecipe(BaseModel):
    name: Literal["paper"] = "paper"
    channels: tuple[Channel, ...]
    window: Window

    def rows(self, excerpt: Excerpt) -> Floats32:
        """For each window, each channel's FFT magnitudes at unit length."""
        bins = self.window // 256 * 51  # up to 988 Hz
        channels = []
        for channel in self.channels:
            samples = np.pad(excerpt[channel], (0, max(0, self.window - len(excerpt[channel]))))
            power = power_spectra(samples, self.window)[:, 1 : bins + 1]
            channels.append(np.sqrt(power / (power.sum(axis=1, keepdims=True) + 1e-30)))
        windows = min(map(len, channels))
        return np.hstack([magnitudes[:windows] for magnitudes in channels])

    def decide(self, probabilities: Floats32) -> Floats32:
        """Each class's share of the windows."""
        votes = np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1])
        shares = votes + TIE_BREAK * probabilities.mean(axis=0)
        return shares / shares.sum()
