"""Speed of replay

Whole processes on simulated two-channel 16-bit WAV at 20 kHz with 500 vehicles an hour. Each runs
on one core unless the row says otherwise, and with its bytecode compiled, as after an install. The
programs take turns, and the least of five runs counts; the textbook and ten hours run once.

The baselines are in benchmarks/baselines. The textbook pipeline is `resample_poly`, NumPy's FFT,
and scikit-learn's SVC, trained beforehand on 4,000 windows, on every window of both channels. "Just
reading" only decodes, resamples with soxr and takes the FFTs. The script finds passes in the
microphone's channel with SciPy's filter and `find_peaks`, and classes each by its MFCCs in an SVC.
Its accuracy is that of the "level peaks" on [the real road](counting.md#counting-on-a-real-road).
"""

import compileall
import os
import sys
import tempfile
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import soundfile

from roadside.system.cores import usable_cores
from testkit.harness import PASSBY, ROOT, Cost, Figure, cost_of

ONE_CORE = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))


def least_of(*command: object, runs: int = 3) -> Cost:
    return least_in_turn(command, runs=runs)[0]


def least_in_turn(*commands: tuple[object, ...], runs: int = 5) -> list[Cost]:
    """Taking turns, all meet the same load on the machine."""
    for package in "passby", "edge_node", "central_hub", "roadside":
        compileall.compile_dir(ROOT / package, quiet=1)
    rounds = [[cost_of(*command) for command in commands] for _ in range(runs)]
    return [min(costs, key=attrgetter("cpu_s")) for costs in zip(*rounds, strict=True)]


def measure() -> Iterator[Figure]:
    yield Figure("`passby --help`", "real", f"{least_of(*PASSBY, '--help').wall_s:.2f} s", "0.15 s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cost_of(*PASSBY, "simulate", folder, "--minutes", 60, "--flow", 500, "--seed", 31)
        yield from _an_hour(folder / "n1.wav")
        yield from _other_lengths(folder / "n1.wav")
        site = least_of(*PASSBY, "replay", folder / "site.toml", "--json")
        measured = f"{site.wall_s:.1f} s on {usable_cores()} cores ({site.cpu_s:.1f} s CPU)"
        yield Figure("An hour of eight nodes, fused", "simulated", measured, "10 s")


def _replay(path: Path, *options: object) -> tuple[object, ...]:
    return (*PASSBY, "replay", path, "--geophone-channel", 2, "--json", *options)


def _baseline(name: str, *arguments: object) -> tuple[object, ...]:
    return (*ONE_CORE, sys.executable, "-m", f"benchmarks.baselines.{name}", *arguments)


def _an_hour(hour: Path) -> Iterator[Figure]:
    truth, models = hour.with_name("truth.csv"), hour.parent
    cost_of(*_baseline("textbook", "train", hour, models / "textbook"))
    cost_of(*_baseline("peaks_and_svc", "train", models / "script", hour, truth))
    options = "--geophone-channel", 2, "--labels", truth, "--out", models / "trained.onnx"
    cost_of(*PASSBY, "train", hour, *options)
    textbook = cost_of(*_baseline("textbook", "run", hour, models / "textbook"))
    ours, trained, microphone, reading, script = least_in_turn(
        (*ONE_CORE, *_replay(hour)),
        (*ONE_CORE, *_replay(hour, "--model", models / "trained.onnx")),
        (*ONE_CORE, *PASSBY, "replay", hour, "--channel", 1, "--json"),
        _baseline("just_reading", hour),
        _baseline("peaks_and_svc", "run", models / "script", hour),
    )

    def less(what: str, own: Cost, rival: Cost, target: str) -> Figure:
        measured = f"{own.cpu_s:.2f} s, {rival.cpu_s / own.cpu_s:.1f} times less"
        return Figure(f"An hour: {what}", "simulated", measured, target, f"{rival.cpu_s:.2f} s")

    yield less("CPU beside the textbook", ours, textbook, "10 times less")
    yield less("CPU for the microphone, beside the script", microphone, script, "4 times less")
    measured, baseline = f"{ours.cpu_s / reading.cpu_s:.2f} times", f"{reading.cpu_s:.2f} s"
    yield Figure("An hour: CPU beside just reading", "simulated", measured, "1.1 times", baseline)
    baseline = f"textbook {textbook.peak_mb:.0f} MB"
    yield Figure("An hour: memory", "simulated", f"{ours.peak_mb:.0f} MB", "90 MB", baseline)
    yield Figure("An hour with a trained model", "simulated", _cpu_and_memory(trained), "90 MB")


def _other_lengths(hour: Path) -> Iterator[Figure]:
    samples, rate_hz = soundfile.read(hour, dtype="int16")
    other = hour.with_name("other.wav")
    lengths = ("A minute", [samples[: 60 * rate_hz]], 5), ("Ten hours", [samples] * 10, 1)
    for what, pieces, runs in lengths:
        with soundfile.SoundFile(other, "w", rate_hz, 2) as file:
            for piece in pieces:
                file.write(piece)
        commands = (*ONE_CORE, *_replay(other)), _baseline("just_reading", other)
        ours, reading = least_in_turn(*commands, runs=runs)
        baseline = f"just reading {reading.cpu_s:.2f} s"
        yield Figure(what, "simulated", _cpu_and_memory(ours), "90 MB", baseline)
    shared = cost_of(*_replay(other))
    votes = "the same votes" if shared.output == ours.output else "OTHER VOTES"
    yield Figure(
        f"Ten hours on {usable_cores()} cores",
        "simulated",
        f"{shared.wall_s:.1f} s, {shared.cpu_s / shared.wall_s:.1f} cores busy, {votes}",
        "every core, the same votes",
        f"one core {ours.wall_s:.1f} s",
    )


def _cpu_and_memory(cost: Cost) -> str:
    return f"{cost.cpu_s:.2f} s CPU, {cost.peak_mb:.0f} MB"
