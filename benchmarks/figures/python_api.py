"""The Python API

The CPU time of one call, with that of any process it starts, once the libraries are loaded. The
baseline is the command on the same input, as a whole process. Sound is simulated, with 500 vehicles
an hour. Lists of vehicles are made up, with 10,000 a day. Clips are from IDMT-Traffic.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import soundfile

import passby
from benchmarks.figures.commands import write_list
from central_hub.counts.files.writing import vehicle_csv
from roadside.site import load_site
from testkit.harness import DATA, PASSBY, Figure, cost_of
from testkit.year_store import year_store

_VEHICLES_A_DAY = 10_000


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        for is_large in False, True:
            folder = Path(name, f"{is_large:d}")
            yield from _on_sound(folder, 30 if is_large else 2, is_large)
            yield from _on_vehicles(folder, 30 if is_large else 1, is_large)
            yield from _on_clips(folder, 1000 if is_large else 30, is_large)


def _on_sound(folder: Path, minutes: int, is_loaded: bool) -> Iterator[Figure]:
    cost_of(*PASSBY, "simulate", folder, "--nodes", 2, "--minutes", minutes)
    sound, site, truth = folder / "n1.wav", folder / "site.toml", folder / "truth.csv"
    timed = partial(_timed, f"{minutes} minutes", is_loaded)
    yield timed("`detect`", lambda: passby.detect(sound), "replay", sound)
    samples, rate_hz = soundfile.read(sound, dtype="int16")
    yield timed("`detect` of an array", lambda: passby.detect(samples, rate_hz=rate_hz))
    yield timed("`replay` of 2 nodes", lambda: passby.replay(site), "replay", site)
    yield timed("`survey`", lambda: passby.survey(sound), "survey", sound)
    lenient = "--count-error", 100, "--found", 0, "--classed", 0
    yield timed("`verify`", lambda: passby.verify(sound, truth), "verify", sound, truth, *lenient)


def _on_vehicles(folder: Path, days: int, is_loaded: bool) -> Iterator[Figure]:
    site_file, listed = folder / "hub" / "site.toml", folder / "vehicles.csv"
    cost_of(*PASSBY, "init", site_file)
    site = load_site(site_file)
    traffic = year_store(site, days * _VEHICLES_A_DAY, days)
    listed.write_bytes(b"".join(vehicle_csv([traffic], site.time_zone)))
    timed = partial(_timed, f"{days * _VEHICLES_A_DAY:,} vehicles", is_loaded)
    for what, source in ("a store", site_file), ("a list", listed):
        yield timed(
            f"`report` of {what}", partial(passby.report, source), "report", source, "--json"
        )
    yield timed("`forecast`", lambda: passby.forecast(listed), "forecast", listed)
    verify = partial(passby.verify, site_file, listed)
    yield timed("`verify` of a store", verify, "verify", site_file, listed)


def _on_clips(folder: Path, count: int, is_loaded: bool) -> Iterator[Figure]:
    clips, model = folder / "clips.csv", folder / "model.onnx"
    write_list(clips, DATA / "idmt" / "train.csv", count)
    timed = partial(_timed, f"{count:,} clips", is_loaded)
    train = partial(passby.train, clips, out=model)
    yield replace(timed("`train`", train, "train", clips, "--out", model), data="real")
    classify = partial(passby.classify, clips, model=model)
    yield replace(timed("`classify`", classify, "classify", clips, "--model", model), data="real")


def _timed(
    size: str, is_loaded: bool, what: str, call: Callable[[], object], *command: object
) -> Figure:
    if not is_loaded:
        call()
    before_s = sum(os.times()[:4])
    call()
    measured = f"{sum(os.times()[:4]) - before_s:.2f} s"
    baseline = f"{cost_of(*PASSBY, *command).cpu_s:.2f} s" if command else ""
    return Figure(f"{what}, {size}", "simulated", measured, baseline=baseline)
