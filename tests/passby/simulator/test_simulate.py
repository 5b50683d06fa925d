import csv
import json

import pytest
import soundfile

from passby.simulator import Simulation, row_of_posts
from passby.simulator.writing import write_simulation
from roadside.errors import UserError
from roadside.site import load_site
from roadside.tables.writing import write_table
from testkit.scoring import score


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def small(seed=0, nodes=1):
    return Simulation(10, seed, posts=row_of_posts(nodes))


def test_replay_of_a_simulation_finds_its_truth(passby, tmp_path):
    passby("simulate", tmp_path, "--minutes", 1.5, "--flow", 400, "--seed", 3)
    site = load_site(tmp_path / "site.toml")
    assert [node.position_m for node in site.nodes] == [15 * n for n in range(8)]
    assert [node.side for node in site.nodes] == ["left", "right"] * 4
    recording = soundfile.info(site.nodes[0].geophone.file)
    assert (recording.samplerate, recording.channels, recording.duration) == (20000, 2, 90)
    truth = list(csv.DictReader((tmp_path / "truth.csv").read_text().splitlines()))
    assert list(truth[0]) == ["offset_s", "label", "speed_kmh", "direction"]
    found = passby("replay", tmp_path / "site.toml", "--json").stdout.splitlines()
    scored = score(truth, list(map(json.loads, found)), direction=True)
    assert scored.f1 > 0.9
    assert scored.speed_error_kmh < 2.5


def test_layout_and_voices_from_options(passby, tmp_path, data):
    places = ("--at", 0, "--at", 0, "--at", 22)
    cars = sorted((data / "tampere" / "car").iterdir())[::20]
    write_table(tmp_path / "cars.csv", ["path", "label"], ((path, "car") for path in cars))
    voices = ("--voices", tmp_path / "cars.csv")
    passby("simulate", tmp_path, "--minutes", 0.5, "--backward-flow", 500, *places, *voices)
    site = load_site(tmp_path / "site.toml")
    assert [(n.position_m, n.side) for n in site.nodes] == [(0, "left"), (0, "right"), (22, "left")]
    assert not site.one_way
    assert list(site.nodes[0].sensors) == ["microphone"]


def test_an_earlier_simulation_is_replaced_and_other_files_stay(tmp_path):
    write_simulation(small(seed=1, nodes=2), tmp_path / "used")
    (tmp_path / "used" / "notes.txt").write_bytes(b"mine")
    for name in ("used", "fresh"):
        write_simulation(small(), tmp_path / name)
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["site.toml", "n1.wav", "truth.csv", ".simulation.json"])
@pytest.mark.parametrize("simulated_before", [False, True])
def test_a_users_file_is_never_replaced(tmp_path, name, simulated_before):
    if simulated_before:
        write_simulation(small(), tmp_path)
    (tmp_path / name).write_text('{"version": 2}')
    before = contents(tmp_path)
    with pytest.raises(UserError, match=name):
        write_simulation(small(seed=1), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--minutes", "nan"], "not a number"),
        (["--flow", 5000], "at most 1800"),
        (["--deaf", "n9"], "n9: is not a node"),
        (["--speeds", 70, 35], "lower"),
        (["--at", 1] * 65, "64"),
        (["--wrong-way-share", 0.1, "--backward-flow", 100], "one-way"),
    ],
)
def test_bad_options_get_one_line(passby, tmp_path, options, cause):
    result = passby("simulate", tmp_path / "new", *options, check=False)
    [line] = result.stderr.splitlines()
    assert result.returncode
    assert cause in line
    assert not (tmp_path / "new").exists()
