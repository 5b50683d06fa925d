"""The sounds that training scenes are mixed from, as short-time spectra.

Spectra add as sounds do, and a gain for each time and frequency costs one product. That makes a
hundred hours of scenes affordable.
"""

from collections.abc import Collection
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from edge_node.detection.events import Samples
from edge_node.detection.frames import BAND_EDGES, SHORT_WINDOW, STEP_S
from edge_node.detection.spectra import RATE_HZ, complex_spectra, resample
from testkit import noises
from testkit.real_clips import clip_at, listed

Spectra: TypeAlias = NDArray[np.complex64]  # a row for each window

WINDOW_S = STEP_S / 2
BINS = BAND_EDGES[-1]
HERTZ = np.arange(BINS).clip(1) * RATE_HZ / SHORT_WINDOW
# Gains are drawn at these frequencies, and joined by straight lines.
ANCHORS_HZ = np.array([50, 150, 350, 700, 1100, 1600, 2300])
_BETWEEN = np.array(
    [np.interp(np.log(HERTZ), np.log(ANCHORS_HZ), row) for row in np.eye(len(ANCHORS_HZ))],
    np.float32,
)
_PACES = (0.8, 0.9, 1.0, 1.12, 1.27)
_MIN_RISE_DB = {"car": 3, "bus": 6}  # or the vehicle is idling or stopping, as most buses are


def spectra_of(samples: Samples) -> Spectra:
    return complex_spectra(np.float32(samples), SHORT_WINDOW)[:, :BINS].copy()


def gains(decibels: NDArray) -> Samples:
    """Amplitudes for every bin, from decibels at the anchors."""
    return np.exp(np.float32(decibels * (np.log(10) / 20)) @ _BETWEEN)


def level_power(sound: Spectra) -> Samples:
    parts = sound[:, BAND_EDGES[2] :].view(np.float32)
    return np.einsum("ij,ij->i", parts, parts) + 1e-20


def at_full_scale(sound: Spectra) -> tuple[Spectra, int]:
    """The sound with its loudest half second at a power of 1, and the window where that is."""
    power = np.convolve(level_power(sound), np.full(11, 1 / 11), "same")
    return sound / np.float32(np.sqrt(power.max())), int(power.argmax())


def faded(sound: Spectra, fade_s: float) -> Spectra:
    from_end = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1]) + 0.5
    share = np.minimum(from_end * WINDOW_S / fade_s, 1)
    return sound * np.sin(np.pi / 2 * share, dtype=np.float32)[:, None] ** 2


def looped(sound: Spectra, windows: int, random: Generator) -> Spectra:
    """Forwards and backwards from anywhere, so that the joins make no step."""
    places = (np.arange(windows) + random.integers(2 * len(sound))) % (2 * len(sound))
    return sound[np.minimum(places, 2 * len(sound) - 1 - places)]


def wander(count: int, columns: int, steps: float, random: Generator) -> NDArray:
    """Smooth noise of unit variance, which changes within about so many steps."""
    knots = random.normal(size=(int(count / steps) + 3, columns))
    places = np.arange(count) / steps + random.random()
    below = places.astype(int)
    share = (0.5 - 0.5 * np.cos(np.pi * (places - below)))[:, None]
    return knots[below] * (1 - share) + knots[below + 1] * share


class Library:
    """Only clips that may train a shipped model, less the groups that are held out."""

    def __init__(self, held_out: Collection[str], random: Generator) -> None:
        def kept(folder: str) -> list[dict[str, str]]:
            rows = [row for row in listed(folder) if row.get("may_ship_model", "yes") == "yes"]
            return [row for row in rows if row.get("group", row["path"]) not in held_out]

        self.white = spectra_of(random.normal(size=900 * RATE_HZ))
        self.engines = [at_full_scale(spectra_of(_engine(random)))[0] for _ in range(200)]
        self.passes: dict[str, list[Spectra]] = {}  # by recordist
        self.timbres: dict[str, list[Spectra]] = {"car": [], "bus": []}
        for row in kept("tampere"):
            paced = _at_paces(clip_at(row["path"]), _PACES)
            self.timbres[row["label"]] += map(_steadied, paced)
            if _rise_db(paced[_PACES.index(1.0)]) > _MIN_RISE_DB[row["label"]]:
                self.passes.setdefault(row["group"], []).extend(paced)
        self.others = [
            sound
            for row in kept("not_vehicles")
            for sound in _at_paces(clip_at(row["path"]), (0.35, 0.6, 0.85, 1.0, 1.3))
        ]
        self.made = [spectra_of(kind(random)) for kind in noises.KINDS for _ in range(150)]
        self.ambience = [
            sound
            for row in kept("ambience")
            for sound in _at_paces(clip_at(row["path"]), (0.6, 0.8, 1.0, 1.3))
        ]

    def noise(self, windows: int, random: Generator) -> Spectra:
        """White, with a power of about 1."""
        start = random.integers(len(self.white) - windows)
        return self.white[start : start + windows]


def _at_paces(clip: Samples, paces: Collection[float]) -> list[Spectra]:
    return [spectra_of(resample(clip, RATE_HZ * pace)) for pace in paces]


def _rise_db(sound: Spectra) -> float:
    """How far the level rises to its peak, or falls from it if that is less."""
    power = np.convolve(level_power(sound), np.ones(11), "valid")
    peak = power.argmax()
    return 10 * np.log10(power[peak] / max(power[: peak + 1].min(), power[peak:].min()))


def _steadied(sound: Spectra) -> Spectra:
    """A vehicle's timbre without its rise and fall."""
    sound = sound[3:-3]
    bands = np.abs(sound) ** 2 @ _BETWEEN.T + 1e-20
    course_db = 10 * np.log10(gaussian_filter1d(bands, 5, axis=0) / bands.mean(axis=0))
    return at_full_scale(sound * gains(-course_db))[0]


def _engine(random: Generator) -> Samples:
    """Twelve seconds of harmonics, whose pitch drops in the middle."""
    seconds = np.arange(-6 * RATE_HZ, 6 * RATE_HZ) / RATE_HZ
    doppler = 1 - random.uniform(0.01, 0.08) * np.tanh(seconds / random.uniform(0.3, 1.5))
    pitch_hz = random.uniform(25, 130) * doppler * np.exp(random.normal(0, 0.02) * seconds)
    orders = np.arange(1, 15)
    phases = np.float32(orders[:, None] * (2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ % (2 * np.pi)))
    weights = orders ** -random.uniform(0.5, 2) * np.exp(random.normal(0, 0.7, len(orders)))
    return np.float32(weights) @ np.sin(phases) + random.normal(0, 0.1, len(seconds))
