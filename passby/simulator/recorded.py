"""Vehicle sound from real recordings of passes: a different clip at each node."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soxr

from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ
from edge_node.recordings.reading import read_clip
from passby.offline.clips import list_clips
from passby.offline.examples import labelled
from passby.simulator.mixing import (
    CAR_PEAK_DB,
    LEVEL_BAND_HZ,
    RATES_HZ,
    Sound,
    amplitude,
    frequencies_hz,
)
from passby.simulator.road import NEAR_LANE_M, SOUND_SPEED_M_S, SimulatedNode
from passby.simulator.trips import Trip
from roadside.errors import UserError
from roadside.labels import BACKGROUND
from roadside.site.sensors import Channel

_RATE_HZ = RATES_HZ["microphone"]
_SMOOTHING = _RATE_HZ // 2
_TAPER = _RATE_HZ // 2
_RISE_DB = 6.0  # a clip that rises or falls by less is of a vehicle idling or stopping
_LEVEL_SPREAD_DB = 4.0


@dataclass(frozen=True, eq=False)
class PassClip:
    samples: Samples  # tapered, with the peak level at full scale
    peak_s: float


def pass_clip(path: Path) -> PassClip | None:
    """The clip, if its level rises and falls as that of a pass does."""
    samples = soxr.resample(read_clip(path), RATE_HZ, _RATE_HZ)
    if len(samples) < 2 * _TAPER:
        return None
    samples -= samples.mean()
    hertz = frequencies_hz(len(samples), _RATE_HZ)
    in_band = (hertz >= LEVEL_BAND_HZ[0]) & (hertz <= LEVEL_BAND_HZ[1])
    energy = np.cumsum(np.fft.irfft(np.fft.rfft(samples) * in_band, len(samples)) ** 2, dtype=float)
    power = (energy[_SMOOTHING:] - energy[:-_SMOOTHING]) / _SMOOTHING
    peak = int(power.argmax())
    if max(power[: peak + 1].min(), power[peak:].min()) >= power[peak] / amplitude(_RISE_DB) ** 2:
        return None
    taper = np.hanning(2 * _TAPER)[:_TAPER]
    samples[:_TAPER] *= taper
    samples[-_TAPER:] *= taper[::-1]
    return PassClip(samples / float(np.sqrt(power[peak])), (peak + _SMOOTHING / 2) / _RATE_HZ)


class RecordedVoice:
    """A clip keeps its own speed: the trip decides only when it peaks, and how loud it is."""

    channels: tuple[Channel, ...] = ("microphone",)
    noise_below_db = 20.0
    gain_spread_db = 0.0

    def __init__(self, labelled_paths: Iterable[tuple[str, Path]]) -> None:
        self.clips: dict[str, list[PassClip]] = {}
        for label, path in labelled_paths:
            if clip := pass_clip(path):
                self.clips.setdefault(label, []).append(clip)
        if not self.clips:
            cause = f"none rises and falls by {_RISE_DB:g} dB"
            raise UserError("clips", cause, "Give clips that each hold one whole pass")

    @classmethod
    def of_clips(cls, source: Path) -> Self:
        """From a folder for each class, or a CSV list with labels."""
        clips = labelled(list_clips([source]), [source])
        vehicles = (clip for clip in clips if clip.label != BACKGROUND and not clip.only_geophone)
        return cls((clip.label, clip.path) for clip in vehicles)

    @property
    def mix(self) -> tuple[tuple[str, float], ...]:
        return tuple((label, len(clips)) for label, clips in self.clips.items())

    def sound(self, trip: Trip, node: SimulatedNode, index: int, channel: Channel) -> Sound:
        clips = self.clips[trip.label]
        clip = clips[np.random.default_rng(trip.seed).permutation(len(clips))[index % len(clips)]]
        spread_db = np.random.default_rng([trip.seed, index]).uniform(-1, 1) * _LEVEL_SPREAD_DB
        distance_m = abs(trip.lateral_m - node.lateral_m)
        gain = amplitude(CAR_PEAK_DB + spread_db) * NEAR_LANE_M / distance_m
        peak_s = trip.time_at(node.position_m) + distance_m / SOUND_SPEED_M_S
        return Sound(peak_s - clip.peak_s, lambda: clip.samples * gain)
