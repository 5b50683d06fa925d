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


def band_energies(excerpt: Excerpt, most_frames: int | None = None) -> BandEnergies:
    """A rectangular filter bank over the middle of each channel long enough to show a pass."""
    return {
        channel: _filter_bank(samples, EDGES[channel], most_frames)
        for channel, samples in excerpt.items()
        if len(samples) >= SHORTEST_SAMPLES
    }


def _filter_bank(samples: Samples, edges: Indices, most_frames: int | None) -> Floats32:
    hops, spare = divmod(len(samples) - WINDOW - STAGGER, hop())
    frames = min(hops + 1, most_frames or hops + 1)
    samples = samples[spare // 2 + (hops + 1 - frames) // 2 * hop() :]
    spectra = power_spectra(samples[: WINDOW + frames * hop() - STAGGER], step=STAGGER)
    spectra = spectra[::2, : edges[-1]] + spectra[1::2, : edges[-1]]
    energies: Floats32 = np.add.reduceat(spectra, edges[:-1], axis=1)
    energies /= 2
    return energies
