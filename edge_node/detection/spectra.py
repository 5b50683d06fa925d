"""The signal path of Cao Wei (2010): 4960 Hz, Hamming windows that overlap by 10%, FFT."""

from functools import cache

import numpy as np
import soxr
from numpy.typing import NDArray

from edge_node.detection.events import Samples

RATE_HZ = 4960
RATES_HZ = (50, 768_000)  # what a source may have
WINDOW = 1024
SILENCE = 1e-20  # stands in for a power of zero


def hop(window: int = WINDOW) -> int:
    return window - window // 10


FRAME_S = hop() / RATE_HZ


def resample(samples: Samples, rate_hz: float) -> Samples:
    """A whole clip at 4960 Hz, as the listener would hear it."""
    return soxr.resample(samples - samples[:1], rate_hz, RATE_HZ)


@cache
def _hamming(window: int) -> Samples:
    taper = np.hamming(window)
    return (taper * np.sqrt(2 / np.sum(taper**2))).astype(np.float32)


def complex_spectra(samples: Samples, window: int, step: int = 0) -> NDArray[np.complex64]:
    """One row for each whole window. They start `step` samples apart, or else one hop."""
    step, size, samples = step or hop(window), samples.itemsize, np.ascontiguousarray(samples)
    count = max(0, (len(samples) - window) // step + 1)
    frames = np.ndarray((count, window), samples.dtype, samples, strides=(step * size, size))
    tapered = frames - np.einsum("ij->i", frames)[:, None] / np.float32(window)
    tapered *= _hamming(window)
    # Only with a float32 scale, which "ortho" gives, does NumPy keep the FFT in float32.
    return np.fft.rfft(tapered, norm="ortho")  # type: ignore[return-value]


def power_spectra(samples: Samples, window: int = WINDOW, step: int = 0) -> Samples:
    """As `complex_spectra`. A row adds up to the window's mean square."""
    spectra = complex_spectra(samples, window, step)
    parts = spectra.view(spectra.real.dtype)
    parts *= parts
    return spectra.real + spectra.imag


def band_power(samples: Samples, band_hz: tuple[float, float]) -> Samples:
    """Each window's mean square within a band."""
    low, high = (round(edge_hz * WINDOW / RATE_HZ) for edge_hz in band_hz)
    parts = complex_spectra(samples, WINDOW).view(np.float32)[:, 2 * low : 2 * high]
    return np.einsum("ij,ij->i", parts, parts)
