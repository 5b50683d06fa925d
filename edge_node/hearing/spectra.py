"""The signal path of Cao Wei (2010): 4960 Hz, Hamming windows that overlap by 10%, FFT."""

from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from edge_node.hearing.events import Samples

RATE_HZ = 4960
WINDOW = 1024


def hop(window: int = WINDOW) -> int:
    return window - window // 10


def resample(samples: Samples, rate_hz: float) -> Samples:
    """A whole clip at 4960 Hz, as the listener would hear it."""
    return soxr.resample(samples - samples[:1], rate_hz, RATE_HZ)


@cache
def _hamming(window: int) -> Samples:
    taper = np.hamming(window)
    return (taper * np.sqrt(2 / (window * np.sum(taper**2)))).astype(np.float32)


def power_spectra(samples: Samples, window: int = WINDOW) -> Samples:
    """One row for each whole window. A row adds up to the window's mean square."""
    frames = sliding_window_view(samples, window)[:: hop(window)]
    spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * _hamming(window))
    return spectra.real**2 + spectra.imag**2
