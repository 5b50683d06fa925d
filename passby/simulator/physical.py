"""Vehicle sound from physics: tyres and engine through the air, axles through the ground.

Each source is a loop of noise with the source's spectrum, engine harmonics included. A node
reads the loop at the moment that the sound now arriving left the vehicle, which gives both travel
time and Doppler shift, and scales it for spreading and for the vehicle's speed at that moment.

A vehicle deviates from its class in two ways. Its own make and load are the same at every node.
The throttle, the patch of road under it and the reflections on the way differ from node to node,
which is why several nodes together classify it better than one.
"""

from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edge_node.detection.events import Samples
from passby.simulator.fleet import FLEET, OCTAVES_HZ, USUAL_MIX, VehicleType
from passby.simulator.mixing import CAR_PEAK_DB, RATES_HZ, Sound, amplitude, frequencies_hz, noise
from passby.simulator.road import AUDIBLE_M, NEAR_LANE_M, SOUND_SPEED_M_S, SimulatedNode
from passby.simulator.traffic import KMH
from passby.simulator.trips import Trip
from roadside.arrays import Floats
from roadside.site.sensors import Channel

AnyFloats: TypeAlias = NDArray[np.floating[Any]]

CONTROL_HZ = 25  # how often place and loudness are computed
_LOOP = 2**13
_FINER = 4  # loops are oversampled so that the nearest sample is close enough
_REFERENCE_M_S = 50 * KMH
_CAR_BANDWIDTH_HZ = 1900.0  # a typical car's power in the level band, over the fleet's 0 dB
_TYRE_SPEED_EXPONENT = 3.0  # rolling noise grows by 30 dB for ten times the speed
_IDLE_SHARE = 0.3  # of the engine's power at 50 km/h
_EXHAUST_DB = (2, 2, 2, 1.5, 1, 0, 0, 0, 0)  # louder on the side of the pipe, quieter on the other
_TONAL_SHARE = 0.8  # of an engine's low-frequency power lies in its harmonics
_HARMONICS_FADE_HZ = 350.0  # above this, mechanical noise hides them
_ENGINE_DRIFT = 0.07  # how much its speed changes from node to node
_ENGINE_JITTER = 0.012  # how much its speed varies at one node

# Standard deviations, set so that one node classifies 80 to 92% of vehicles correctly.
_OWN_LEVEL_DB, _OWN_OCTAVE_DB, _OWN_LOAD_DB = 1.2, 1.0, 1.5
_LOCAL_LEVEL_DB, _LOCAL_OCTAVE_DB, _LOCAL_ROUGHNESS_DB = 2.5, 3.3, 4.5

# Nearly all of a vehicle's ground vibration lies under 100 Hz. Soil damps the higher band sooner.
_GROUND_DENSITY_DB = -62.0  # one tonne in the near lane at 50 km/h, at the peak of a band
_TREAD_HZ = 45.0
_SHARPNESS = (3.0, 2.0)  # the Q of wheel hop and tread
_DAMPING_PER_M = (0.06, 0.16)  # of power, for wheel hop and tread


class PhysicalVoice:
    channels: tuple[Channel, ...] = ("microphone", "geophone")
    noise_below_db = 22.0
    gain_spread_db = 4.0
    mix = USUAL_MIX

    def sound(self, trip: Trip, node: SimulatedNode, index: int, channel: Channel) -> Sound:
        start_s = trip.time_at(node.position_m - trip.heading * AUDIBLE_M)
        render = _through_air if channel == "microphone" else _through_ground
        return Sound(start_s, partial(render, trip, node, index, start_s))


class Approach:
    """A vehicle as seen from a node, at the given times."""

    def __init__(self, trip: Trip, node: SimulatedNode, times_s: Floats) -> None:
        self.past_m = (trip.positions_m(times_s) - node.position_m) * trip.heading
        self.across_m = trip.lateral_m - node.lateral_m
        # Over a second, so that the steps of the trip's grid do not click.
        moved_m = trip.positions_m(times_s + 0.5) - trip.positions_m(times_s - 0.5)
        self.pace = np.abs(moved_m) / _REFERENCE_M_S
        self.fade = np.clip(1 - (self.past_m / AUDIBLE_M) ** 2, 0, 1) ** 2
        self.tyre_power = self.pace**_TYRE_SPEED_EXPONENT
        self.engine_power = _IDLE_SHARE + (1 - _IDLE_SHARE) * self.pace

    def distance_m(self, ahead_m: float) -> Floats:
        """To the point of the vehicle that is so far ahead of its middle."""
        return np.hypot(self.past_m + ahead_m, self.across_m)


def control_times_s(trip: Trip, node: SimulatedNode, start_s: float) -> Floats:
    end_s = trip.time_at(node.position_m + trip.heading * AUDIBLE_M)
    return np.arange(start_s, end_s + 0.5, 1 / CONTROL_HZ)


def _through_air(trip: Trip, node: SimulatedNode, index: int, start_s: float) -> Samples:
    kind, rate_hz = FLEET[trip.label], RATES_HZ["microphone"]
    own, local = np.random.default_rng([trip.seed, 0]), np.random.default_rng([trip.seed, 1, index])
    heard_s = control_times_s(trip, node, start_s)
    travel_s = Approach(trip, node, heard_s).distance_m(0) / SOUND_SPEED_M_S
    emitted_s = np.interp(heard_s, heard_s + travel_s, heard_s)
    seen = Approach(trip, node, emitted_s)

    spreading = np.mean([seen.distance_m(ahead_m) ** -2 for ahead_m, _ in kind.axles], axis=0)
    tyres = spreading * seen.tyre_power
    engine = seen.distance_m(kind.engine_m) ** -2 * seen.engine_power
    densities = air_densities(kind, seen.across_m * trip.heading > 0, own, local)

    step = rate_hz // CONTROL_HZ
    places = ramps((emitted_s - start_s) * rate_hz * _FINER, step).astype(np.intp)
    places &= _LOOP * _FINER - 1
    heard = np.zeros(len(places), np.float32)
    for density, power in zip(densities, (tyres, engine), strict=True):
        loudness = NEAR_LANE_M * np.sqrt(power * seen.fade, dtype=np.float32)
        heard += noise(density, rate_hz, local, _FINER).take(places) * ramps(loudness, step)
    return heard


def air_densities(
    kind: VehicleType, on_the_left: bool, own: np.random.Generator, local: np.random.Generator
) -> tuple[Floats, Floats]:
    """The spectra of tyres and engine, as this node hears this vehicle."""
    octaves_db = np.array([kind.tyres_db, kind.engine_db], float)
    octaves_db += own.normal(0, _OWN_LEVEL_DB, (2, 1))
    octaves_db += own.normal(0, _OWN_OCTAVE_DB, octaves_db.shape)
    octaves_db += local.normal(0, _LOCAL_LEVEL_DB, (2, 1))
    octaves_db += local.normal(0, _LOCAL_OCTAVE_DB, len(OCTAVES_HZ))
    octaves_db[1] += np.multiply(_EXHAUST_DB, 1 if on_the_left == (own.random() < 0.5) else -1)
    hertz = frequencies_hz(_LOOP, RATES_HZ["microphone"])
    scale = amplitude(CAR_PEAK_DB) ** 2 / _CAR_BANDWIDTH_HZ
    tyres, engine = (
        scale * np.exp(np.interp(np.log(hertz), np.log(OCTAVES_HZ), row * np.log(10) / 10))
        for row in octaves_db
    )
    spacing_hz = own.uniform(*kind.firing_hz) * (1 + local.uniform(-1, 1) * _ENGINE_DRIFT)
    # A four-stroke engine also sounds at half its firing rate.
    return tyres, engine * (
        3 * _harmonics(hertz, spacing_hz) + _harmonics(hertz, spacing_hz / 2)
    ) / 4


def _harmonics(hertz: Floats, spacing_hz: float) -> Floats:
    """Moves a spectrum's low-frequency power onto the multiples of `spacing_hz`."""
    order = np.maximum(np.round(hertz / spacing_hz), 1)
    width = _ENGINE_JITTER * order
    lines = width / np.pi / (width**2 + (hertz / spacing_hz - order) ** 2)
    tonal = _TONAL_SHARE / (1 + (hertz / _HARMONICS_FADE_HZ) ** 2)
    return tonal * lines + 1 - tonal


def _through_ground(trip: Trip, node: SimulatedNode, index: int, start_s: float) -> Samples:
    kind, rate_hz = FLEET[trip.label], RATES_HZ["geophone"]
    own, local = np.random.default_rng([trip.seed, 2]), np.random.default_rng([trip.seed, 3, index])
    seen = Approach(trip, node, control_times_s(trip, node, start_s))
    level_db = _GROUND_DENSITY_DB + own.normal(0, _OWN_LOAD_DB)
    level_db += local.normal(0, _LOCAL_ROUGHNESS_DB)
    distances_m = np.array([seen.distance_m(ahead_m) for ahead_m, _ in kind.axles])
    tonnes = np.array([[load] for _, load in kind.axles])
    hertz = frequencies_hz(_LOOP // 2, rate_hz)
    step = rate_hz // CONTROL_HZ
    vibration = np.zeros((len(seen.pace) - 1) * step, np.float32)
    bands = (kind.wheel_hop_hz * own.uniform(0.9, 1.1), _TREAD_HZ * local.uniform(0.8, 1.25))
    for centre_hz, damping, sharpness in zip(bands, _DAMPING_PER_M, _SHARPNESS, strict=True):
        # Surface waves: power falls with the distance, not with its square.
        attenuation = NEAR_LANE_M / distances_m * np.exp(-damping * (distances_m - NEAR_LANE_M))
        power = np.sum(tonnes * attenuation, axis=0) * seen.pace**2 * seen.fade
        resonance = 1 / (1 + (sharpness * (hertz / centre_hz - centre_hz / hertz)) ** 2) ** 2
        density = resonance * amplitude(level_db + local.normal(0, _LOCAL_OCTAVE_DB)) ** 2
        band = np.resize(noise(density, rate_hz, local), len(vibration))
        vibration += band * ramps(np.sqrt(power, dtype=np.float32), step)
    return vibration


def ramps(values: AnyFloats, step: int) -> AnyFloats:
    """Straight lines of `step` samples from each value to the next."""
    lines: AnyFloats = np.diff(values)[:, None] * np.linspace(0, 1, step, False, dtype=np.float32)
    lines += values[:-1, None]
    return lines.ravel()
