"""Other commands

CPU time and peak memory of whole processes, once each, on a small input and a large one. A usual
input is 300 clips or stills, eight nodes, a day's store or a tally of 300 taps. The large input is
ten times that, except for `compare`, which trains 13 recipes, and a site, which has at most 64
nodes. Long lists repeat their files. `record` and `check` listen to a recording for one second, and
`devices` lists a PulseAudio null sink.

Each baseline is the least possible cost: a script that only decodes the listed files, `cp` of the
store, or a Python that only imports click and pydantic.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from central_hub.store.database import store_path
from passby.offline.examples import list_examples
from roadside.messages.message import utc
from roadside.site import load_site
from roadside.tables.writing import write_table
from testkit.brokers import Mosquitto
from testkit.harness import DATA, PASSBY, Cost, Figure, cost_of
from testkit.rigs import SoundCard
from testkit.year_store import year_store

VEHICLES_A_DAY = 10_000


def measure() -> Iterator[Figure]:
    start = cost_of(sys.executable, "-c", "import click; from pydantic import BaseModel")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _on_lists(folder)
        yield from _on_stores(folder, start)
        yield from _setting_up(folder, start)


def _on_lists(folder: Path) -> Iterator[Figure]:
    def timed(words: str, files: Path, count: int, *options: object) -> Figure:
        write_list(listed, files, count)
        floor = cost_of(sys.executable, "-m", "benchmarks.baselines.just_decoding", listed)
        cost = cost_of(*PASSBY, *words.split(), listed, *options)
        what = f"`{words}`, {count:,} {'clips' if files == clips else 'stills'}"
        return Figure(what, "real", str(cost), baseline=f"decoding {floor}")

    listed, model = folder / "list.csv", folder / "model.onnx"
    clips, stills = DATA / "idmt" / "train.csv", DATA / "congestion" / "singapore" / "stills.csv"
    for count in 30, 300:
        figure = timed("compare", clips, count, "--plot", folder / "plot.png")
        yield replace(figure, target="10 s" if count == 300 else "")
    yield timed("train", clips, 300, "--out", model)
    for count in 30, 3000:
        yield timed("classify", clips, count, "--model", model)
        yield timed("evaluate", clips, count, "--model", model)
    yield timed("congestion train", stills, 30, "--out", model)
    yield timed("congestion classify", stills, 30, "--model", model)
    yield timed("congestion evaluate", stills, 3000, "--model", model)


def write_list(path: Path, source: Path, count: int) -> None:
    listed = list_examples([source], suffixes=())
    spread = listed[:: max(1, len(listed) // count)]
    rows = ((each.path, each.label) for each in islice(cycle(spread), count))
    write_table(path, ("path", "label"), rows)


def _on_stores(folder: Path, start: Cost) -> Iterator[Figure]:
    for days, taps in (1, 60), (10, 3000):
        site_file, tally = folder / f"{days}" / "site.toml", folder / "tally.csv"
        cost_of(*PASSBY, "init", site_file)
        site = load_site(site_file)
        traffic = year_store(site, days * VEHICLES_A_DAY, days)
        tapped = traffic.vehicles[-VEHICLES_A_DAY // 2 :][:taps]
        rows = ((utc(each["time_s"]).isoformat(), traffic.labels[each["label"]]) for each in tapped)
        write_table(tally, ("time", "label"), rows)
        size = f"{taps:,} taps"
        yield _timed(start, size, "verify", site_file, tally)
        yield _timed(start, size, "tally", site_file, tally)
        yield _timed(start, f"{size}, status", "teach", site_file, "--status")
        copy = cost_of("cp", store_path(site), folder / "copy.db")
        size = f"{days} day(s), {store_path(site).stat().st_size / 1e6:.0f} MB"
        yield _timed(copy, size, "backup", site_file)
        yield _timed(copy, size, "restore", site_file)


def _setting_up(folder: Path, start: Cost) -> Iterator[Figure]:
    for nodes in 1, 64:
        site_file = folder / f"{nodes} nodes" / "site.toml"
        yield _timed(start, f"{nodes} node(s)", "init", site_file, "--nodes", nodes)
        yield _timed(start, f"{nodes} node(s)", "provision", site_file)
    yield _timed(start, "no input", "asyncapi")
    with SoundCard(folder) as card:
        settings = (f"{key}={value}" for key, value in card.environment.items())
        devices = cost_of("env", *settings, *PASSBY, "devices")
    yield Figure("`devices`", "simulated", str(devices), baseline=str(start))
    with Mosquitto() as broker:
        recording = min((DATA / "tampere" / "car").iterdir())
        node = f'[[nodes]]\nid = "n1"\nposition_m = 0\nmicrophone = {{ file = "{recording}" }}\n'
        site_file = folder / "one.toml"
        site_file.write_text(f'id = "one"\n[broker]\n{broker.toml}{node}')
        yield _timed(start, "a node", "check", site_file, "n1", "--seconds", 1)
        yield _timed(start, "a node", "record", site_file, "n1", "--duration", 1, "--out", folder)


def _timed(floor: Cost, size: str, command: str, *arguments: object) -> Figure:
    cost = cost_of(*PASSBY, command, *arguments)
    return Figure(f"`{command}`, {size}", "simulated", str(cost), baseline=str(floor))
