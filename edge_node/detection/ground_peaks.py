"""Finds passes in a geophone's level, frame by frame.

The smoothed level is followed from trough to peak. A peak is a pass once

- it stands clear of the trough before it and of the noise floor,
- the level has fallen again, and
- nothing louder has followed within the least time between two vehicles.

A level that rises and stays up, as with a parked engine, becomes the new trough.
"""

import math
from collections import deque

import numpy as np

from edge_node.detection.events import Samples
from edge_node.detection.peaks import FLOOR_WINDOW_S, Peak, quantiles
from edge_node.detection.spectra import FRAME_S, SILENCE, WINDOW, band_power, hop
from roadside.arrays import Floats32

# These were chosen on real geophone recordings.
BAND_HZ = (8, 100)
SMOOTHING = (0.06, 0.13, 0.19, 0.24, 0.19, 0.13, 0.06)  # weights of neighbouring frames
SWING_DB = 6.0  # the rise before a peak, and the fall after it
FLOOR_SHARE, OVER_FLOOR_DB = 0.3, 10.0
APART_S = 1.5

LONGEST_FALL_S = 10.0  # a truck at 10 km/h, 10 m away, has faded in half of this
# A real pass has a ragged top, whose centre times it better than its highest point does.
TOP_DB, TOP_FRAMES = 1.0, 7
# Power for each hertz, low band over high: about 1 in real background, and 15 to 10,000 in passes.
MIN_BAND_RATIO = 4.0
_HIGH_BAND_HZ = (150, 450)
_REACH = len(SMOOTHING) // 2 + 1  # with the median's


class GroundPeakFinder:
    def __init__(self) -> None:
        self._samples: Samples = np.empty(0, np.float32)  # not yet in a frame
        self._powers: Floats32 = np.empty(0, np.float32)  # those that the next level needs
        self._levels_db: deque[float] = deque(maxlen=round(FLOOR_WINDOW_S / FRAME_S))
        self._frame = -1  # of the newest smoothed level
        self._trough_db = math.inf
        self._top: int | None = None  # the frame of the peak being followed
        self._top_db = self._after_db = 0.0

    @property
    def floor_db(self) -> float | None:
        return quantiles(np.array(self._levels_db), FLOOR_SHARE)[0] if self._levels_db else None

    @property
    def settled_sample(self) -> float:
        return _sample_of((self._frame if self._top is None else self._top) - TOP_FRAMES)

    def push(self, samples: Samples) -> list[Peak]:
        self._samples = np.concatenate((self._samples, samples))
        if len(self._samples) < WINDOW:
            return []
        powers = band_power(self._samples, BAND_HZ)
        self._samples = self._samples[len(powers) * hop() :].copy()
        return self._smooth(powers)

    def finish(self) -> list[Peak]:
        peaks = self._smooth(self._powers[-1:].repeat(_REACH))
        if self._top is not None and self._has_fallen() and (peak := self._close(self._top)):
            peaks.append(peak)
        return peaks

    def _smooth(self, fresh: Floats32) -> list[Peak]:
        before = self._powers if len(self._powers) else fresh[:1].repeat(_REACH)
        powers = np.concatenate((before, fresh))
        self._powers = powers[-2 * _REACH :]
        if len(powers) <= 2 * _REACH:
            return []
        # The median of three drops a knock or a click, and leaves a slope as it is.
        low, high = np.minimum(powers[:-2], powers[2:]), np.maximum(powers[:-2], powers[2:])
        medians = np.minimum(np.maximum(powers[1:-1], low), high)
        levels_db = 10 * np.log10(np.correlate(medians, SMOOTHING) + SILENCE)
        return list(filter(None, map(self._follow, levels_db.tolist())))

    def _follow(self, level_db: float) -> Peak | None:
        self._frame += 1
        self._levels_db.append(level_db)
        if self._top is None:
            if level_db < self._trough_db:
                self._trough_db = level_db
            elif level_db > self._trough_db + SWING_DB:
                self._set_top(level_db)
            return None
        if level_db > self._top_db:
            self._set_top(level_db)
            return None
        self._after_db = min(self._after_db, level_db)
        waited_s = (self._frame - self._top) * FRAME_S
        if waited_s >= APART_S and self._has_fallen():
            return self._close(self._top)
        if waited_s > LONGEST_FALL_S:
            self._top, self._trough_db = None, level_db
        return None

    def _set_top(self, level_db: float) -> None:
        self._top = self._frame
        self._top_db = self._after_db = level_db

    def _has_fallen(self) -> bool:
        return self._top_db - self._after_db >= SWING_DB

    def _close(self, top: int) -> Peak | None:
        self._top, self._trough_db = None, self._levels_db[-1]
        levels_db = list(self._levels_db)
        at = len(levels_db) - 1 - (self._frame - top)
        shift = _top_centroid(levels_db, at)
        peak = Peak(_sample_of(top + shift), np.array(levels_db), at + shift, FRAME_S, FLOOR_SHARE)
        return peak if self._top_db - peak.floor_db >= OVER_FLOOR_DB else None


def ground_level_db(excerpt: Samples) -> float:
    """The level over the middle second."""
    spare = max(0, len(excerpt) - WINDOW - 4 * hop()) // 2
    powers = band_power(excerpt[spare : len(excerpt) - spare], BAND_HZ)
    return 10 * math.log10(powers.sum() / len(powers) + SILENCE)


def is_ground_vibration(excerpt: Samples) -> bool:
    """False for a white burst: a digitiser's last bit flickering, or an electrical spike."""
    low, high = (
        band_power(excerpt, band).sum() / (band[1] - band[0]) for band in (BAND_HZ, _HIGH_BAND_HZ)
    )
    return bool(low > MIN_BAND_RATIO * high)


def _sample_of(frame: float) -> float:
    return frame * hop() + WINDOW / 2


def _top_centroid(levels_db: list[float], at: int) -> float:
    """Frames from the peak to the centre of what stays near its level."""
    base_db = levels_db[at] - TOP_DB
    mass, moment = TOP_DB, 0.0
    for direction, side_db in ((-1, levels_db[:at][::-1]), (1, levels_db[at + 1 :])):
        for frames, level_db in enumerate(side_db[:TOP_FRAMES], 1):
            if not base_db < level_db <= levels_db[at]:
                break
            mass += level_db - base_db
            moment += direction * frames * (level_db - base_db)
    return moment / mass
