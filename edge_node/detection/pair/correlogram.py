"""How much sound comes from each bearing, step by step: GCC-PHAT (Knapp and Carter, 1976).

A bearing is given as its sine: the delay between the microphones as a share of the longest
possible. It is -1 far along the road on the first microphone's side, and 0 straight ahead.
"""

import numpy as np
from numpy.typing import NDArray

from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ, SILENCE
from roadside.arrays import Floats, Floats32

Spectra = NDArray[np.complex64]
# Whole numbers add up exactly, so sums over time do not depend on where a block begins.
Rows = NDArray[np.int32]

SOUND_SPEED_M_S = 343.0  # at 20 °C
FRAME = 128  # short, since a fast vehicle's delay changes by a period of 2 kHz in twice this
STEP = 2 * FRAME
STEP_S = STEP / RATE_HZ
BAND = slice(7, 59)  # 270 to 2250 Hz: above most wind, and below the resampler's edge
HERTZ = np.fft.rfftfreq(FRAME, 1 / RATE_HZ)
BEARING_STEP = 0.1
BEARINGS = np.arange(-11, 12) * BEARING_STEP
FULL = 1024  # a row's value for perfect coherence

_FINE = np.arange(-23, 24) * BEARING_STEP / 2
_PEAK_WIDTH_S = 66e-6  # the standard deviation of the peak that replaces the strongest source
# A Tukey window. Frames do not overlap, so it must keep most of each.
_TAPER = np.sin(np.pi / 2 * np.minimum(1, (FRAME / 2 - abs(np.arange(FRAME) - 63.5)) / 32)) ** 2


def spectra_of(samples: Samples) -> Spectra:
    """Of each frame. Needs one sample more, as differences keep rumble out of the higher bins."""
    frames = np.diff(samples).reshape(-1, FRAME)
    frames *= _TAPER.astype(np.float32)
    return np.fft.rfft(frames, norm="ortho")  # type: ignore[return-value]


def phases_of(first: Spectra, second: Spectra) -> Spectra:
    """For each step, the mean of its frames' cross spectra, each bin scaled to a size of 1."""
    cross = first * second.conj()
    cross *= 0.5 / (np.abs(cross) + np.float32(SILENCE))
    return cross[::2] + cross[1::2]


def power_of(spectra: Spectra) -> Floats32:
    """For each step, within the band."""
    parts = spectra[:, BAND].view(np.float32)
    powers: Floats32 = np.einsum("ij,ij->i", parts, parts)
    return powers[::2] + powers[1::2] + np.float32(SILENCE)


def steering(delays_s: Floats) -> Floats32:
    """The matrix that takes a band's phases, as real and imaginary parts, to coherences."""
    angles = 2 * np.pi * HERTZ[BAND, None] * delays_s
    parts = np.stack((np.cos(angles), -np.sin(angles)), axis=1) / len(angles)
    return parts.reshape(-1, len(delays_s)).astype(np.float32)


class Correlator:
    def __init__(self, spacing_m: float) -> None:
        delays_s = _FINE * spacing_m / SOUND_SPEED_M_S
        fine = steering(delays_s)
        pooling = np.maximum(0, 1 - abs(_FINE[:, None] - BEARINGS) / BEARING_STEP) / 2 * FULL
        self._steering = np.hstack((fine, fine @ pooling), dtype=np.float32)
        response = fine.T @ fine * len(fine) / 2
        peak = np.exp(-(((delays_s[:, None] - delays_s) / _PEAK_WIDTH_S) ** 2) / 2)
        self._side_lobes = ((response - peak) @ pooling).astype(np.float32)

    def rows(self, phases: Spectra, signs: Floats32) -> tuple[Rows, Floats32]:
        """Each step's coherence at `BEARINGS`, and that of its strongest source.

        That source's side lobes are taken out (one round of CLEAN; Högbom, 1974), or they would
        hide a weaker vehicle. Steps come in twos, and each two are multiplied by themselves,
        since BLAS rounds differently for each size of matrix.
        """
        parts = phases[:, BAND].view(np.float32)
        both = (parts.reshape(-1, 2, parts.shape[1]) @ self._steering).reshape(
            -1, self._steering.shape[1]
        )
        both *= signs[:, None]
        strongest = both[:, : len(_FINE)].argmax(axis=1)
        coherence = both[np.arange(len(both)), strongest]
        rows = both[:, len(_FINE) :] - coherence[:, None] * self._side_lobes[strongest]
        return np.rint(rows).astype(np.int32), coherence
