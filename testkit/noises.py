"""Made-up sounds, for the kinds of which no clip may train a shipped model."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ
from passby.simulator.mixing import frequencies_hz, noise

LENGTH = 25_000  # about five seconds
SECONDS = np.arange(LENGTH) / RATE_HZ
HERTZ = frequencies_hz(LENGTH, RATE_HZ)


def _low_noise(corner_hz: float, order: float, random: Generator) -> Samples:
    samples = noise(1 / (1 + (HERTZ / corner_hz) ** order), RATE_HZ, random)
    return samples / samples.std()


def _band_noise(centre_hz: float, octaves: float, random: Generator) -> Samples:
    samples = noise(1 / (1 + (np.log2(HERTZ / centre_hz) / octaves) ** 4), RATE_HZ, random)
    return samples / samples.std()


def _decay(start_s: float, attack_s: float, decay_s: float) -> Samples:
    since_s = np.maximum(SECONDS - start_s, 0)
    return np.minimum(since_s / attack_s, 1) * np.exp(-since_s / decay_s)


def buffeting(random: Generator) -> Samples:
    """Wind on the microphone: a rumble whose strength changes from moment to moment."""
    gusts = 0.5 * _low_noise(0.4, 4, random)
    flutter = random.uniform(0.2, 0.6) * _low_noise(random.uniform(2, 8), 3, random)
    rumble = _low_noise(random.uniform(20, 200), random.uniform(2, 4), random)
    return rumble * np.exp(gusts + flutter)


def howl(random: Generator) -> Samples:
    """Wind round an edge: narrow noise whose pitch and strength drift together."""
    drift = _low_noise(random.uniform(0.2, 0.8), 6, random)
    pitch_hz = random.uniform(250, 900) * np.exp(random.uniform(0.03, 0.2) * drift)
    carrier = np.sin(2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ)
    whistle = carrier * _low_noise(random.uniform(10, 120), random.uniform(2, 5), random)
    rush = random.uniform(0, 0.6) * _low_noise(random.uniform(100, 600), 3, random)
    return (whistle + rush) * np.exp(random.uniform(0.1, 0.5) * drift)


def thunder(random: Generator) -> Samples:
    claps = sum(
        random.uniform(0.3, 1) * _decay(start_s, random.uniform(0.02, 0.5), random.uniform(0.3, 2))
        for start_s in random.uniform(0, 3, random.integers(1, 5))
    )
    rumble = _low_noise(random.uniform(80, 400), random.uniform(3, 6), random)
    return rumble * claps * np.exp(random.uniform(0.1, 0.4) * _low_noise(5, 3, random))


def bells(random: Generator) -> Samples:
    samples = 0.02 * _band_noise(600, 2, random)
    for start_s in random.uniform(-1, 4, random.integers(1, 8)):
        partials = random.uniform(120, 500) * np.array([1, 2, 2.4, 3, 4])[:, None]
        phases = (2 * np.pi * partials * SECONDS).astype(np.float32)
        ring = random.uniform(0.1, 1, 5) @ np.sin(phases)
        samples += ring * _decay(start_s, 0.01, random.uniform(0.5, 3))
    return samples


def knocks(random: Generator) -> Samples:
    """Steps, bangs and calls: short bursts, one after another."""
    decay_s, attack_s = np.exp(random.uniform(-3.5, -1)), np.exp(random.uniform(-6, -2.5))
    starts_s = np.cumsum(random.uniform(0.7, 1.3, 16) * random.uniform(0.2, 1.2))
    bursts = sum(random.uniform(0.3, 1) * _decay(start, attack_s, decay_s) for start in starts_s)
    sound = _band_noise(random.uniform(150, 2000), random.uniform(0.3, 3), random)
    return sound * bursts + random.uniform(0, 0.2) * _low_noise(300, 1, random)


def hum(random: Generator) -> Samples:
    """A fan, a stream or a shower: steady from when it starts to when it stops."""
    return _band_noise(np.exp(random.uniform(4, 8.5)), random.uniform(0.7, 4), random)


def spreading(random: Generator, shortest_s: float, longest_s: float) -> Samples:
    """The amplitude of what passes by, which takes a time between these to lose 3 dB."""
    fade_s = np.exp(random.uniform(np.log(shortest_s), np.log(longest_s)))
    return 1 / np.hypot(1, (SECONDS - 2.5) / fade_s)


def motorcycle(random: Generator) -> Samples:
    """A vehicle that is mostly tones, and often past within a second."""
    nearness = spreading(random, 0.15, 1.0)
    doppler = 1 - random.uniform(0.02, 0.08) * np.sign(SECONDS - 2.5) * np.sqrt(1 - nearness**2)
    firing_hz = random.uniform(30, 160) * doppler * np.exp(random.normal(0, 0.04) * SECONDS)
    orders = np.arange(1, 13)
    phases = (2 * np.pi * orders[:, None] * np.cumsum(firing_hz) / RATE_HZ).astype(np.float32)
    engine = (orders ** -random.uniform(0.7, 2.5) * np.exp(random.normal(0, 0.7, 12))) @ np.sin(
        phases
    )
    tyres = _band_noise(random.uniform(400, 1200), 1.5, random) * np.exp(random.uniform(-3, -0.5))
    return engine / engine.std() * nearness ** random.uniform(0.3, 1) + tyres * nearness


KINDS: tuple[Callable[[Generator], Samples], ...] = (buffeting, howl, thunder, bells, knocks, hum)
