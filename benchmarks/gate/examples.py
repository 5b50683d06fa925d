"""What the gate learns from: the peaks that the detector finds in vehicles and in other sounds."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from edge_node.detection.events import Block, Pass, Samples
from edge_node.detection.listener import passes_in
from edge_node.detection.shape import shape_of
from edge_node.detection.spectra import FRAME_S, RATE_HZ, band_power, resample
from edge_node.recordings.reading import read_clip
from passby.simulator import SimulatedNode, Simulation, Traffic
from passby.simulator.mixing import LEVEL_BAND_HZ, amplitude, frequencies_hz, noise
from passby.simulator.recorded import pass_clip
from testkit import noises
from testkit.harness import DATA

SCENE = 50_000  # about ten seconds
MADE = "made"  # the group of all that is simulated
HERTZ = frequencies_hz(SCENE, RATE_HZ)


@dataclass(frozen=True)
class GateExample:
    shape: Samples
    is_vehicle: bool
    group: str  # the recordist, or the recording that the clip was cut from


def listed(folder: str) -> list[dict[str, str]]:
    with (DATA / folder / "clips.csv").open(newline="") as file:
        return [row | {"path": f"{folder}/{row['path']}"} for row in csv.DictReader(file)]


@cache
def clip_at(path: str) -> Samples:
    return read_clip(DATA / path)


def loudest(samples: Samples) -> tuple[float, float]:
    """The time and amplitude of the loudest half second."""
    power = np.convolve(band_power(samples, LEVEL_BAND_HZ), np.ones(3) / 3, "same")
    return (power.argmax() + 0.55) * FRAME_S, float(np.sqrt(power.max() + 1e-20))


def tapered(samples: Samples, taper_s: float) -> Samples:
    """The clip with faded ends, and its loudest half second at full scale."""
    from_end = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    fade = np.sin(np.pi / 2 * np.minimum(from_end / (taper_s * RATE_HZ), 1), dtype=np.float32) ** 2
    faded = (samples - samples.mean()) * fade
    return faded / loudest(faded)[1]


def every_peak(samples: Samples) -> list[Pass]:
    block = Block("microphone", samples.astype(np.float32), RATE_HZ, 0.0)
    return list(passes_in([block], ["microphone"], lambda heard: True))


def through_any_microphone(samples: Samples, random: Generator) -> Samples:
    """The sound through an unknown microphone."""
    hertz = frequencies_hz(len(samples), RATE_HZ)
    gains_db = np.interp(
        np.log(hertz), np.log([60, 200, 500, 1100, 2400]), random.normal(0, 2.5, 5)
    )
    response = 10 ** (gains_db / 20) / (1 + (random.uniform(10, 180) / hertz) ** 2)
    return np.fft.irfft(np.fft.rfft(samples) * response, len(samples))


def staged(clips: list[Samples], random: Generator) -> tuple[list[Pass], float]:
    """Every peak of the clips over noise, and when the first clip is loudest."""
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
    return every_peak(through_any_microphone(scene, random)), 5.0


@cache
def _showers() -> list[Samples]:
    return [clip_at(row["path"]) for row in listed("not_vehicles") if row["sound"] == "rain"]


def real_vehicles(random: Generator, stagings: int = 56) -> Iterator[GateExample]:
    rows = [r for r in listed("tampere") if pass_clip(DATA / r["path"])]
    for row in rows:
        company = [other["path"] for other in rows if other["group"] == row["group"]]
        for _ in range(stagings):
            paths = [row["path"], *random.choice(company, int(random.random() < 0.35))]
            clips = [clip_at(str(path)) for path in paths]
            if random.random() < 0.2:
                clips[0] = _disturbed(clips[0], random)
            elif random.random() < 0.1:
                clips = [_screened(clips[0], random)]
            yield from _passing(clips, row["group"], random)


def _screened(clip: Samples, random: Generator) -> Samples:
    """A pass heard for only about two seconds, as between walls or parked cars."""
    start, end = (loudest(clip)[0] + random.uniform(0.8, 1.3, 2) * (-1, 1)) * RATE_HZ
    return clip[max(0, int(start)) : int(end)]


def _disturbed(clip: Samples, random: Generator) -> Samples:
    """A pass with wind or knocks well below it."""
    other = (noises.buffeting if random.random() < 0.5 else noises.knocks)(random)
    gain = loudest(clip)[1] / loudest(other)[1] * amplitude(-random.uniform(4, 14))
    return clip + gain * np.resize(other, len(clip))


def _passing(clips: list[Samples], group: str, random: Generator) -> Iterator[GateExample]:
    passes, peak_s = staged(clips, random)
    return (
        GateExample(shape_of(each), True, group)
        for each in passes
        if abs(each.time_s - peak_s) < 0.7
    )


def other_engines(random: Generator, count: int = 900) -> Iterator[GateExample]:
    """Steady sounds driven past, so that the rise and fall counts for more than a car's timbre."""
    for _ in range(count):
        roar = noises.hum(random) + random.uniform(0, 1) * noises.hum(random)
        yield from _passing([roar * noises.spreading(random, 0.25, 1.1)], MADE, random)


def motorcycles(random: Generator, count: int = 900) -> Iterator[GateExample]:
    for _ in range(count):
        riders = [noises.motorcycle(random) for _ in range(random.integers(1, 3))]
        yield from _passing(riders, MADE, random)


def simulated_vehicles(random: Generator, sites: int = 80) -> Iterator[GateExample]:
    for index in range(sites):
        slowest_kmh = random.uniform(10, 90)
        speeds_kmh = (slowest_kmh, slowest_kmh + 30)
        traffic = Traffic(random.uniform(300, 900), random.choice((0, 400)), speeds_kmh)
        post = SimulatedNode("n1", 0.0, "left" if index % 2 else "right")
        blocks = Simulation(120, 7000 + index, traffic, (post,)).blocks("n1", 120)
        sound = next(block for block in blocks if block.channel == "microphone")
        for heard in every_peak(
            through_any_microphone(resample(sound.samples, sound.rate_hz), random)
        ):
            yield GateExample(shape_of(heard), True, MADE)


def other_sounds(random: Generator, stagings: int = 28, made: int = 500) -> Iterator[GateExample]:
    rows = [row for row in listed("not_vehicles") if row["may_ship_model"] == "yes"]
    sounds = [(row["group"], clip_at(row["path"])) for row in rows] * stagings
    sounds += [(MADE, kind(random)) for kind in noises.KINDS for _ in range(made)]
    for group, clip in sounds:
        if random.random() < 0.5:
            clip = _transformed(clip, random)
        for heard in staged([clip], random)[0]:
            yield GateExample(shape_of(heard), False, group)


def _transformed(clip: Samples, random: Generator) -> Samples:
    """Another kind of sound: deeper or duller, gusting, or over a second one."""
    clip = np.resize(
        resample(np.float32(clip), RATE_HZ * random.choice((0.4, 0.6, 1))), noises.LENGTH
    )
    if random.random() < 0.4:
        other = noises.KINDS[random.integers(len(noises.KINDS))](random)
        clip = tapered(clip, 0.01) + tapered(other, 0.01) * amplitude(random.uniform(-10, 5))
    dullness = 1 / (1 + (noises.HERTZ / random.uniform(150, 3000)) ** random.uniform(0.5, 2))
    return np.fft.irfft(np.fft.rfft(clip) * dullness) * noises.gusting(random)


def all_examples() -> list[GateExample]:
    random = np.random.default_rng(0)
    sources = (real_vehicles, motorcycles, other_engines, simulated_vehicles, other_sounds)
    return [example for source in sources for example in source(random)]
