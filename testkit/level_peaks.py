"""The baseline for counting with one microphone: every clear peak of the sound level is a pass."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, find_peaks, sosfilt

# These suit a fast road. A lower prominence counts a slow, uneven pass twice.
BAND_HZ = (200, 2300)
SMOOTHING_S = 0.25  # the Gaussian's standard deviation
PROMINENCE_DB = 1.0
LEAST_GAP_S = 0.8
FLOOR_PERCENTILE, OVER_FLOOR_DB = 10, 8.0
FRAME_S = 0.05  # well under the smoothing, so its value hardly matters


def level_peaks(samples: ArrayLike, rate_hz: float) -> list[float]:
    """The times of the passes, in seconds from the first sample."""
    band = sosfilt(butter(4, BAND_HZ, "bandpass", fs=rate_hz, output="sos"), samples)
    frame = round(FRAME_S * rate_hz)
    frame_s = frame / rate_hz
    power = np.square(band[: len(band) // frame * frame]).reshape(-1, frame).mean(axis=1)
    level_db = gaussian_filter1d(10 * np.log10(power + 1e-20), SMOOTHING_S / frame_s)
    peaks, _ = find_peaks(
        level_db,
        height=np.percentile(level_db, FLOOR_PERCENTILE) + OVER_FLOOR_DB,
        prominence=PROMINENCE_DB,
        distance=round(LEAST_GAP_S / frame_s),
    )
    return ((peaks + 0.5) * frame_s).tolist()
