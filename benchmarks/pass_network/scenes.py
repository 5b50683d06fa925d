"""Training scenes: a road or none, its background, other sounds, and an unknown microphone."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from benchmarks.pass_network.roads import ANCHORS, Road, log_uniform, smooth_db, stretch_of
from benchmarks.pass_network.sounds import (
    ANCHORS_HZ,
    BINS,
    HERTZ,
    WINDOW_S,
    Library,
    Spectra,
    at_full_scale,
    faded,
    gains,
    level_power,
    looped,
    spectra_of,
    wander,
)
from edge_node.detection.events import Samples
from edge_node.detection.frames import STEP_S, frame_features
from edge_node.detection.spectra import resample
from passby.simulator import SimulatedNode, Simulation, Traffic
from passby.simulator.road import NEAR_LANE_M

OCTAVES = np.log2(ANCHORS_HZ / 700)


class Scene(NamedTuple):
    features: Samples
    passes_s: np.ndarray
    stretch: float


def make_scene(library: Library, frames: int, random: Generator) -> Scene:
    windows, seconds = 2 * frames, frames * STEP_S
    kind = random.choice(("road", "no road", "simulator"), p=(0.68, 0.24, 0.08))
    sound, passes_s, stretch = np.zeros((windows, BINS), np.complex64), [], 1.0
    if kind == "simulator":
        sound, passes_s, stretch = _simulated(windows, random)
    elif random.random() < 0.97:  # or else a recorder's noise gate leaves digital silence
        sound += _background(library, windows, random, loud=kind == "no road")
    if kind == "road":
        # On some roads the traffic starts or stops, and the other sounds go on.
        start_s, end_s = np.sort(random.uniform(0, seconds, 2))
        lull = random.random() < 0.25
        road = Road(library, random)
        stretch = road.stretch
        for time_s, vehicle, middle in road.passes(seconds):
            if not (lull and start_s < time_s < end_s):
                _add(sound, vehicle, round(time_s / WINDOW_S) - middle)
                passes_s.append(time_s)
    if kind == "no road" or random.random() < 0.5:
        _add_other_sounds(sound, library, random, often=kind == "no road")
    features = frame_features(_through_a_microphone(sound, library, random))
    return Scene(features, np.sort(passes_s), stretch)


def _add(sound: Spectra, part: Spectra, start: int) -> None:
    part = part[max(-start, 0) : max(len(sound) - start, 0)]
    sound[max(start, 0) :][: len(part)] += part


def _simulated(windows: int, random: Generator) -> tuple[Spectra, list[float], float]:
    seconds = windows * WINDOW_S
    slowest_kmh = log_uniform(10, 90, random)
    traffic = Traffic(
        random.uniform(150, 700),
        random.choice((0, random.uniform(100, 500))),
        (slowest_kmh, min(130, slowest_kmh * random.uniform(1.2, 2))),
        headway_s=random.uniform(1, 2),
        mix=() if random.random() < 0.5 else (("car", 9), ("truck", 1)),
        platoon_share=random.uniform(0, 0.3),
    )
    node = SimulatedNode("n1", 0.0, random.choice(("left", "right")))
    simulation = Simulation(seconds + 1, int(random.integers(10**6, 10**9)), traffic, (node,))
    block = next(simulation.blocks("n1", seconds + 1))
    sound = spectra_of(resample(block.samples, block.rate_hz))[:windows]
    stretch = stretch_of(NEAR_LANE_M, np.mean(traffic.speeds_kmh) / 3.6)
    return 100 * sound, [trip.offset_s for trip in simulation.truth], stretch


def _background(library: Library, windows: int, random: Generator, loud: bool) -> Spectra:
    drift = log_uniform(0.1, 2, random) * wander(windows, 1, log_uniform(30, 300, random), random)
    colour_db = -random.uniform(0, 7) * OCTAVES + smooth_db(2, random)
    hiss = at_full_scale(library.noise(windows, random) * gains(colour_db + drift))[0]
    sound = hiss * np.float32(10 ** (-random.triangular(8, 20, 50) / 20))
    if random.random() < (0.6 if loud else 0.35):
        if random.random() < 0.6:
            ambience = library.ambience[random.integers(len(library.ambience))]
            weather = looped(ambience, windows, random) * gains(smooth_db(3, random))
        else:
            weather = (_wind if random.random() < 0.6 else _surf)(library, windows, random)
        under_db = random.uniform(-3, 12) if loud else random.uniform(0, 22)
        sound += at_full_scale(weather)[0] * np.float32(10 ** (-under_db / 20))
    return sound


def _wind(library: Library, windows: int, random: Generator) -> Spectra:
    """Gusts that grow brighter as they grow louder, and may whistle."""
    gusts = wander(windows, 1, log_uniform(15, 90, random), random) * random.uniform(1, 5)
    gusts += wander(windows, 1, log_uniform(2, 10, random), random) * log_uniform(0.2, 2.5, random)
    colour_db = -random.uniform(3, 12) * OCTAVES + smooth_db(3, random)
    sound = gains(colour_db + gusts * (1 + random.uniform(-0.1, 0.2) * OCTAVES))
    for _ in range(random.choice((0, 1, 2))):
        pitch_hz = random.uniform(200, 1100) * np.exp(random.uniform(0.01, 0.05) * gusts)
        off_pitch = np.float32(np.log(HERTZ / pitch_hz) / log_uniform(0.03, 0.3, random))
        sound *= 1 + np.float32(random.uniform(1, 8)) / (1 + off_pitch**2)
    return library.noise(windows, random) * sound


def _surf(library: Library, windows: int, random: Generator) -> Spectra:
    """Waves break quickly and unevenly, and then hiss for longer than they rumble."""
    breaks = np.zeros(windows)
    starts = np.cumsum(random.uniform(0.5, 1.5, 500) * log_uniform(1.5, 9, random) / WINDOW_S)
    starts = starts[starts < windows].astype(int)
    breaks[starts] = random.lognormal(0, 0.8, len(starts))
    attack = np.exp(-WINDOW_S / log_uniform(0.1, 0.6, random))
    decays = np.exp(
        -WINDOW_S / log_uniform(0.25, 1.6, random) / 2 ** (random.uniform(0, 0.3) * OCTAVES)
    )
    power = np.array([lfilter([1], np.poly([attack, decay]), breaks) for decay in decays]).T
    course_db = 10 * np.log10(power / power.mean(axis=0) + log_uniform(0.03, 0.6, random))
    splashes = wander(windows, 1, random.uniform(1.5, 4), random) + 0.7 * wander(
        windows, ANCHORS, 2, random
    )
    colour_db = -random.uniform(0, 5) * OCTAVES + smooth_db(2, random)
    return library.noise(windows, random) * gains(
        course_db + colour_db + random.uniform(0.6, 1.6) * splashes
    )


def _add_other_sounds(sound: Spectra, library: Library, random: Generator, often: bool) -> None:
    every_s = log_uniform(6, 25, random) if often else log_uniform(12, 90, random)
    for start in random.integers(len(sound), size=random.poisson(len(sound) * WINDOW_S / every_s)):
        lot = random.random()
        windows = round(random.uniform(3, 8) / WINDOW_S)
        if lot < 0.25:
            other = _wind(library, windows, random)
        elif lot < 0.32:
            other = _surf(library, 400 + windows, random)[400:]
        elif lot < 0.5:
            other = looped(
                library.ambience[random.integers(len(library.ambience))], windows, random
            )
            other *= gains(
                smooth_db(4, random) + random.uniform(0, 3) * wander(windows, 1, 30, random)
            )
        else:
            sounds = library.others if lot < 0.82 else library.made
            other = sounds[random.integers(len(sounds))][: windows + 20]
            other = other * gains(smooth_db(4, random) - random.uniform(-1, 4) * OCTAVES)
        other = at_full_scale(faded(other, random.uniform(0.05, 1.5)))[0]
        _add(sound, other * np.float32(10 ** (random.uniform(-12, 5) / 20)), start)


def _through_a_microphone(sound: Spectra, library: Library, random: Generator) -> Samples:
    """Power spectra, through any response, perhaps with automatic gain or clipping."""
    response = gains(smooth_db(3, random)) / (1 + (log_uniform(15, 250, random) / HERTZ) ** 2)
    ripple_db = (
        random.triangular(0, 1, 8) * wander(BINS, 1, log_uniform(3, 15, random), random)[:, 0]
    )
    sound = sound * np.float32(response * 10 ** (ripple_db / 20))
    if random.random() < 0.12:
        kept = np.exp(-WINDOW_S / log_uniform(0.2, 3, random))
        power = lfilter([1 - kept], [1, -kept], level_power(sound)) + log_uniform(0.05, 0.5, random)
        sound *= np.float32(power ** -random.uniform(0.15, 0.35))[:, None]
    if random.random() < 0.05:  # clipping limits the level, and spreads some of it over all bands
        power = level_power(sound)[:, None]
        kept = 1 / (1 + power / np.float32(log_uniform(0.03, 1, random)))
        spread = library.noise(len(sound), random) * np.sqrt(power * kept) * (1 - kept) * 0.3
        sound = sound * np.sqrt(kept) + spread
    if random.random() < 0.08:  # somebody turns the gain
        sound[random.integers(len(sound)) :] *= np.float32(log_uniform(0.1, 10, random))
    return (sound.real**2 + sound.imag**2) * np.float32(log_uniform(1e-6, 1e-2, random))
