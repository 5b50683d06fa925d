"""Background noise, and other sounds that are not traffic."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge_node.detection.events import Samples
from passby.simulator.mixing import (
    CAR_PEAK_DB,
    LEVEL_BAND_HZ,
    RATES_HZ,
    Sound,
    amplitude,
    frequencies_hz,
    noise,
    steady_noise,
)
from passby.simulator.road import NEAR_LANE_M, SOUND_SPEED_M_S, VERGE_M, SimulatedNode
from passby.simulator.traffic import RoadSection
from roadside.arrays import Floats
from roadside.site.sensors import Channel

_PIECE = 2**14
# Below these, the sensors pass little.
_LOWEST_HZ: dict[Channel, float] = {"microphone": 20.0, "geophone": 4.5}
_GROUND_NOISE_DB = -6.0  # puts a car about 15 dB over the geophone's noise


def pink_noise(channel: Channel, below_db: float, random: np.random.Generator) -> Iterator[Sound]:
    return steady_noise(pink_density(channel, below_db), RATES_HZ[channel], random)


def pink_density(channel: Channel, below_db: float) -> Floats:
    """Of noise whose level at the microphone lies `below_db` under a car's peak."""
    hertz = frequencies_hz(_PIECE, RATES_HZ[channel])
    level_db = CAR_PEAK_DB - below_db + (_GROUND_NOISE_DB if channel == "geophone" else 0)
    power = amplitude(level_db) ** 2 / np.log(LEVEL_BAND_HZ[1] / LEVEL_BAND_HZ[0])
    density: Floats = power / hertz / (1 + (_LOWEST_HZ[channel] / hertz) ** 4)
    return density


@dataclass(frozen=True)
class Disturbance:
    """A noise that rises and falls like a pass but does not move, such as a machine."""

    offset_s: float
    position_m: float
    lateral_m: float
    seed: int

    def sound(self, node: SimulatedNode) -> Sound:
        random = np.random.default_rng(self.seed)
        rate_hz = RATES_HZ["microphone"]
        distance_m = node.distance_m(self.position_m, self.lateral_m)
        seconds, pitch_hz = random.uniform(2, 6), random.uniform(250, 1200)
        peak = amplitude(CAR_PEAK_DB + random.uniform(3, 15)) * NEAR_LANE_M / distance_m

        def render() -> Samples:
            density = 1 / (1 + np.log2(frequencies_hz(_PIECE, rate_hz) / pitch_hz) ** 4)
            samples = noise(density, rate_hz, random)
            envelope = np.hanning(round(seconds * rate_hz)).astype(np.float32)
            return np.resize(samples, len(envelope)) * envelope * (peak / samples.std())

        return Sound(self.offset_s + distance_m / SOUND_SPEED_M_S - seconds / 2, render)


def disturbances(per_hour: float, section: RoadSection, seed: int) -> list[Disturbance]:
    random = np.random.default_rng([seed, 4])
    return [
        Disturbance(
            offset_s=random.uniform(0, section.duration_s),
            position_m=section.middle_m + random.uniform(-1, 1) * section.half_m,
            lateral_m=random.choice((-1, 1)) * (VERGE_M + random.uniform(5, 30)),
            seed=int(random.integers(2**62)),
        )
        for _ in range(random.poisson(per_hour * section.duration_s / 3600))
    ]
