"""The baseline for counting with one microphone: every clear peak of the sound level is a pass."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, find_peaks, sosfilt

BAND_HZ = (200, 2300)
SMOOTHING_S = 0.25  # the Gaussian's standard deviation
# The second is the best on hours 07 and 08 of the real road, which is fast. It would count a
# slow, uneven pass twice. A search over band, smoothing, gap and floor found none better there.
PROMINENCE_DB, ROAD_PROMINENCE_DB = 1.0, 0.1
LEAST_GAP_S = 0.8
FLOOR_PERCENTILE, OVER_FLOOR_DB = 10, 8.0
FRAME_S = 0.05  # well under the smoothing, so its value hardly matters
_BLOCK_FRAMES = 100  # filtering in blocks is faster, and needs little memory


def level_peaks(
    samples: np.ndarray, rate_hz: float, prominence_db: float = PROMINENCE_DB
) -> list[float]:
    """The times of the passes, in seconds from the first sample."""
    sections = butter(4, BAND_HZ, "bandpass", fs=rate_hz, output="sos")
    frame = round(FRAME_S * rate_hz)
    frame_s, state, powers = frame / rate_hz, np.zeros((len(sections), 2)), []
    frames = samples[: len(samples) // frame * frame].reshape(-1, frame)
    for first in range(0, len(frames), _BLOCK_FRAMES):
        band, state = sosfilt(sections, frames[first : first + _BLOCK_FRAMES].ravel(), zi=state)
        powers.append(np.vecdot(band.reshape(-1, frame), band.reshape(-1, frame)) / frame)
    level_db = 10 * np.log10(np.concatenate(powers) + 1e-20)
    level_db = gaussian_filter1d(level_db, SMOOTHING_S / frame_s)
    peaks, _ = find_peaks(
        level_db,
        height=np.percentile(level_db, FLOOR_PERCENTILE) + OVER_FLOOR_DB,
        prominence=prominence_db,
        distance=round(LEAST_GAP_S / frame_s),
    )
    return ((peaks + 0.5) * frame_s).tolist()
