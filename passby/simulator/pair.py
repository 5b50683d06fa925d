"""What a pair of microphones hears. Each sound has two columns, one for each microphone.

Every axle, and the engine, is a source of its own. Each reaches each microphone directly and by
way of a facade, with its own travel time. Wind is separate at the two microphones.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from edge_node.detection.events import Samples
from passby.simulator import physical
from passby.simulator.ambience import Disturbance, pink_density
from passby.simulator.fleet import FLEET
from passby.simulator.mixing import (
    CAR_PEAK_DB,
    RATES_HZ,
    Sound,
    amplitude,
    frequencies_hz,
    noise,
    steady_noise,
)
from passby.simulator.road import (
    AUDIBLE_M,
    LANE_WIDTH_M,
    NEAR_LANE_M,
    SOUND_SPEED_M_S,
    SimulatedNode,
)
from passby.simulator.trips import Trip
from roadside.arrays import Floats

_RATE_HZ = RATES_HZ["microphone"]
_FINER = 32  # the nearest sample is then within 3 microseconds, or 1 mm of path
_WIND_CORNER_HZ = 60.0  # behind a windscreen, wind noise falls by 12 dB an octave above this
_WIND_SPREAD_DB = 5.0  # from gust to gust, and between the microphones


@dataclass(frozen=True)
class SimulatedPair:
    spacing_m: float
    facade_m: float = 3.0  # behind the pair
    reflection: float = 0.6  # of the amplitude; brick, less what windows and doors scatter
    wind_db: float = 0.0  # a usual gust at all frequencies, over a car's peak in the level band
    turned_deg: float = 0.0  # away from the line of the road

    def lanes_m(self, node: SimulatedNode) -> list[float]:
        return [abs(node.lateral_m - side * LANE_WIDTH_M / 2) for side in (1, -1)]

    def microphones(self, node: SimulatedNode) -> Floats:
        """A row for each: metres along the road, and to the right of its centre line."""
        turn = math.radians(self.turned_deg)
        half = self.spacing_m / 2 * np.array([math.cos(turn), math.sin(turn)])
        return np.array([node.position_m, node.lateral_m]) + np.array([-half, half])

    def vehicle(self, trip: Trip, node: SimulatedNode, index: int) -> Sound:
        start_s = trip.time_at(node.position_m - trip.heading * AUDIBLE_M)
        return Sound(start_s, partial(self._render_vehicle, trip, node, index, start_s))

    def disturbance(self, disturbance: Disturbance, node: SimulatedNode) -> Sound:
        sound = disturbance.sound(node)
        offsets_m = self.microphones(node) - (disturbance.position_m, disturbance.lateral_m)
        first_m, second_m = np.hypot(*offsets_m.T)
        delay_s = (second_m - first_m) / SOUND_SPEED_M_S
        return replace(sound, render=lambda: from_fixed_place(sound.render(), delay_s, _RATE_HZ))

    def ambient(self, below_db: float, random: np.random.Generator) -> Iterator[Sound]:
        """Noise from all around, which the microphones share at low frequencies; and wind."""
        density = pink_density("microphone", below_db)
        hertz = frequencies_hz(2 * (len(density) - 1), _RATE_HZ)
        coherence = np.sinc(2 * hertz * self.spacing_m / SOUND_SPEED_M_S)
        wind = 1 / (1 + (hertz / _WIND_CORNER_HZ) ** 4)
        wind *= amplitude(CAR_PEAK_DB + self.wind_db) ** 2 / np.trapezoid(wind, hertz)
        densities = (density * (1 + coherence) / 2, density * (1 - coherence) / 2, wind, wind)
        parts = [steady_noise(one, _RATE_HZ, random) for one in densities]

        def render(*pieces: Sound) -> Samples:
            common, opposed, *gusts = (piece.render() for piece in pieces)
            levels_db = random.normal(0, _WIND_SPREAD_DB, 2)
            first, second = (
                gust * amplitude(db) for gust, db in zip(gusts, levels_db, strict=True)
            )
            return np.column_stack((common + opposed + first, common - opposed + second))

        for pieces in zip(*parts, strict=True):
            yield Sound(pieces[0].start_s, partial(render, *pieces))

    def _render_vehicle(
        self, trip: Trip, node: SimulatedNode, index: int, start_s: float
    ) -> Samples:
        kind = FLEET[trip.label]
        own = np.random.default_rng([trip.seed, 0])
        local = np.random.default_rng([trip.seed, 1, index])
        times_s = physical.control_times_s(trip, node, start_s)
        seen = physical.Approach(trip, node, times_s)
        densities = physical.air_densities(kind, seen.across_m * trip.heading > 0, own, local)
        tyres, engine = (noise(density, _RATE_HZ, local, _FINER) for density in densities)
        # Axles read the same loop, too far apart in it to sound alike.
        count = len(kind.axles)
        sources = [
            (tyres, len(tyres) * number // count, ahead_m, seen.tyre_power / count)
            for number, (ahead_m, _) in enumerate(kind.axles)
        ] + [(engine, 0, kind.engine_m, seen.engine_power)]
        facade_m = node.lateral_m + math.copysign(self.facade_m, node.lateral_m)
        paths = [(trip.lateral_m, 1.0), (2 * facade_m - trip.lateral_m, self.reflection)]
        step = _RATE_HZ // physical.CONTROL_HZ
        heard = np.zeros((2, (len(times_s) - 1) * step), np.float32)
        for source, (lateral_m, gain) in itertools.product(sources, paths):
            loop, first, ahead_m, power = source
            along_m = trip.positions_m(times_s) + trip.heading * ahead_m
            for track, microphone in zip(heard, self.microphones(node), strict=True):
                distance_m = np.hypot(along_m - microphone[0], lateral_m - microphone[1])
                arrives_s = times_s + distance_m / SOUND_SPEED_M_S
                emitted_s = np.interp(times_s, arrives_s, times_s)
                places = physical.ramps((emitted_s - start_s) * _RATE_HZ * _FINER + first, step)
                loudness = gain * NEAR_LANE_M * np.sqrt(power * seen.fade) / distance_m
                loudness = np.interp(emitted_s, times_s, loudness).astype(np.float32)
                samples = loop.take(places.astype(np.intp) & (len(loop) - 1))
                track += samples * physical.ramps(loudness, step)
        return heard.T


def from_fixed_place(samples: Samples, delay_s: float, rate_hz: float) -> Samples:
    """Two columns, the second later by any fraction of a sample."""
    turns = np.fft.rfftfreq(len(samples), 1 / rate_hz) * delay_s
    later = np.fft.irfft(np.fft.rfft(samples) * np.exp(-2j * np.pi * turns), len(samples))
    return np.column_stack((samples, later)).astype(np.float32)
