"""Builds a model like models/starter.onnx: `python -m benchmarks.starter FILE`.

Examples are staged over noise, put through a random microphone and cut around the loudest
moment, so that the model learns from what a node would hand it.
"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from edge_node.classification.features.bands import band_energies
from edge_node.classification.training.vehicles import Example, train_on_energies
from edge_node.detection.channel_stream import cut_around
from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ, resample
from passby.simulator import SimulatedNode, Simulation, Traffic
from passby.simulator.mixing import amplitude, frequencies_hz, noise
from roadside.labels import BACKGROUND, HEAVY, LIGHT, ROLL_UP
from roadside.storage.files import write_atomically
from testkit import noises
from testkit.real_clips import clip_at, listed, loudest, tapered

# Two seconds: as long as the clips of most collections, and seldom shared with the next vehicle.
FRAMES = 10
SCENE = 50_000  # about ten seconds
HERTZ = frequencies_hz(SCENE, RATE_HZ)
MIX = (("car", 0.7), ("bus", 0.1), ("truck", 0.1), ("container_truck", 0.1))


def starter_examples() -> list[Example]:
    random = np.random.default_rng(0)
    sources = (_cars, _buses, _motorcycles, _simulated, _other_sounds)
    return [example for source in sources for example in source(random)]


def build(examples: list[Example]) -> bytes:
    return train_on_energies(examples, level_intact=False).content


def _example(sound: Samples, time_s: float, label: str, group: str) -> Example:
    excerpt = cut_around(np.float32(sound), round(time_s * RATE_HZ))
    bands = band_energies({"microphone": excerpt})["microphone"]
    start = max(0, (len(bands) - FRAMES) // 2)
    return Example({"microphone": bands[start : start + FRAMES]}, label, group)


def _heard(clips: list[Samples], label: str, group: str, random: Generator) -> Example:
    return _example(_staged(clips, random), random.normal(5, 0.2), label, group)


def _through_any_microphone(samples: Samples, random: Generator) -> Samples:
    """The sound through an unknown microphone."""
    hertz = frequencies_hz(len(samples), RATE_HZ)
    gains_db = np.interp(
        np.log(hertz), np.log([60, 200, 500, 1100, 2400]), random.normal(0, 2.5, 5)
    )
    response = 10 ** (gains_db / 20) / (1 + (random.uniform(10, 180) / hertz) ** 2)
    return np.fft.irfft(np.fft.rfft(samples) * response, len(samples))


def _staged(clips: list[Samples], random: Generator) -> Samples:
    """The clips over noise. The first is loudest at 5 s."""
    if random.random() < 0.2:
        showers = _showers()
        scene = np.resize(showers[random.integers(len(showers))], SCENE)
        scene = scene / loudest(scene)[1] * amplitude(-random.uniform(6, 20))
    else:
        scene = noise(np.maximum(HERTZ, 20) ** -random.uniform(0, 2), RATE_HZ, random)
        scene *= amplitude(-random.uniform(10, 32)) / loudest(scene)[1]
    for index, clip in enumerate(clips):
        clip = resample(clip.astype(np.float32), RATE_HZ * random.integers(17, 24) / 20)
        clip = tapered(clip, random.uniform(0.05, 1.0))
        later_s = random.choice((-1, 1)) * random.uniform(1.5, 4) if index else 0
        start = round((5 + later_s - loudest(clip)[0]) * RATE_HZ)
        part = clip[max(-start, 0) : SCENE - start] * amplitude(random.uniform(-6, 6) * index)
        scene[max(start, 0) :][: len(part)] += part
    return _through_any_microphone(scene, random)


@cache
def _showers() -> list[Samples]:
    return [clip_at(row["path"]) for row in listed("not_vehicles") if row["sound"] == "rain"]


@cache
def _tampere(label: str) -> list[tuple[str, Samples]]:
    rows = [row for row in listed("tampere") if row["label"] == label]
    return [(row["group"], clip_at(row["path"])) for row in rows]


def _shippable() -> list[dict[str, str]]:
    return [row for row in listed("not_vehicles") if row["may_ship_model"] == "yes"]


def _driven_past(clip: Samples, random: Generator) -> Samples:
    """Most of the buses idle or stop. Given a pass's rise and fall, only their timbre tells."""
    return np.resize(clip, noises.LENGTH) * noises.spreading(random, 0.2, 1.2)


def _cars(random: Generator, stagings: int = 7) -> Iterator[Example]:
    cars = _tampere("car")
    for group, clip in cars * stagings:
        company = [other for recordist, other in cars if recordist == group]
        neighbours = [company[random.integers(len(company))]] * (random.random() < 0.3)
        car = _driven_past(clip, random) if random.random() < 0.35 else clip
        yield _heard([car, *neighbours], LIGHT, group, random)


def _buses(random: Generator, stagings: int = 4) -> Iterator[Example]:
    for group, clip in _tampere("bus") * stagings:
        bus = _driven_past(clip, random) if random.random() < 0.6 else clip
        yield _heard([bus], HEAVY, group, random)


def _motorcycles(random: Generator, count: int = 400) -> Iterator[Example]:
    """No recording of one may be shipped. A chainsaw driven past is the nearest real engine."""
    for row in _shippable() * 4:
        if row["sound"] == "chainsaw":
            yield _heard([_driven_past(clip_at(row["path"]), random)], LIGHT, row["group"], random)
    for index in range(count):
        riders = [noises.motorcycle(random) for _ in range(random.integers(1, 3))]
        yield _heard(riders, LIGHT, f"made {index % 5}", random)


def _simulated(random: Generator, sites: int = 80) -> Iterator[Example]:
    for index in range(sites):
        slowest_kmh = random.uniform(20, 85)
        speeds_kmh = (slowest_kmh, slowest_kmh + 25)
        traffic = Traffic(random.uniform(300, 700), speeds_kmh=speeds_kmh, mix=MIX)
        post = SimulatedNode("n1", 0.0, "left" if index % 2 else "right")
        simulation = Simulation(120, 8000 + index, traffic, (post,))
        sound = next(each for each in simulation.blocks("n1", 120) if each.channel == "microphone")
        samples = resample(sound.samples, sound.rate_hz)
        # Many microphones are flat in this band, and the bass is what tells a heavy vehicle.
        samples = _through_any_microphone(samples, random) if index % 3 else samples
        for trip in simulation.truth:
            yield _example(samples, trip.offset_s, ROLL_UP[trip.label], f"made {index % 5}")


def _other_sounds(random: Generator, stagings: int = 2, made: int = 25) -> Iterator[Example]:
    """Engines are left to the gate, so that motorcycles are not dropped with them."""
    rows = [row for row in _shippable() if row["sound"] not in ("chainsaw", "helicopter")]
    for row in rows * stagings:
        yield _heard([clip_at(row["path"])], BACKGROUND, row["group"], random)
    for index, kind in enumerate(noises.KINDS * made):
        yield _heard([kind(random)], BACKGROUND, f"made {index % 5}", random)


if __name__ == "__main__":
    write_atomically(Path(sys.argv[1]), build(starter_examples()))
