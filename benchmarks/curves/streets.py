"""Random streets, drawn directly as the spectra that a pair would hear.

This shares no code with the simulator, so that the simulator can test what is learnt here.
Everything varies far more than it does there: vehicles, reflections, noise and microphones.
"""

from dataclasses import dataclass

import numpy as np

from edge_node.detection.pair.correlogram import BAND, FRAME, HERTZ, SOUND_SPEED_M_S, Spectra
from edge_node.detection.spectra import RATE_HZ
from roadside.arrays import Floats, Indices

DURATION_S = 50.0
_FRAMES = int(DURATION_S * RATE_HZ / FRAME) // 4 * 4
_TIMES_S = (np.arange(2 * _FRAMES) + 0.5) * FRAME / 2 / RATE_HZ  # two in each frame
_HERTZ = HERTZ[BAND]
_BEARINGS = np.linspace(-1, 1, 129)
# Each source's spectrum is a sum of these three: low, middle and high.
_OCTAVES = np.log2(_HERTZ / _HERTZ[0])
_SHAPES = np.maximum(0, 1 - abs(_OCTAVES / _OCTAVES[-1] * 2 - np.arange(3)[:, None]))


@dataclass(frozen=True)
class DrawnVehicle:
    time_s: float  # when its middle is heard to be closest
    slope: float  # speed over distance, per second; negative for `backward`
    half_s: float  # from its middle to its furthest source


def _places(bearings: Floats) -> Indices:
    return np.rint((bearings.clip(-1, 1) + 1) / 2 * (len(_BEARINGS) - 1)).astype(np.intp)


class Street:
    def __init__(self, seed: int) -> None:
        self._random = random = np.random.default_rng([seed, 17])
        # Half are city streets: echoes, steady noise, and often something between the microphones.
        self.is_city = random.random() < 0.5
        self.spacing_m = (
            self._between(0.18, 0.55) if random.random() < 0.85 else self._between(0.1, 1)
        )
        self.vehicles: list[DrawnVehicle] = []
        self._echo = np.zeros(len(_TIMES_S))
        self._arrivals: list[tuple[Floats, Floats, Floats]] = []
        self._combs: list[tuple[Indices, Floats, Floats]] = []
        self._interferes = random.random() < 0.7
        self._near_m = self._between(2.5, 14)
        self._facades = [
            (self._between(0.7, 10), random.uniform(0.1, 0.9) ** 2 * (random.random() < 0.75)),
            (
                -self._near_m - self._between(6, 20),
                random.uniform(0, 0.8) ** 2 * (random.random() < 0.4),
            ),
        ]
        self._directivity = random.uniform(-0.4, 1) * (random.random() < 0.3)
        self._unsteady_db = random.uniform(0, 3 if self.is_city else 1)
        self._skew = random.normal(0, 0.2 if self.is_city else 0.03)
        # Parked cars, or a head, hide one side of the street more than the other.
        self._lean = random.normal(0, 0.8 if self.is_city else 0.1)
        self._ragged = random.uniform(0, 0.12) * self.is_city
        if random.random() < 0.72:
            self._draw_traffic()

    def _between(self, low: float, high: float) -> float:
        return float(np.exp(self._random.uniform(np.log(low), np.log(high))))

    def _wander(self, every_s: float, times_s: Floats = _TIMES_S) -> Floats:
        knots_s = np.arange(-every_s, DURATION_S + every_s, every_s)
        return np.interp(times_s, knots_s, self._random.normal(size=len(knots_s)))

    def _draw_traffic(self) -> None:
        random = self._random
        usual_m_s = (
            self._between(10, 130) if random.random() < 0.5 else random.uniform(25, 90)
        ) / 3.6
        heavy_share, first = random.uniform(0, 0.35), random.choice((-1, 1))
        lanes = [(self._near_m, first), (self._near_m + random.uniform(2.7, 4.5), -first)]
        if random.random() < 0.15:
            lanes[1] = (lanes[1][0], first)
        for lane_m, heading in lanes:
            mean_gap_s, time_s, half_m = self._between(3, 30), -10.0, 0.0
            while time_s < DURATION_S + 10:
                speed_m_s = usual_m_s * np.exp(random.normal(0, 0.17))
                sources = self._draw_sources(heavy_share)
                own_half_m = max(abs(ahead_m) for ahead_m, _ in sources)
                least_s = max(0.75, (half_m + own_half_m + 4.5) / speed_m_s)
                gap_s = random.exponential(0.8 if random.random() < 0.3 else mean_gap_s)
                time_s, half_m = time_s + least_s + gap_s, own_half_m
                distance_m = lane_m + random.normal(0, 0.25)
                self._add_vehicle(time_s, heading, speed_m_s, distance_m, sources)
                heard_s = time_s + distance_m / SOUND_SPEED_M_S
                slope = heading * speed_m_s / distance_m
                self.vehicles.append(DrawnVehicle(heard_s, slope, half_m / speed_m_s))

    def _draw_sources(self, heavy_share: float) -> list[tuple[float, Floats]]:
        """For each source, its metres ahead of the middle, and its power in each shape."""
        random = self._random
        level_db, kind = random.normal(0, 3), random.random()
        if kind < heavy_share:
            level_db += random.uniform(2, 10)
            half_m = random.uniform(1.8, 7)
            inner_m = [half_m - 3.7, 1.3 - half_m, 2.6 - half_m][
                : random.integers(4) * (half_m > 4)
            ]
            axles_m = [half_m, -half_m, *inner_m]
            engine_m = half_m if random.random() < 0.7 else -half_m - random.uniform(0, 2)
        else:
            half_m = random.uniform(0, 0.8) if kind > 0.93 else random.uniform(1.15, 1.65)
            axles_m, engine_m = [half_m, -half_m], half_m * random.uniform(0, 1.3)
        tyres_db = level_db + random.normal(0, 2.5, 3) - 10 * np.log10(len(axles_m))
        engine_db = level_db + random.normal(-6, 7) + random.normal((4, -2, -3), 2)
        sources = [(ahead_m, tyres_db + random.normal(0, 1.2)) for ahead_m in axles_m]
        return [(ahead_m, 10 ** (db / 10)) for ahead_m, db in [*sources, (engine_m, engine_db)]]

    def _add_vehicle(
        self,
        time_s: float,
        heading: int,
        speed_m_s: float,
        distance_m: float,
        sources: list[tuple[float, Floats]],
    ) -> None:
        since_s = _TIMES_S - time_s
        for _ in range(2):  # when the sound that arrives now left the vehicle
            since_s = (
                _TIMES_S - time_s - np.hypot(speed_m_s * since_s, distance_m) / SOUND_SPEED_M_S
            )
        gaining = self._random.normal(0, 0.06 if self.is_city else 0.01)
        past_m = speed_m_s * (since_s + gaining * 4 * (np.hypot(since_s, 2) - 2))
        loudness = self._near_m**2 * 10 ** (self._wander(0.5) * self._unsteady_db / 10)
        total = sum(power.mean() for _, power in sources)
        self._echo += total * loudness / self._near_m**2 / (1 + (past_m / (3 * distance_m)) ** 2)
        paths = [(distance_m, 1.0)]
        paths += [
            (abs(distance_m + 2 * behind_m), share) for behind_m, share in self._facades if share
        ]
        ragged = self._wander(distance_m / speed_m_s / 2 + 0.05) * self._ragged
        lean = self._lean + heading * self._random.normal(0, 0.4 if self.is_city else 0.1)
        for ahead_m, power in sources:
            along_m = heading * (past_m + ahead_m)
            for across_m, share in paths:
                squared = along_m**2 + across_m**2
                bearings = (along_m + self._skew * across_m) / np.sqrt(
                    squared * (1 + self._skew**2)
                )
                gain = share * loudness / squared * (1 + self._directivity * along_m**2 / squared)
                gain *= np.exp(lean * bearings)
                self._arrivals.append((bearings + ragged * (1 - bearings**2), gain, power))
        # Far away, a reflection is so little later that it interferes, and draws false curves.
        direct_m = np.hypot(past_m[::2], distance_m)
        for across_m, share in paths[1:] * self._interferes:
            longer_m = np.hypot(past_m[::2], across_m) - direct_m
            frames = np.flatnonzero(longer_m < 5 * self.spacing_m)
            angles = np.outer(longer_m[frames], 2 * np.pi * _HERTZ / SOUND_SPEED_M_S)
            gains = 1.6 * share**0.5 * loudness[::2][frames] / direct_m[frames] ** 2
            spectrum = np.sum([power for _, power in sources], axis=0) @ _SHAPES
            comb = np.cos(angles, dtype=np.float32) * np.outer(gains, spectrum)
            self._combs.append((frames, heading * past_m[::2][frames] / direct_m[frames], comb))

    def _steering(self, bearings: Floats) -> Spectra:
        """What the microphones make of each bearing. A head between them bends the curve."""
        delays = bearings[:, None] * self._stretch
        bent = (np.arcsin(bearings) + bearings)[:, None] / (1 + np.pi / 2)
        low = 1 + 0.4 / (1 + (_HERTZ / 900) ** 4)
        delays = delays + self._head * (bent * low * self._stretch - delays)
        angles = 2 * np.pi * _HERTZ * delays * self.spacing_m / SOUND_SPEED_M_S
        return np.exp(-1j * (angles + self._mismatch)).astype(np.complex64)

    def spectra(self) -> tuple[Spectra, Spectra]:
        """Each microphone's frames."""
        random, city = self._random, self.is_city
        self._head = random.uniform(0.5, 1) * (city and random.random() < 0.6)
        self._stretch = np.exp(random.normal(0, 0.1 if city else 0.015))
        self._mismatch = random.normal(0, 0.2 if city else 0.04, 3) @ _SHAPES
        steering = self._steering(_BEARINGS)
        power, cross = self._traffic(steering)
        # Noise and echoes come from all around, but more from along the street.
        spread = np.exp(
            random.normal(0, 1, 5) @ np.cos(np.arange(1, 6)[:, None] * np.arccos(_BEARINGS)) * 0.6
        )
        spread *= 1 + random.uniform(0, 8) * _BEARINGS**8
        around = (spread / spread.sum() @ steering).astype(np.complex64)
        noise_db = random.uniform(-18, 3) if city else random.uniform(-35, -5)
        frames_s = _TIMES_S[::2]
        noise = 10 ** ((noise_db + self._wander(3, frames_s) * random.uniform(0, 3)) / 10)
        echo = self._echo[::2] * (self._between(0.03, 1.5) if city else self._between(0.001, 0.1))
        diffuse = np.outer(noise, 10 ** random.normal(0, 0.3, 3) @ _SHAPES) + echo[:, None]
        shared = random.uniform(0.3, 1) if city else random.choice((0, 1))
        power, cross = power + diffuse, cross + diffuse * around * shared
        first, second = self._gaussian(), self._gaussian()
        if city:  # whatever stands near the microphones scatters some frequencies more
            cross = cross * (random.uniform((0.7, 0.4, 0.1), 1) @ _SHAPES)
        coherence = (cross / power).astype(np.complex64)
        second = coherence.conj() * first + np.sqrt((1 - abs(coherence) ** 2).clip(0)) * second
        both = np.stack((first, second)) * np.sqrt(power, dtype=np.float32)
        for _ in range(random.poisson(0.5 if self.vehicles else 1.6)):
            both += self._fixed_sound(
                max(noise_db, -15) + random.uniform(-5, 12 if self.vehicles else 45)
            )
        if random.random() < 0.4:
            wind = (_HERTZ / 270) ** -random.uniform(0.7, 2.5) * 10 ** (
                random.uniform(-20, 10) / 20
            )
            for track in both:
                track += self._gaussian() * np.outer(10 ** (self._wander(1, frames_s) * 0.3), wind)
        whole = np.zeros((2, _FRAMES, len(HERTZ)), np.complex64)
        whole[..., BAND] = both
        return whole[0], whole[1]

    def _traffic(self, steering: Spectra) -> tuple[Floats, Spectra]:
        """The power in each frame and bin, and the cross spectrum."""
        size = _FRAMES * len(_BEARINGS)
        powers = np.zeros((_FRAMES, len(_SHAPES), len(_BEARINGS)), np.float32)
        if self._arrivals:
            bearings, gains, shares = map(np.array, zip(*self._arrivals, strict=True))
            places = _places(bearings)
            places += np.arange(len(_TIMES_S)) // 2 * len(_BEARINGS)
            for shape, share in enumerate(shares.T):
                summed = np.bincount(places.ravel(), (gains * share[:, None] / 2).ravel(), size)
                powers[:, shape] = summed.reshape(_FRAMES, -1)
        shaped = (_SHAPES[:, None] * steering).reshape(-1, len(_HERTZ)).astype(np.complex64)
        cross = (powers.reshape(_FRAMES, -1) @ shaped.view(np.float32)).view(np.complex64)
        power = powers.sum(axis=2) @ _SHAPES
        for frames, bearings, comb in self._combs:
            comb = np.maximum(comb, -0.9 * power[frames])
            power[frames] += comb
            cross[frames] += comb * steering[_places(bearings)]
        return power, cross

    def _gaussian(self) -> Spectra:
        return self._random.standard_normal((_FRAMES, 2 * len(_HERTZ)), np.float32).view(
            np.complex64
        )

    def _fixed_sound(self, level_db: float) -> Spectra:
        """Steady or in bursts, noisy or with gliding harmonics, and with echoes of its own."""
        random, frames_s = self._random, _TIMES_S[::2]
        levels_db = level_db + self._wander(self._between(0.05, 3), frames_s) * random.uniform(
            0, 12
        )
        if random.random() < 0.6:
            levels_db -= 60 * (
                self._wander(self._between(0.15, 5), frames_s) < random.uniform(-0.5, 1)
            )
        sizes = np.outer(10 ** (levels_db / 20), 10 ** random.normal(0, 0.5, 3) @ _SHAPES)
        if random.random() < 0.5:
            glide = self._wander(self._between(0.1, 3), frames_s) * random.uniform(0, 0.3)
            orders = _HERTZ / (self._between(150, 1500) * np.exp(glide))[:, None]
            sizes *= self._between(0.01, 0.3) + np.exp(-((orders - np.rint(orders)) ** 2) * 60)
        paths = self._steering(random.uniform(-1, 1, 3))
        shares = np.array([1, *random.uniform(0, 0.8, 2) * (random.random(2) < 0.6)])[:, None]
        late = np.exp(2j * np.pi * _HERTZ * random.uniform(0, 0.02, (3, 1))) * shares
        if random.random() < 0.5:  # echoes so late that they are like other sources
            sounds = [self._gaussian() * share for share in shares[:, 0]]
            heard = [
                sum(sounds),
                sum(one * path.conj() for one, path in zip(sounds, paths, strict=True)),
            ]
            return (np.stack(heard) * sizes).astype(np.complex64)
        gains = np.stack((late.sum(axis=0), (late * paths.conj()).sum(axis=0)))
        return (gains[:, None] * (self._gaussian() * sizes)).astype(np.complex64)
