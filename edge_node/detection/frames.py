"""What the pass network reads of each 93 ms of sound: band levels, and how noise-like they are."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_node.detection.spectra import RATE_HZ, SILENCE, hop
from roadside.arrays import Floats32

SHORT_WINDOW = 256  # 52 ms: a bark or a footstep spans only a few
STEP = 2 * hop(SHORT_WINDOW)  # a frame is two such windows
STEP_S = STEP / RATE_HZ

# FFT bins of 19.4 Hz, from 39 Hz to the 2300 Hz up to which the resampler is flat.
BAND_EDGES = np.array([2, 5, 10, 15, 21, 28, 37, 47, 59, 72, 86, 102, 119])
BANDS = len(BAND_EDGES) - 1
FIRST_LEVEL_BAND = 2  # the level is taken from 200 Hz, above most wind
FIRST_TYRE_BAND = 6  # from 700 Hz
_WIDE_EDGES = (4, 21, 59, 117)
FEATURES = BANDS + 3 * (len(_WIDE_EDGES) - 1)

RECENT_FRAMES = 48  # the network is told the loudest and the quietest of these
_MEAN_FRAMES = 16

_BINS = BAND_EDGES[-1]
_WIDTHS = np.diff(_WIDE_EDGES).astype(np.float32)
_DECIBELS = np.float32(10 / np.log(10))


def frame_features(spectra: Floats32) -> Floats32:
    """A row for each two power spectra: the level of each band in dB, then three measures of
    texture in each of three wide bands. Tyre noise is steady and has no lasting narrow peaks."""
    powers = spectra[: len(spectra) // 2 * 2, :_BINS] + np.float32(SILENCE)
    bands = np.add.reduceat(powers[::2] + powers[1::2], BAND_EDGES[:-1], axis=1) / 2
    wide = np.log(_sum_wide(powers))
    logs = np.log(powers)
    peaks = np.zeros_like(logs)
    # One long row is faster than many short ones. No band holds the bins where they join.
    row = logs.ravel()
    peaks.ravel()[2:-2] = row[2:-2] - (row[:-4] + row[4:]) / 2
    flutter = np.abs(wide[::2] - wide[1::2])
    peakiness = wide - np.log(_WIDTHS) - _sum_wide(logs) / _WIDTHS
    tonality = _sum_wide(peaks[::2] * peaks[1::2]) / _WIDTHS
    return np.hstack(
        [_DECIBELS * np.log(bands), flutter, (peakiness[::2] + peakiness[1::2]) / 2, tonality]
    )


def sound_level_db(bands_db: Floats32, first_band: int = FIRST_LEVEL_BAND) -> Floats32:
    """The level up to 2300 Hz, of each row of frames or of band levels."""
    powers = np.exp(bands_db[..., first_band:BANDS] / _DECIBELS)
    return _DECIBELS * np.log(powers.sum(axis=-1))


def network_input(frames: Floats32) -> Floats32:
    """A column of numbers near 1 for each frame from the `RECENT_FRAMES`th on.

    Only differences of level are kept, so the microphone's gain does not matter.
    """
    levels_db = sound_level_db(frames)
    recent_db = sliding_window_view(levels_db, RECENT_FRAMES).T
    count, level_db = recent_db.shape[1], recent_db[-1]
    columns = np.ascontiguousarray(frames.T)
    sums_db = columns[:BANDS, 1 - count - _MEAN_FRAMES :]
    for width in (1, 2, 4, 8):  # a running sum would round differently for each block size
        sums_db = sums_db[:, width:] + sums_db[:, :-width]
    bands_db, texture = columns[:BANDS, -count:], columns[BANDS:, -count:]
    return np.vstack(
        [
            (bands_db - sums_db / _MEAN_FRAMES).clip(-30, 30) / 5,
            (bands_db - level_db).clip(-35, 20) / 10 + 1,
            np.log(np.maximum(texture[:6], 0) + 0.2) + 0.7,
            np.arcsinh(texture[6:]),
            np.maximum(level_db - recent_db.max(axis=0), -30) / 8,
            np.minimum(level_db - recent_db.min(axis=0), 30) / 10,
        ]
    )


def _sum_wide(bins: Floats32) -> Floats32:
    bands = pairwise(_WIDE_EDGES)
    return np.array([np.einsum("ij->i", bins[:, low:high]) for low, high in bands]).T
