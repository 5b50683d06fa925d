"""An excerpt as band energies: all that training needs of a pass, and too coarse for speech."""

import numpy as np

from edge_node.detection.events import Excerpt, Samples
from edge_node.detection.spectra import RATE_HZ, WINDOW, hop, power_spectra
from roadside.arrays import Floats32, Indices
from roadside.site.sensors import Channel

# Stored beside band energies. It rises when the edges, the window or the hop change.
BANDS_VERSION = 1

# For each channel, the mean square in each band (columns) of each 0.186 s frame (rows).
BandEnergies = dict[Channel, Floats32]

BIN_HZ = RATE_HZ / WINDOW
# A frame is the mean of two windows this far apart. One alone tapers half the sound away.
STAGGER = hop() // 2
# A rise and a fall take three frames to show.
SHORTEST_SAMPLES = WINDOW + STAGGER + 2 * hop()


def _edges(low_hz: float, high_hz: float, steps: int) -> Indices:
    """Geometric steps, as FFT bins. Low bands are single bins, which resolve engine harmonics."""
    return np.array(sorted({round(hz / BIN_HZ) for hz in np.geomspace(low_hz, high_hz, steps)}))


EDGES: dict[Channel, Indices] = {
    # The resampler is flat to 2300 Hz.
    "microphone": _edges(20, 2300, 160),
    # 95% of a vehicle's ground vibration lies under 100 Hz.
    "geophone": _edges(5, 240, 70),
}


def band_energies(excerpt: Excerpt) -> BandEnergies:
    """A rectangular filter bank over each channel that is long enough to show a pass."""
    return {
        channel: _filter_bank(samples, EDGES[channel])
        for channel, samples in excerpt.items()
        if len(samples) >= SHORTEST_SAMPLES
    }


def _filter_bank(samples: Samples, edges: Indices) -> Floats32:
    spare = (len(samples) - WINDOW - STAGGER) % hop()
    samples = samples[spare // 2 :]
    spectra = power_spectra(samples[:-STAGGER]) + power_spectra(samples[STAGGER:])
    energies: Floats32 = np.add.reduceat(spectra[:, : edges[-1]], edges[:-1], axis=1)
    energies /= 2
    return energies
