"""Real clips laid into one stream over pink noise, each at the level at which it was recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from edge_node.detection.events import Block, Samples
from edge_node.detection.spectra import RATE_HZ, band_power
from edge_node.recordings.reading import read_clip
from passby.simulator.mixing import (
    LEVEL_BAND_HZ,
    Sound,
    amplitude,
    frequencies_hz,
    mix,
    steady_noise,
)
from testkit.harness import DATA
from testkit.real_clips import listed

_MARGIN_S = 20.0
_TAPER = RATE_HZ // 4
_NOISE_BELOW_DB = 20.0  # the median clip, as in the simulator's scenes of real clips
_NOISE_PIECE, _LOWEST_HZ = 2**14, 20.0
_BLOCK_S = 60


@dataclass(frozen=True, eq=False)
class LaidClip:
    offset_s: float  # of its middle
    label: str
    samples: Samples


def laid_clip(offset_s: float, label: str, path: Path) -> LaidClip:
    samples = read_clip(path)
    samples -= samples.mean()
    taper = np.hanning(2 * _TAPER)[:_TAPER]
    samples[:_TAPER] *= taper
    samples[-_TAPER:] *= taper[::-1]
    return LaidClip(offset_s + _MARGIN_S, label, samples)


def grilstad_clips() -> list[LaidClip]:
    """At their real times, over 74 minutes. Labels are `light` and `heavy`."""
    rows = listed("grilstad")
    times = [datetime.fromisoformat(row["time"]) for row in rows]
    return [
        laid_clip((time - times[0]).total_seconds(), row["label"], DATA / row["path"])
        for time, row in zip(times, rows, strict=True)
    ]


def typical_power(clips: Sequence[LaidClip]) -> float:
    return float(np.median([band_power(clip.samples, LEVEL_BAND_HZ).mean() for clip in clips]))


def clip_stream(clips: Sequence[LaidClip], seed: int = 0) -> Iterator[Block]:
    power = (
        typical_power(clips)
        / amplitude(_NOISE_BELOW_DB) ** 2
        / np.log(LEVEL_BAND_HZ[1] / LEVEL_BAND_HZ[0])
    )
    density = power / frequencies_hz(_NOISE_PIECE, RATE_HZ).clip(min=_LOWEST_HZ)
    ambient = steady_noise(density, RATE_HZ, np.random.default_rng(seed))
    sounds = [
        Sound(clip.offset_s - len(clip.samples) / 2 / RATE_HZ, clip.samples.copy) for clip in clips
    ]
    length = round((max(clip.offset_s for clip in clips) + _MARGIN_S) * RATE_HZ)
    for count, samples in enumerate(mix(sounds, ambient, RATE_HZ, length, _BLOCK_S * RATE_HZ)):
        yield Block("microphone", samples, RATE_HZ, count * _BLOCK_S)
