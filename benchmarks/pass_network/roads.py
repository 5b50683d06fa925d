"""A made-up road: who passes when, and what each pass sounds like from one place beside it.

Every road is drawn anew, from ranges meant to be wider than those of real roads.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from benchmarks.pass_network.sounds import (
    ANCHORS_HZ,
    WINDOW_S,
    Library,
    Spectra,
    at_full_scale,
    faded,
    gains,
    looped,
    wander,
)

ANCHORS = len(ANCHORS_HZ)
TYRES_DB = np.array([3, 3, 1, 2, 1, -5, -12])
ENGINE_DB = np.array([14, 10, 3, -3, -7, -11, -15])
SLOW_STREET_SHARE = 0.2
_PLACES = np.linspace(-12, 12, 200)  # along the road, in distances to the lane


def log_uniform(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_db(spread_db: float, random: Generator) -> np.ndarray:
    """A value at each anchor, alike for neighbours."""
    return spread_db * wander(ANCHORS, 1, 2.5, random)[:, 0]


def stretch_of(near_m: float, speed_m_s: float) -> float:
    """How much less sharp than usual the time of a pass is, on a road with wide passes."""
    return max(1.0, (near_m + 2) / speed_m_s)


class Road:
    def __init__(self, library: Library, random: Generator) -> None:
        self._library, self._random = library, random
        self._speed_m_s = random.triangular(10, 50, 120) / 3.6
        if random.random() < SLOW_STREET_SHARE:
            self._speed_m_s = random.uniform(10, 30) / 3.6
        self._near_m = log_uniform(2.5, 14, random)
        self._near_m = min(self._near_m, 2.2 * self._speed_m_s)
        self._flow = log_uniform(70, 480, random)
        self._one_way = random.random() < 0.4
        self._caution_s = random.triangular(0, 2.2, 3) * self._one_way  # added to every headway
        self._heavy_share = random.uniform(0, 0.3)
        self._level_spread_db = random.uniform(1.2, 3.2)
        self._ragged_db = log_uniform(0.1, 1.8, random)
        self._flutter_db = random.triangular(0, 0, 1.3)
        self._buffeted_share = random.choice((0.02, random.uniform(0, 0.5)))
        self._tyres_db = TYRES_DB + smooth_db(3, random)
        self._spreading = random.uniform(0.8, 1.6) + smooth_db(0.15, random)
        # Tyres are louder ahead and behind than to the side, and a facade or a hedge changes that.
        self._ahead_db = random.uniform(-6, 3) + smooth_db(1.5, random)
        self._skew_db = random.normal(0, 1.2) + smooth_db(0.8, random)
        screens = wander(len(_PLACES), 1, 10, random) + wander(len(_PLACES), ANCHORS, 8, random)
        self._screens_db = random.uniform(0, 0.8) * screens
        self._real_timbre = random.random() < 0.5
        recordists = list(library.passes.values())
        chosen = random.permutation(len(recordists))[: random.choice((1, 1, 3, 99))]
        self._clips = [clip for index in chosen for clip in recordists[index]]
        self._recorded = random.random() < 0.4
        if self._recorded:
            self._speed_m_s = 12
        # Walls or parked cars may hide all but a few seconds of each pass.
        self._heard_s = random.choice((1.0, random.uniform(1.5, 3.5), 99), p=(0.06, 0.3, 0.64))
        self._fade_s = log_uniform(0.05, 0.7, random)

    @property
    def stretch(self) -> float:
        return 1.0 if self._recorded else stretch_of(self._near_m, self._speed_m_s)

    def passes(self, seconds: float) -> Iterator[tuple[float, Spectra, int]]:
        """Each vehicle's time, its sound, and the window of its closest approach."""
        random = self._random
        lanes = [(self._near_m, 1), (self._near_m + random.uniform(2.5, 4), -1)]
        for distance_m, heading in lanes[: 1 if self._one_way else 2]:
            lane_db = max(-9, random.uniform(12, 22) * np.log10(self._near_m / distance_m))
            for time_s in self._arrivals_s(seconds):
                made = self._clip() if self._recorded else self._vehicle(distance_m, heading)
                sound, middle = self._screened(*self._disturbed(*made))
                level_db = lane_db + random.normal(0, self._level_spread_db)
                yield time_s, sound * gains(level_db + smooth_db(1.2, random)), middle

    def _arrivals_s(self, seconds: float) -> Iterator[float]:
        """Platoons with free gaps between them. A fifth of all gaps come out under 3 s."""
        random = self._random
        flow = self._flow * log_uniform(0.6, 1.6, random) * (1 + self._one_way / 2)
        following = random.uniform(0.03, 0.2) + flow / 3000
        least_s = 0.5 + 6 / self._speed_m_s + self._caution_s
        time_s = random.uniform(0, 3600 / flow)
        while time_s < seconds:
            yield time_s
            close = random.random() < following
            time_s += least_s + (
                random.lognormal(-0.1, 0.65) if close else random.exponential(3600 / flow)
            )

    def _clip(self) -> tuple[Spectra, int]:
        random = self._random
        sound = self._clips[random.integers(len(self._clips))][:: random.choice((1, -1))]
        sound, middle = at_full_scale(sound)
        offsets_s = (np.arange(len(sound)) - middle) * WINDOW_S
        sharper_db = -random.uniform(0, 5) * np.log10(1 + offsets_s**2)
        course_db = sharper_db[:, None] + self._ragged(len(sound), 0.7 * self._ragged_db)
        return faded(sound * gains(course_db), random.uniform(0.2, 0.8)), middle

    def _ragged(self, windows: int, spread_db: float) -> np.ndarray:
        random = self._random
        together = wander(windows, 1, random.uniform(6, 24), random)
        return spread_db * (together + wander(windows, ANCHORS, random.uniform(5, 20), random))

    def _vehicle(self, distance_m: float, heading: int) -> tuple[Spectra, int]:
        random, library = self._random, self._library
        heavy, motorcycle = random.random() < self._heavy_share, random.random() < 0.05
        length_m = random.uniform(5, 14) if heavy else 2.7
        fade_s = distance_m / (self._speed_m_s * random.lognormal(0, 0.15))
        middle = round(min(5 + 6 * fade_s, 12) / WINDOW_S)
        windows = 2 * middle
        ragged_db = self._ragged_db * random.lognormal(0.2 * heavy, 0.3)
        past = (np.arange(windows) - middle) * WINDOW_S / fade_s

        def course_db(sources: np.ndarray) -> np.ndarray:
            # Each band may peak at a moment of its own.
            shifted = past[:, None] + smooth_db(0.25 * ragged_db, random)
            nearness = sum(1 / (1 + (shifted - source / distance_m) ** 2) for source in sources)
            sine = (past / np.hypot(1, past))[:, None]
            places = np.searchsorted(_PLACES[:-1], heading * past)
            return (
                10 * np.log10(nearness / nearness.max()) * self._spreading
                + sine**2 * (self._ahead_db + random.normal(0, 1 + ragged_db))
                + sine * (heading * self._skew_db + random.normal(0, 0.7))
                + self._screens_db[places]
                + self._ragged(windows, ragged_db)
                + self._flutter_db * wander(windows, 1, random.uniform(1.5, 4), random)
            )

        axles = np.array([-0.5, 0.5, *random.uniform(-0.5, 0.5, 2 * heavy)]) * length_m
        if self._real_timbre:
            timbres = library.timbres["bus" if heavy else "car"]
            tyres = looped(timbres[random.integers(len(timbres))], windows, random)
            tyres = tyres * gains(course_db(axles))
        else:
            tyres = library.noise(windows, random) * gains(course_db(axles) + self._tyres_db)
        # Tyres grow quiet below about 35 km/h, and engines do not.
        slow_db = max(0, 20 * np.log10(10 / self._speed_m_s))
        engine_db = random.normal(-9 + 8 * heavy + 9 * motorcycle + slow_db, 4)
        tones = library.engines[random.integers(len(library.engines))]
        tones = tones.take(np.arange(windows) - middle + len(tones) // 2, axis=0, mode="clip")
        tonal = random.uniform(0.3, 1) if motorcycle else random.uniform(0, 0.4 + slow_db / 25)
        clatter = library.noise(windows, random) * gains(ENGINE_DB + smooth_db(3, random))
        engine = np.float32(tonal) * tones + np.float32(1 - tonal) * clatter
        place = random.uniform(-0.4, 0.4, 1) * length_m
        sound = at_full_scale(tyres)[0] + engine * gains(course_db(place) + engine_db)
        return faded(sound, 2.5) * np.float32(random.uniform(1, 2.2) if heavy else 1), middle

    def _disturbed(self, sound: Spectra, middle: int) -> tuple[Spectra, int]:
        """A joint or a loose load knocks, and the vehicle's wake buffets the microphone."""
        random, windows = self._random, len(sound)
        for _ in range(random.poisson(2 * self._ragged_db)):
            knock = np.clip(middle + round(random.normal(0, 18)), 0, windows)
            sound[knock : knock + random.integers(1, 5)] *= gains(smooth_db(4, random).clip(0) + 2)
        if random.random() < self._buffeted_share:
            blows_db = wander(windows, 1, random.uniform(1.5, 5), random) * random.uniform(2, 6)
            blows_db += wander(windows, 1, random.uniform(8, 30), random) * random.uniform(1, 5)
            slope_db = -random.uniform(6, 14) * np.log2(ANCHORS_HZ)
            wind = self._library.noise(windows, random) * gains(blows_db + slope_db + 80)
            wind = faded(wind[: round(random.uniform(2, 6) / WINDOW_S)], 0.5)
            start = np.clip(middle + round(random.normal(0, 20)) - len(wind) // 2, 0, windows - 1)
            part = at_full_scale(wind)[0][: windows - start]
            sound[start : start + len(part)] += part * np.float32(log_uniform(0.2, 1.3, random))
        return sound, middle

    def _screened(self, sound: Spectra, middle: int) -> tuple[Spectra, int]:
        half = round(self._heard_s / WINDOW_S)
        if 2 * half >= len(sound):
            return sound, middle
        start = max(0, middle - half + round(self._random.normal(0, 0.22 * half)))
        return faded(sound[start : start + 2 * half], self._fade_s), middle - start
