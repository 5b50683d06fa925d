"""The simulator and the demo

Likeness is the difference between the median spectra of simulated passes and of real Tampere
passes, in octaves from 32 Hz to 2 kHz at equal level. The simulator's spectra were set from these
clips, so this does not show likeness to other roads. For speed, `passby simulate` writes eight
two-channel nodes at 20 kHz and 500 vehicles an hour; the baseline only writes as many samples of
Gaussian noise.
"""

import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from edge_node.detection.clip import excerpt_of
from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ, WINDOW, power_spectra
from edge_node.recordings.reading import read_clip
from passby.demo.road import episode
from passby.simulator.clips import simulated_clip
from testkit.harness import DATA, PASSBY, Figure, cost_of
from testkit.scoring import score

_NOISE = """
import sys, numpy, soundfile
random = numpy.random.default_rng(0)
for node in range(8):
    with soundfile.SoundFile(f"{sys.argv[1]}/noise.wav", "w", 20000, 2, "PCM_16") as file:
        for _ in range(60):
            file.write(0.1 * random.standard_normal((200_000, 2), numpy.float32))
"""
_OCTAVE_EDGES_HZ = np.array([22, 45, 90, 180, 355, 710, 1400, 2300])


def measure() -> Iterator[Figure]:
    yield from _cost()
    yield from _likeness()
    yield from _demo()


def _cost() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        short, long = (cost_of(*PASSBY, "simulate", folder, "--minutes", m) for m in (1, 10))
        noise = cost_of(sys.executable, "-c", _NOISE, folder)
    yield Figure(
        "Simulate ten minutes",
        "simulated",
        f"{long.cpu_s:.1f} s CPU, {long.wall_s:.1f} s in all",
        baseline=f"{noise.cpu_s:.1f} s CPU",
    )
    memory = f"{short.peak_mb:.0f} MB, {long.peak_mb:.0f} MB"
    yield Figure("Memory of a process, one and ten minutes", "simulated", memory)


def _likeness() -> Iterator[Figure]:
    for label in ("car", "bus"):
        paths: list[Path] = sorted((DATA / "tampere" / label).iterdir())
        real = _octaves_db(excerpt_of({"microphone": read_clip(p)})["microphone"] for p in paths)
        made = _octaves_db(simulated_clip(label, seed)["microphone"] for seed in range(100))
        worst_db = np.abs(np.median(made, axis=0) - np.median(real, axis=0)).max()
        spread = f"real clips vary by {real.std(axis=0).mean():.1f} dB"
        yield Figure(f"Likeness, {label}: worst octave", "real", f"{worst_db:.1f} dB", "", spread)


def _octaves_db(clips: Iterable[Samples]) -> Samples:
    edges = np.round(_OCTAVE_EDGES_HZ * WINDOW / RATE_HZ).astype(int)
    spectra = np.array([power_spectra(clip).mean(axis=0) for clip in clips])
    octaves = np.add.reduceat(spectra, edges, axis=1)[:, :-1]
    return 10 * np.log10(octaves / octaves[:, 3:].sum(axis=1, keepdims=True))


def _demo() -> Iterator[Figure]:
    demo = cost_of(*PASSBY, "demo", "--duration", 45, "--json")
    vehicles = [json.loads(line) for line in demo.output.splitlines()]
    scored = score(episode(0).truth, vehicles, direction=True)
    well_heard = sum(len(vehicle["nodes"]) >= 6 for vehicle in vehicles)
    right = round(scored.class_accuracy * len(scored.pairs))
    yield Figure(
        "Demo, 45 s: vehicles seen by six nodes or more",
        "simulated",
        f"{well_heard} of {len(vehicles)}; {right} classed rightly",
        "at least 3",
    )
    cost = f"{demo.wall_s:.1f} s in all, {demo.cpu_s:.1f} s CPU, {demo.peak_mb:.0f} MB"
    yield Figure("Demo, 45 s: cost", "simulated", cost)
