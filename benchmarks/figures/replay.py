"""Speed of replay

Whole processes, the least of three runs, on simulated two-channel 16-bit WAV at 20 kHz with 500
vehicles an hour. The baselines are in benchmarks/baselines. The textbook pipeline is
`resample_poly`, NumPy's FFT, and scikit-learn's SVC, trained beforehand on 4,000 windows, on every
window of both channels. "Just reading" only decodes, resamples with soxr and takes the FFTs.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import soundfile

from testkit.harness import PASSBY, Cost, Figure, cost_of


def least_of(*command: object, runs: int = 3) -> Cost:
    return min((cost_of(*command) for _ in range(runs)), key=lambda cost: cost.cpu_s)


def measure() -> Iterator[Figure]:
    yield Figure("`passby --help`", "real", f"{least_of(*PASSBY, '--help').wall_s:.2f} s", "0.15 s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cost_of(*PASSBY, "simulate", folder, "--minutes", 60, "--flow", 500, "--seed", 31)
        yield from _one_node(folder / "n1.wav")
        site = least_of(*PASSBY, "replay", folder / "site.toml", "--json")
        measured = f"{site.wall_s:.1f} s on two cores ({site.cpu_s:.1f} s CPU)"
        yield Figure("An hour of eight nodes, fused", "simulated", measured, "10 s")


def _one_node(hour: Path) -> Iterator[Figure]:
    def replay(path: Path, runs: int = 3) -> Cost:
        return least_of(*PASSBY, "replay", path, "--geophone-channel", 2, "--json", runs=runs)

    def baseline(name: str, *arguments: object, runs: int = 3) -> Cost:
        return least_of(sys.executable, "-m", f"benchmarks.baselines.{name}", *arguments, runs=runs)

    model = hour.with_name("textbook.model")
    baseline("textbook", "train", hour, model, runs=1)
    textbook = baseline("textbook", "run", hour, model, runs=1)
    reading, ours = baseline("just_reading", hour), replay(hour)
    measured = f"{ours.cpu_s:.2f} s, {textbook.cpu_s / ours.cpu_s:.1f} times less"
    yield Figure(
        "An hour: CPU beside the textbook",
        "simulated",
        measured,
        "7 times less",
        f"{textbook.cpu_s:.1f} s",
    )
    measured = f"{ours.cpu_s / reading.cpu_s:.2f} times"
    yield Figure(
        "An hour: CPU beside just reading",
        "simulated",
        measured,
        "1.3 times",
        f"{reading.cpu_s:.2f} s",
    )
    yield Figure(
        "An hour: memory",
        "simulated",
        f"{ours.peak_mb:.0f} MB",
        "90 MB",
        f"textbook {textbook.peak_mb:.0f} MB",
    )

    samples, rate_hz = soundfile.read(hour, dtype="int16")
    other = hour.with_name("other.wav")
    for what, pieces in (("A minute", [samples[: 60 * rate_hz]]), ("Ten hours", [samples] * 10)):
        with soundfile.SoundFile(other, "w", rate_hz, 2) as file:
            for piece in pieces:
                file.write(piece)
        ours, reading = replay(other, 1), baseline("just_reading", other, runs=1)
        measured = f"{ours.cpu_s:.2f} s CPU, {ours.peak_mb:.0f} MB"
        yield Figure(what, "simulated", measured, "90 MB", f"just reading {reading.cpu_s:.2f} s")
