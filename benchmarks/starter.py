"""Builds models/starter.onnx: `python -m benchmarks.starter`.

Examples are staged over noise, put through a random microphone and cut by the detector, so
that the model learns from what a node would hand it.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.random import Generator

from benchmarks.gate.examples import (
    clip_at,
    every_peak,
    listed,
    staged,
    through_any_microphone,
)
from edge_node.classification.features.bands import band_energies
from edge_node.classification.training.vehicles import Example, train_on_energies
from edge_node.detection.events import Pass, Samples
from edge_node.detection.spectra import resample
from passby.simulator import SimulatedNode, Simulation, Traffic
from roadside.labels import BACKGROUND, HEAVY, LIGHT, ROLL_UP
from roadside.storage.files import write_atomically
from roadside.system.shipped import shipped
from testkit import noises
from testkit.scoring import score

# Two seconds: as long as the clips of most collections, and seldom shared with the next vehicle.
FRAMES = 10
MIX = (("car", 0.7), ("bus", 0.1), ("truck", 0.1), ("container_truck", 0.1))


def starter_examples() -> list[Example]:
    random = np.random.default_rng(0)
    sources = (_cars, _buses, _motorcycles, _simulated, _other_sounds)
    return [example for source in sources for example in source(random)]


def build(examples: list[Example]) -> bytes:
    return train_on_energies(examples, level_intact=False).content


def _example(heard: Pass, label: str, group: str) -> Example:
    bands = band_energies(heard.excerpt)["microphone"]
    start = max(0, (len(bands) - FRAMES) // 2)
    return Example({"microphone": bands[start : start + FRAMES]}, label, group)


def _heard(clips: list[Samples], label: str, group: str, random: Generator) -> Iterator[Example]:
    passes, peak_s = staged(clips, random)
    return (_example(each, label, group) for each in passes if abs(each.time_s - peak_s) < 0.7)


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
        yield from _heard([car, *neighbours], LIGHT, group, random)


def _buses(random: Generator, stagings: int = 4) -> Iterator[Example]:
    for group, clip in _tampere("bus") * stagings:
        bus = _driven_past(clip, random) if random.random() < 0.6 else clip
        yield from _heard([bus], HEAVY, group, random)


def _motorcycles(random: Generator, count: int = 400) -> Iterator[Example]:
    """No recording of one may be shipped. A chainsaw driven past is the nearest real engine."""
    for row in _shippable() * 4:
        if row["sound"] == "chainsaw":
            yield from _heard(
                [_driven_past(clip_at(row["path"]), random)], LIGHT, row["group"], random
            )
    for index in range(count):
        riders = [noises.motorcycle(random) for _ in range(random.integers(1, 3))]
        yield from _heard(riders, LIGHT, f"made {index % 5}", random)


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
        passes = every_peak(through_any_microphone(samples, random) if index % 3 else samples)
        for true, seen in score(simulation.truth, [each.time_s for each in passes]).pairs:
            label = ROLL_UP[simulation.truth[true].label]
            yield _example(passes[seen], label, f"made {index % 5}")


def _other_sounds(random: Generator, stagings: int = 2, made: int = 25) -> Iterator[Example]:
    """Engines are left to the gate, so that motorcycles are not dropped with them."""
    rows = [row for row in _shippable() if row["sound"] not in ("chainsaw", "helicopter")]
    for row in rows * stagings:
        yield from _heard([clip_at(row["path"])], BACKGROUND, row["group"], random)
    for index, kind in enumerate(noises.KINDS * made):
        yield from _heard([kind(random)], BACKGROUND, f"made {index % 5}", random)


if __name__ == "__main__":
    write_atomically(shipped("models") / "starter.onnx", build(starter_examples()))
