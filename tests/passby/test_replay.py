import csv
import json

import numpy as np
import pytest
import soundfile

from edge_node.recordings.files import recording_name
from roadside.system.shipped import shipped
from testkit.scoring import score
from tests.inputs.street_arrays import RATE_HZ, street


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, (samples, _) = tmp_path_factory.mktemp("replay"), street()
    both = np.column_stack([samples["microphone"], samples["geophone"]])
    soundfile.write(folder / "both.wav", both, RATE_HZ)
    soundfile.write(folder / "swapped.wav", both[:, ::-1], RATE_HZ)
    soundfile.write(folder / "ground.wav", samples["geophone"], RATE_HZ)
    (folder / "wrong.toml").write_text('id = "a"\n[[nodes]]\nid = "n1"\npostion_m = 3\n')
    return folder


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_recording_gives_dated_votes_whichever_channel_is_which(passby, folder):
    options = ("--start", "2027-03-01T12:00+01:00", "--json", "--geophone-channel")
    votes = rows(passby("replay", folder / "both.wav", *options, 2))
    assert [vote["offset_s"] for vote in votes] == pytest.approx(street()[1], abs=0.5)
    assert {vote["time"][:17] for vote in votes} == {"2027-03-01T11:00:"}
    assert {vote["label"] for vote in votes} == {"unknown"}  # too few passes to compare
    assert rows(passby("replay", folder / "swapped.wav", *options, 1)) == votes


def test_a_geophone_alone_gives_unknown_vehicles(passby, folder):
    votes = rows(passby("replay", "--geophone", folder / "ground.wav", "--json"))
    assert [vote["label"] for vote in votes] == ["unknown"] * len(street()[1])


def test_a_folder_of_recordings_is_dated_by_its_names(passby, tmp_path):
    for start_s in (86_400, 86_600):
        path = tmp_path / recording_name("microphone", start_s, 60)
        soundfile.write(path, street()[0]["microphone"], RATE_HZ)
    votes = rows(passby("replay", tmp_path, "--json"))
    times_s = street()[1]
    assert [vote["offset_s"] for vote in votes] == pytest.approx([*times_s, *times_s + 200], abs=1)
    assert votes[0]["time"].startswith("1970-01-02T00:00")


def test_a_site_gives_its_vehicles(passby, tmp_path):
    passby("simulate", tmp_path, "--minutes", 2, "--flow", 400, "--seed", 5)
    listed = tmp_path / "vehicles.csv"
    vehicles = rows(passby("replay", tmp_path / "site.toml", "--json", "--csv", listed))
    assert rows(passby("report", listed, "--json"))[0]["count"] == len(vehicles)
    truth = list(csv.DictReader((tmp_path / "truth.csv").read_text().splitlines()))
    result = score(truth, vehicles, direction=True)
    assert result.f1 >= 0.95
    assert result.speed_error_kmh < 2.5


def test_a_node_that_hears_nothing_is_named(passby, tmp_path):
    passby("simulate", tmp_path, "--minutes", 1, "--nodes", 3, "--deaf", "n2")
    assert "Nothing was heard at n2," in passby("replay", tmp_path / "site.toml", "--json").stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["none.wav"], "none.wav: No such file"),
        (["wrong.toml"], "wrong.toml: nodes[1].postion_m: is not a setting"),
        (["ground.wav", "--geophone-channel", 2], "ground.wav: has 1 channel"),
        (["--geophone", "ground.wav", "--model", shipped("models") / "starter.onnx"], "microphone"),
        (["both.wav", "--start", "noon"], "'noon' is not like"),
    ],
)
def test_bad_input_gets_one_line(passby, folder, arguments, said):
    result = passby("replay", *arguments, "--json", check=False, cwd=folder)
    assert result.returncode != 0
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    assert said in line
