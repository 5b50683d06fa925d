import inspect
import json
import os
import subprocess
import sys
from datetime import date
from importlib.metadata import version

import numpy as np
import pytest
import soundfile

import passby
from passby.simulator import Simulation, row_of_posts
from passby.simulator.writing import write_simulation
from testkit.harness import ROOT
from tests.commands import run
from tests.inputs.made_passes import made_pass

SOUND = np.zeros(8000)


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    folder = tmp_path_factory.mktemp("road")
    write_simulation(Simulation(60, 1, posts=row_of_posts(3)), folder)
    for seed, label in enumerate(["car", "bus"] * 6):
        (folder / "clips" / label).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"clips/{label}/{seed}.wav", made_pass(label, seed), 4960)
    rows = (f"2024-03-1{day} {hour:02}:00,{100 + hour}" for day in range(3) for hour in range(24))
    (folder / "counts.csv").write_text("\n".join(["time,count", *rows]))
    return folder


def printed(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


def as_json(rows):
    assert rows
    return [row.model_dump(mode="json", exclude_unset=True) for row in rows]


def test_detect_replay_and_report_give_what_the_commands_print(road, tmp_path, capfd):
    start = "2027-03-01T08:00+01:00"
    votes = passby.detect(road / "n1.wav", geophone_channel=2)
    vehicles = passby.replay(str(road / "site.toml"), start=start)
    report = passby.report(vehicles, bin_minutes=5, start=date(2027, 3, 1))
    assert capfd.readouterr() == ("", "")
    listed = tmp_path / "vehicles"
    assert as_json(votes) == printed("replay", road / "n1.wav", "--geophone-channel", 2)
    site = road / "site.toml"
    assert as_json(vehicles) == printed("replay", site, "--start", start, "--csv", listed)
    assert as_json([report]) == printed("report", listed, "--bin-minutes=5", "--from=2027-03-01")
    with soundfile.SoundFile(road / "n1.wav") as sound:
        observed_s = passby.report(listed).coverage * 900
        assert observed_s == pytest.approx(sound.frames / sound.samplerate, abs=0.1)
    assert passby.report(listed).count == len(vehicles)
    assert passby.report(votes).count == len(votes)


def test_train_classify_and_forecast_give_what_the_commands_print(road, tmp_path):
    [trained] = passby.train(road / "clips", out=tmp_path / "m.onnx")
    assert (trained.examples, trained.classes) == (12, ("bus", "car"))
    clips = passby.classify([road / "clips"], model=trained.model)
    assert as_json(clips) == printed("classify", road / "clips", "--model", trained.model)
    samples, rate_hz = soundfile.read(clips[0].path)
    [from_array] = passby.classify(samples, rate_hz=rate_hz, model=trained.model)
    assert from_array.probabilities == clips[0].probabilities
    steps = passby.forecast(road / "counts.csv", backtest=date(2024, 3, 12))
    assert as_json(steps) == printed("forecast", road / "counts.csv", "--backtest=2024-03-12")


@pytest.mark.parametrize("dtype", ["int16", "int32", "float32", "float64"])
def test_an_array_gives_the_votes_of_its_file(road, dtype):
    samples, rate_hz = soundfile.read(road / "n1.wav", dtype=dtype)
    assert passby.detect(samples[:, 0], rate_hz=rate_hz) == passby.detect(road / "n1.wav") != []
    both = passby.detect(road / "n1.wav", geophone_channel=2)
    assert passby.detect(samples, rate_hz=rate_hz, geophone_channel=2) == both
    assert passby.detect(samples.T[::-1], rate_hz=rate_hz, geophone_channel=1) == both


@pytest.mark.parametrize(
    ("name", "source", "options", "said"),
    [
        ("detect", "none.wav", {}, "none.wav: No such file"),
        ("detect", 3, {}, "recording: "),
        ("detect", SOUND, {}, "rate_hz: is needed"),
        ("detect", SOUND, {"rate_hz": 0}, "rate_hz: is 0"),
        ("detect", SOUND + np.nan, {"rate_hz": 8000}, "NaN"),
        ("detect", SOUND + 1j, {"rate_hz": 8000}, "complex"),
        ("detect", SOUND[:0], {"rate_hz": 8000}, "shape"),
        ("detect", SOUND, {"rate_hz": 8000, "channel": 2}, "no channel 2"),
        ("detect", "n1.wav", {"channel": 0}, "channel: "),
        ("detect", "n1.wav", {"start": "noon"}, "'noon' is not like"),
        ("replay", "none.toml", {}, "none.toml"),
        ("report", [], {}, "empty"),
        ("report", [1], {}, "vehicles: "),
        ("report", "none.csv", {"bin_minutes": 7}, "does not divide a day"),
        ("train", "clips", {"out": "m.onnx", "recipe": "best"}, "recipe: "),
        ("classify", [], {}, "sources: "),
        ("classify", ["clips", "none.wav"], {}, "none.wav"),
        ("classify", SOUND[:100], {"rate_hz": 8000}, "is shorter than"),
        ("forecast", "counts.csv", {"steps": 25}, "up to a day"),
    ],
)
def test_bad_input_raises_the_one_error(road, monkeypatch, name, source, options, said):
    monkeypatch.chdir(road)
    with pytest.raises(passby.UserError, match=said):
        getattr(passby, name)(source, **options)


def test_a_wrong_argument_is_named():
    with pytest.raises(passby.UserError, match=r"^reference"):
        passby.verify("street.wav", 7)
    with pytest.raises(passby.UserError, match=r"^speed_limt"):
        passby.report("radar.csv", speed_limt=30)
    with pytest.raises(passby.UserError, match=r"^speed_limit"):
        passby.survey("street.wav", speed_limit=-1)


def test_help_lists_the_options_that_functions_share():
    parameters = inspect.signature(passby.report).parameters
    assert [parameters[name].default for name in ("sheet", "vehicle_list")] == [None, False]
    assert "options" not in parameters


def test_an_unreadable_clip_is_skipped_on_request(road):
    assert len(passby.classify([road / "clips", road / "none.wav"], skip_unreadable=True)) == 12


SCRIPT = """
import multiprocessing, sys
multiprocessing.set_start_method("forkserver")  # the default from Python 3.14
import passby
from passby.cli.program import cli
cli(["--help"], standalone_mode=False)
assert not {"numpy", "pydantic"} & sys.modules.keys()
import pandas
vehicles = passby.replay("site.toml")
table = pandas.DataFrame(vehicles)
assert table.speed_kmh.tolist() == [vehicle.speed_kmh for vehicle in vehicles] != []
assert table.time.dt.year[0] == 1970 and "withdrawn" not in table
assert pandas.DataFrame(passby.report(vehicles))["count"].sum() == len(vehicles)
assert pandas.DataFrame(passby.detect("n1.wav")).offset_s.dtype == float
assert list(pandas.DataFrame(passby.classify("clips"))) == ["path", "label", "probabilities"]
assert pandas.DataFrame(passby.forecast("counts.csv", steps=2)).shape == (2, 5)
"""


def test_a_script_with_no_main_guard_starts_light_and_fills_data_frames(road):
    (road / "script.py").write_text(SCRIPT)
    with_pandas = os.environ | {"PYTHONPATH": f"{ROOT}:{sys.prefix}/baseline"}  # see the Makefile
    subprocess.run([sys.executable, "script.py"], cwd=road, env=with_pandas, check=True)


def test_the_version_is_that_of_the_release():
    assert passby.__version__ == version("passby")
