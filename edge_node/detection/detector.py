"""Finds passes in one channel's level, frame by frame.

The smoothed level is followed from trough to peak. A peak is a pass once

- it stands clear of the trough before it and of the noise floor,
- the level has fallen again, and
- nothing louder has followed within the least time between two vehicles.

A level that rises and stays up (rain setting in, a parked engine) becomes the new trough.
"""

import math
from collections import deque
from dataclasses import dataclass
from itertools import takewhile
from operator import mul

from edge_node.detection.spectra import FRAME_S, SILENCE
from roadside.site.sensors import Channel

LONGEST_FALL_S = 10.0  # a truck at 10 km/h, 10 m away, has faded in half of this
# A pass's envelope starts where the last one's ended, so the hub can join them; within limits.
ENVELOPE_BEFORE_S = (3.0, 12.0)
# A real pass has a ragged top, whose centre times it better than its highest point does.
TOP_DB, TOP_FRAMES = 1.0, 7
# A peak this far under the loudest fifth of recent frames may be the shoulder of a louder pass,
# and must fall by as much to count.
FAINT_DB = 3.0
# In light traffic, a lower peak this soon after a pass, with no deeper dip between, is part of it.
SECOND_PEAK_S, SECOND_PEAK_DIP_DB, LIGHT_PASSES_A_MINUTE = 2.6, 5.0, 11
FLOOR_WINDOW_S = 60.0  # long enough to hold a lull, short enough to follow the weather


@dataclass(frozen=True)
class Tuning:
    band_hz: tuple[float, float]
    smoothing: tuple[float, ...]  # weights of neighbouring frames
    swing_db: float  # the rise before a peak, and the fall after it
    floor_share: float  # the floor is the level that this share of recent frames lie under
    over_floor_db: float
    apart_s: float


# Chosen on scenes of real car passes, and on real geophone recordings.
TUNINGS: dict[Channel, Tuning] = {
    "microphone": Tuning((200, 2300), (0.3, 0.4, 0.3), 1.0, 0.1, 4.0, 1.3),
    "geophone": Tuning((8, 100), (0.06, 0.13, 0.19, 0.24, 0.19, 0.13, 0.06), 6.0, 0.3, 10.0, 1.5),
}


@dataclass(frozen=True, slots=True)
class Peak:
    frame: float  # counted from the detector's first, between frames too
    level_db: float
    rise_db: float
    width_s: float
    envelope_db: tuple[float, ...]
    envelope_start_s: float


class Detector:
    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._last_two: list[float] = []
        self._medians: deque[float] = deque(maxlen=len(tuning.smoothing))
        self._levels_db: deque[float] = deque(maxlen=round(FLOOR_WINDOW_S / FRAME_S))
        self._frame = -1  # of the newest smoothed level
        self._passes: deque[int] = deque(maxlen=LIGHT_PASSES_A_MINUTE)  # their frames
        self._envelope_end = 0  # the last frame of the last envelope
        self._trough_db = math.inf
        self._top: int | None = None  # the frame of the peak being followed
        self._top_db = self._after_db = 0.0

    @property
    def floor_db(self) -> float | None:
        return self._recent_db(self._tuning.floor_share) if self._levels_db else None

    @property
    def settled_frame(self) -> int:
        """No peak that is yet to come lies before this frame."""
        return (self._frame if self._top is None else self._top) - TOP_FRAMES

    def push(self, powers: list[float]) -> list[Peak]:
        """Take the power of each new frame."""
        weights, medians, peaks = self._tuning.smoothing, self._medians, []
        if powers and not self._last_two:
            self._last_two = [powers[0]]
            medians.extend([powers[0]] * (len(weights) // 2))
        powers = self._last_two + powers
        self._last_two = powers[-2:]
        # The median of three drops a knock or a click, and leaves a slope as it is.
        for three in zip(powers, powers[1:], powers[2:], strict=False):
            medians.append(sorted(three)[1])
            if len(medians) == len(weights):
                level_db = 10 * math.log10(sum(map(mul, weights, medians)) + SILENCE)
                if peak := self._follow(level_db):
                    peaks.append(peak)
        return peaks

    def finish(self) -> list[Peak]:
        peaks = self.push(self._last_two[-1:] * (len(self._tuning.smoothing) // 2 + 1))
        if self._top is not None and self._has_fallen() and (peak := self._close(self._top)):
            peaks.append(peak)
        return peaks

    def _follow(self, level_db: float) -> Peak | None:
        self._frame += 1
        self._levels_db.append(level_db)
        if self._top is None:
            if level_db < self._trough_db:
                self._trough_db = level_db
            elif level_db > self._trough_db + self._tuning.swing_db:
                self._set_top(level_db)
            return None
        if level_db > self._top_db:
            self._set_top(level_db)
            return None
        self._after_db = min(self._after_db, level_db)
        waited_s = (self._frame - self._top) * FRAME_S
        if waited_s >= self._tuning.apart_s and self._has_fallen():
            return self._close(self._top)
        if waited_s > LONGEST_FALL_S:
            self._top, self._trough_db = None, level_db
        return None

    def _set_top(self, level_db: float) -> None:
        self._top = self._frame
        self._top_db = self._after_db = level_db

    def _has_fallen(self) -> bool:
        fall_db = self._top_db - self._after_db
        if fall_db < self._tuning.swing_db:
            return False
        return fall_db >= FAINT_DB or self._top_db > self._recent_db(0.8) - FAINT_DB

    def _recent_db(self, share: float) -> float:
        """The level that this share of the recent frames lie under."""
        return sorted(self._levels_db)[int(len(self._levels_db) * share)]

    def _close(self, top: int) -> Peak | None:
        self._top, self._trough_db = None, self._levels_db[-1]
        rise_db = self._top_db - self._recent_db(self._tuning.floor_share)
        if rise_db < self._tuning.over_floor_db:
            return None
        levels_db = list(self._levels_db)
        at = len(levels_db) - 1 - (self._frame - top)
        if self._is_second_peak(top, levels_db[: at + 1]):
            return None
        self._passes.append(top)
        shift = _top_centroid(levels_db, at)
        least, most = (round(length_s / FRAME_S) for length_s in ENVELOPE_BEFORE_S)
        first = max(0, at - min(max(top - self._envelope_end, least), most))
        self._envelope_end = self._frame
        return Peak(
            frame=top + shift,
            level_db=self._top_db,
            rise_db=rise_db,
            width_s=(_half_width(levels_db[at::-1]) + _half_width(levels_db[at:])) * FRAME_S,
            envelope_db=tuple(levels_db[first:]),
            envelope_start_s=(first - at - shift) * FRAME_S,
        )

    def _is_second_peak(self, top: int, levels_db: list[float]) -> bool:
        if not self._passes or (top - self._passes[-1]) * FRAME_S > SECOND_PEAK_S:
            return False
        if len(self._passes) == LIGHT_PASSES_A_MINUTE and (top - self._passes[0]) * FRAME_S < 60:
            return False
        between_db = levels_db[self._passes[-1] - top - 1 :]
        return between_db[0] > self._top_db and min(between_db) > self._top_db - SECOND_PEAK_DIP_DB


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


def _half_width(levels_db: list[float]) -> float:
    """Frames from the peak, which comes first, to 3 dB below it, or to the dip if sooner."""
    edge_db = levels_db[0] - 3
    inside = list(takewhile(lambda level_db: edge_db < level_db <= levels_db[0], levels_db))
    if len(inside) == len(levels_db) or levels_db[len(inside)] > edge_db:
        return max(0.5, inside.index(min(inside)))
    return len(inside) - 1 + (inside[-1] - edge_db) / (inside[-1] - levels_db[len(inside)])
