"""Measures whether 40 s of sound is like a line of slow vehicles. See docs/queues.md.

At a crawl, tyres are quiet and engines are not. The sound is then mostly bass, holds the harmonics
of several engines, and changes slowly. Every measure is a difference of levels but `floor_db`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_node.detection.events import Samples
from edge_node.detection.peaks import quantiles
from edge_node.detection.spectra import RATE_HZ, SILENCE, hop, power_spectra
from roadside.arrays import Flags, Floats32

_WINDOW = 2048  # 2.4 Hz, which parts the harmonics of an idling engine
_HELD_FRAMES = 9  # an engine holds its pitch for these 3.3 s, and noise does not
_FRAMES = 3 * _HELD_FRAMES
STRETCH_SAMPLES = (_FRAMES - 1) * hop(_WINDOW) + _WINDOW  # 10 s

_BIN_HZ = RATE_HZ / _WINDOW
_ENGINE, _TYRES, _LINES = (
    slice(round(low_hz / _BIN_HZ), round(high_hz / _BIN_HZ))
    for low_hz, high_hz in ((40, 250), (700, 2300), (15, 310))
)
_BESIDE = 4  # a line is compared with the bins this far to each side
_SLOPE_FRAMES = 3  # 1.1 s
_MAINS_HZ = np.array([[50], [60]])

# These limits were chosen on simulated queues, on queues assembled from the buses of half the
# Tampere recordists, and on rain, wind and other sounds. `EngineNoise` explains the measures.
_FAINTEST_DB, _FAINT_DB, _LOUD_DB = -22.0, -14.0, -8.0  # the floor, against the usual pass
_WIDEST_SWING_DB = 20.0  # of the whole band
_BASS_DB, _SWING_DB = (-1.0, 17.0), (2.0, 14.0)
_MOST_FLUTTER_DB, _MOST_SLOPE_DB = 5.0, 2.3
# With more clear passes than this, more bass is needed, and more again if the tyres drift fast.
_FEW_PASSES, _BASS_WITH_PASSES_DB = 2, 4.0
_FAST_DRIFT_DB, _BASS_WITH_FAST_DRIFT_DB = 1.4, 6.5
_STRONG_LINES_DB2, _STRONG_IF_FAINT_DB2 = 3.8, 5.0
_WEAK_LINES = 0.01  # noise alone gives 0, with a deviation of 0.003
# What sound with no strong lines must show: with weak lines, and with none.
_WEAK_SWING_DB, _WEAK_BASS_DB, _WEAK_DRIFT_DB, _WEAK_SWELLS = 9.0, 2.0, 0.45, 2
_LINELESS_SWING_DB, _LINELESS_DRIFT_DB = 7.0, (0.48, 1.1)
# The sound of wind in trees has under 20 dB of bass. Hum may have more, but is steady.
_BUFFETING_BASS_DB, _BUFFETING_SWING_DB = 25.0, 2.0


@dataclass
class Stretch:
    """Ten seconds of sound. Its spectra are made only if something needs them."""

    samples: Samples
    start_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / RATE_HZ

    @cached_property
    def levels_db(self) -> Floats32:
        """Of the whole band, once for each frame."""
        parts = self.samples[: len(self.samples) // _FRAMES * _FRAMES].reshape(_FRAMES, -1)
        return _decibels(np.einsum("ij,ij->i", parts, parts) / parts.shape[1])

    @cached_property
    def frames(self) -> Floats32:
        """The engines' level, the tyres' level, and the power in each low bin."""
        powers = power_spectra(self.samples, _WINDOW)
        levels_db = [_decibels(powers[:, band].sum(axis=1)) for band in (_ENGINE, _TYRES)]
        return np.column_stack([*levels_db, powers[:, _LINES] + np.float32(SILENCE)])

    def drowns(self, pass_db: float) -> bool:
        """Whether the tyres' band is as loud as this for most of the time."""
        return self._is_mostly_over(pass_db) and quantiles(self.frames[:, 1], 0.5)[0] >= pass_db

    def is_buffeted(self, least_db: float) -> bool:
        """Whether wind blows on the microphone, and fills the tyres' band to this level."""
        if not (self._is_mostly_over(least_db + _BUFFETING_BASS_DB) and self.drowns(least_db)):
            return False
        bass_db, tyres_db = self.frames[:, :2].T
        is_steady = np.ptp(bass_db) < _BUFFETING_SWING_DB
        return not is_steady and quantiles(bass_db - tyres_db, 0.5)[0] >= _BUFFETING_BASS_DB

    def _is_mostly_over(self, level_db: float) -> bool:
        """Of the whole band, which needs no spectra."""
        is_whole = len(self.samples) == STRETCH_SAMPLES
        return is_whole and quantiles(self.levels_db, 0.5)[0] >= level_db

    @cached_property
    def peaks(self) -> Floats32:
        """How far each low bin stands out: in dB, and as a share of the power around it."""
        powers = self.frames[:, 2:]
        bins_db, middle = _decibels(powers), np.s_[:, _BESIDE:-_BESIDE]
        beside_db = (bins_db[:, : -2 * _BESIDE] + bins_db[:, 2 * _BESIDE :]) / 2
        around = sliding_window_view(powers, 2 * _BESIDE + 1, axis=1).mean(axis=2)
        return np.stack([bins_db[middle] - beside_db, powers[middle] / around - 1])


class EngineNoise(NamedTuple):
    floor_db: float  # of the engines' band
    bass_db: float  # that floor over the tyres' floor: rain has little, and wind very much
    swing_db: float  # the range of the engines' level: a machine has none, and gusts much
    flutter_db: float  # its change from frame to frame, as of thunder or voices
    slope_db: float  # how much the tyres' level changes in a second: it grows with speed
    drift_db: float  # the median of that change, which a few passes leave as it is


class EngineLines(NamedTuple):
    lines_db2: float  # the variance of the spectrum that is due to lasting narrow lines
    weak_lines: float  # the same of relative power, which has a quarter of the noise, but saturates


def engine_noise(stretches: Sequence[Stretch]) -> EngineNoise:
    engine_db, tyres_db = np.concatenate([stretch.frames[:, :2] for stretch in stretches]).T
    low_db, floor_db, high_db = quantiles(engine_db, 0.1, 0.2, 0.9)
    changes_db = np.abs(tyres_db[_SLOPE_FRAMES:] - tyres_db[:-_SLOPE_FRAMES])
    return EngineNoise(
        floor_db=floor_db,
        bass_db=floor_db - quantiles(tyres_db, 0.2)[0],
        swing_db=high_db - low_db,
        flutter_db=quantiles(np.abs(np.diff(engine_db, 2)), 0.5)[0],
        slope_db=float(changes_db.mean()),
        drift_db=quantiles(changes_db, 0.5)[0],
    )


def engine_lines(stretches: Sequence[Stretch]) -> EngineLines:
    peaks = np.hstack([stretch.peaks for stretch in stretches])
    return EngineLines(*map(_lines, peaks[:, :, ~_near_mains_hum(peaks[0].mean(axis=0))]))


def may_be_slow(stretches: Sequence[Stretch], usual_pass_db: float | None) -> bool:
    """By the level of the whole band. Much sound ends here, with no spectrum made."""
    levels_db = np.concatenate([stretch.levels_db for stretch in stretches])
    low_db, high_db = quantiles(levels_db, 0.2, 0.9)
    if usual_pass_db is not None and low_db < usual_pass_db + _FAINTEST_DB:
        return False
    return high_db - low_db <= _WIDEST_SWING_DB


def is_slow(noise: EngineNoise, clear_passes: int) -> bool:
    """Clear passes may be in the other lane, but then the rest must leave no doubt."""
    drifts_fast = noise.drift_db >= _FAST_DRIFT_DB
    least_bass_db = _BASS_WITH_FAST_DRIFT_DB if drifts_fast else _BASS_WITH_PASSES_DB
    if clear_passes > _FEW_PASSES and noise.bass_db < least_bass_db:
        return False
    return (
        _is_within(noise.bass_db, _BASS_DB)
        and _is_within(noise.swing_db, _SWING_DB)
        and noise.flutter_db <= _MOST_FLUTTER_DB
        and noise.slope_db <= _MOST_SLOPE_DB
    )


def has_engines(
    noise: EngineNoise, lines: EngineLines, swells: int, loudness_db: float | None
) -> bool:
    """Strong harmonics are enough. Other signs count only in steady sound that is near."""
    if loudness_db is not None and loudness_db < _FAINT_DB:
        return lines.lines_db2 >= _STRONG_IF_FAINT_DB2 and loudness_db >= _FAINTEST_DB
    if lines.lines_db2 >= _STRONG_LINES_DB2:
        return True
    if noise.swing_db > _WEAK_SWING_DB or noise.bass_db < _WEAK_BASS_DB:
        return False
    swells_like_vehicles = noise.drift_db >= _WEAK_DRIFT_DB or swells >= _WEAK_SWELLS
    if lines.weak_lines >= _WEAK_LINES and swells_like_vehicles:
        return True
    is_loud = loudness_db is not None and loudness_db >= _LOUD_DB
    is_steady = noise.swing_db <= _LINELESS_SWING_DB
    return is_loud and is_steady and _is_within(noise.drift_db, _LINELESS_DRIFT_DB)


def line_pattern(stretches: Sequence[Stretch]) -> Floats32:
    """Where the engines' lines lie, as a unit vector."""
    peaks_db = np.mean([stretch.peaks[0] for stretch in stretches], axis=(0, 1))
    return np.asarray(peaks_db / (np.linalg.norm(peaks_db) + SILENCE), np.float32)


def _is_within(value: float, limits: tuple[float, float]) -> bool:
    return limits[0] <= value <= limits[1]


def _lines(peaks: Floats32) -> float:
    """The mean product of two different frames. Noise is new in each frame, and adds nothing."""
    held = peaks.reshape(-1, _HELD_FRAMES, peaks.shape[1])
    products = held.sum(axis=1) ** 2 - (held**2).sum(axis=1)
    return quantiles(products.mean(axis=1), 0.5)[0] / (_HELD_FRAMES * (_HELD_FRAMES - 1))


def _near_mains_hum(fixed: Floats32) -> Flags:
    """The bins that it changes, if the strongest line is hum. That may also be an engine's."""
    bins_hz = (_LINES.start + _BESIDE + np.arange(len(fixed))) * _BIN_HZ
    off_bins = np.abs(bins_hz - _MAINS_HZ * (bins_hz / _MAINS_HZ).round()) / _BIN_HZ
    hum_off_bins = off_bins[off_bins[:, fixed.argmax()] < 0.6]
    return np.asarray((hum_off_bins[:1] < _BESIDE + 1.5).any(axis=0))


def _decibels(powers: Floats32) -> Floats32:
    return 10 * np.log10(powers + np.float32(SILENCE))
