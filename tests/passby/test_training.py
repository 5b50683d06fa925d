import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from edge_node.classification.model import Model
from edge_node.classification.training.paper import Clip
from passby.offline import comparison
from passby.offline.clip_training import train_on_clips
from passby.offline.clips import list_clips
from passby.offline.site_training import train_site
from passby.simulator import Simulation, Traffic, row_of_posts
from passby.simulator.road import with_fault
from passby.simulator.writing import write_simulation
from roadside.errors import UserError
from roadside.site import load_site
from roadside.tables.writing import write_table
from testkit.tallies import faulty_taps, shuffled
from tests.commands import run
from tests.inputs.made_passes import made_pass

LABELS = ["car", "bus"] * 15


def rows_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Of several rates and lengths; in the long ones the pass is far from the middle."""
    folder = tmp_path_factory.mktemp("clips")
    lines = ["path,label,group"]
    for seed, label in enumerate(LABELS):
        rate_hz, seconds, late_s = [(8000, 2.8, 0), (22050, 8, 2), (16000, 3, 0)][seed % 3]
        name = f"{label.title()}/{seed}.{'flac' if seed % 5 else 'WAV'}"
        (folder / name).parent.mkdir(exist_ok=True)
        soundfile.write(folder / name, made_pass(label, seed, seconds, late_s, rate_hz), rate_hz)
        lines.append(f"{name},{label},day {seed // 6}")
    (folder / "list.csv").write_text("\n".join(lines))
    (folder / "Car" / "._0.wav").write_text("left by a Mac")
    return folder


@pytest.fixture(scope="module")
def model(clips, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "new" / "model.onnx"
    [summary] = rows_of(run("train", clips, "--out", path, "--json"))
    assert summary["examples"] == 30
    return path


def test_files_a_folder_and_a_list_name_the_same_clips(clips):
    files = sorted(clips.glob("*/[0-9]*"))
    found = [
        sorted((clip.path, clip.label) for clip in list_clips(sources))
        for sources in (files, [clips], [clips / "Car", clips / "Bus"], [clips / "list.csv"])
    ]
    assert found == [[(path, path.parent.name.lower()) for path in files]] * 4


def test_classify_needs_no_labels(clips, model, tmp_path):
    paths = [clips / "Car" / "0.WAV", clips / "Bus" / "1.flac"]
    (tmp_path / "bare.csv").write_text("\n".join(["path", *map(str, paths)]))
    rows = rows_of(run("classify", tmp_path / "bare.csv", "--model", model, "--json"))
    assert [(Path(row["path"]), row["label"]) for row in rows] == [
        *zip(paths, LABELS[:2], strict=True)
    ]
    with pytest.raises(UserError, match="has no labels"):
        run("train", tmp_path / "bare.csv", "--out", tmp_path / "m.onnx")


def test_an_unreadable_clip_is_named_and_the_rest_are_classified(clips, model, tmp_path, passby):
    (tmp_path / "broken.wav").write_text("not sound")
    sources = tmp_path / "broken.wav", clips / "Car" / "0.WAV"
    result = passby("classify", *sources, "--model", model, "--json", check=False)
    assert result.returncode == 1
    assert [row["label"] for row in rows_of(result)] == ["car"]
    [line] = result.stderr.splitlines()
    assert "broken.wav" in line


def test_a_mistyped_folder_is_named(clips, tmp_path):
    with pytest.raises(UserError, match="Trucks: does not exist"):
        run("train", clips / "Car", clips / "Bus", clips / "Trucks", "--out", tmp_path / "m.onnx")


def test_evaluate_prints_the_confusion_and_each_class(clips, model):
    lines = [line.split() for line in run("evaluate", clips, "--model", model).stdout.splitlines()]
    assert ["bus", "15", "0"] in lines
    assert ["car", "1.000", "1.000", "1.000", "15"] in lines


def test_evaluate_rolls_labels_up_for_the_starter(clips):
    [result] = rows_of(run("evaluate", clips, "--json"))
    assert result["classes"].keys() == {"heavy", "light"}


def test_evaluate_rolls_guesses_up_for_coarser_labels_and_names_an_unknown_one(
    clips, model, tmp_path
):
    lines = ["path,label", f"{clips}/Car/0.WAV,Light", f"{clips}/Bus/1.flac,heavy"]
    (tmp_path / "list.csv").write_text("\n".join([*lines, f"{clips}/Bus/3.flac,tram"]))
    result = run("evaluate", tmp_path / "list.csv", "--model", model, "--json")
    recalls = {label: score["recall"] for label, score in rows_of(result)[0]["classes"].items()}
    assert recalls == {"heavy": 1, "light": 1, "tram": 0}
    assert "no class 'tram'," in result.stderr
    mistakes = rows_of(result)[0]["mistakes"]
    assert {each["label"] for each in mistakes} == {"tram"}
    assert mistakes[0]["path"] in run("evaluate", tmp_path / "list.csv", "--model", model).stdout


def test_evaluate_leaves_out_clips_that_the_model_cannot_hear(clips, model, tmp_path):
    lines = ["path,geophone,label", f"{clips}/Car/0.WAV,,car", f",{clips}/Bus/1.flac,bus"]
    (tmp_path / "list.csv").write_text("\n".join(lines))
    result = run("evaluate", tmp_path / "list.csv", "--model", model, "--json")
    assert [(row["count"], row["accuracy"]) for row in rows_of(result)] == [(1, 1)]
    assert "left out 1 clip" in result.stderr


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_link_back_to_a_folder_above_lists_nothing_twice(tmp_path):
    touch(tmp_path, "clips/car/a.wav", "elsewhere/b.wav")
    (tmp_path / "clips/car/up").symlink_to("..")
    (tmp_path / "clips/bus").symlink_to(tmp_path / "elsewhere")
    found = [(clip.path.name, clip.label) for clip in list_clips([tmp_path / "clips"])]
    assert found == [("b.wav", "bus"), ("a.wav", "car")]


def test_folders_that_differ_only_in_spelling_are_one_class(tmp_path, monkeypatch):
    touch(tmp_path, "a/Anhänger/1.wav", "b/anha\u0308nger/2.wav", "a/Anhänger/more/notes")
    assert {clip.label for clip in list_clips([tmp_path / "a", tmp_path / "b"])} == {"Anhänger"}
    monkeypatch.chdir(tmp_path / "a/Anhänger/more")
    assert [clip.label for clip in list_clips([Path("../1.wav")])] == ["Anhänger"]


def test_train_and_test_folders_are_not_taken_for_classes(tmp_path):
    touch(tmp_path, "train/car/1.wav", "test/car/2.wav")
    with pytest.raises(UserError, match="Name one of the two"):
        run("train", tmp_path, "--out", tmp_path / "m.onnx")


def test_a_model_never_replaces_a_listed_clip(tmp_path, passby):
    touch(tmp_path, "car/1.wav")
    result = passby("train", tmp_path, "--out", tmp_path / "car/1.wav", check=False)
    assert result.returncode == 2 and "an input" in result.stderr


def test_training_skips_a_clip_of_garbage_and_says_that_it_had_no_groups(clips, tmp_path):
    (tmp_path / "car").mkdir()
    soundfile.write(tmp_path / "car/garbage.wav", made_pass("car", 0) * 1e30, 4960, "FLOAT")
    result = run("train", clips, tmp_path / "car", "--out", tmp_path / "m.onnx")
    assert "garbage.wav: holds numbers too large" in result.stderr
    assert "from 30 of 31 clips" in result.stdout and "no `group`" in result.stdout


def test_a_file_name_need_not_be_unicode(clips, model, tmp_path):
    path = shutil.copy(clips / "Bus/1.flac", tmp_path / os.fsdecode(b"caf\xe9.flac"))
    [row] = rows_of(run("classify", path, "--model", model, "--json"))
    assert (row["path"], row["label"]) == (str(path), "bus")


def test_a_list_finds_accented_names_in_an_ascii_locale(clips, model, tmp_path, passby):
    shutil.copy(clips / "Bus/1.flac", tmp_path / "café.flac")
    (tmp_path / "list.csv").write_text("path\n.\\café.flac")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = passby("classify", tmp_path / "list.csv", "--model", model, "--json", env=plain)
    assert [row["label"] for row in rows_of(result)] == ["bus"]


def test_a_geophone_model_refuses_clips_that_have_none(clips, tmp_path):
    lines = [f",{clip.path},{clip.label}" for clip in list_clips([clips])]
    (tmp_path / "ground.csv").write_text("\n".join(["path,geophone,label", *lines]))
    run("train", tmp_path / "ground.csv", "--out", tmp_path / "m.onnx")
    assert Model(tmp_path / "m.onnx").channels == ("geophone",)
    with pytest.raises(UserError, match="reads the geophone, and there is none"):
        run("classify", clips, "--model", tmp_path / "m.onnx")


def test_what_is_left_of_the_level_of_normalised_clips_is_not_learnt():
    sounds = [made_pass("car", seed) for seed in range(30)]
    for sound in sounds[::2]:
        sound[:2] = np.abs(sound).max() * np.array([6, -6])  # a click, which sets the gain
    clips = [
        Clip({"microphone": sound / np.abs(sound).max()}, label, str(seed))
        for seed, (sound, label) in enumerate(zip(sounds, LABELS, strict=True))
    ]
    assert train_on_clips(clips).svm.setting.projector == "without level"


def test_the_paper_is_trained_with_the_window_asked_for(clips, tmp_path):
    run("train", clips, "--out", tmp_path / "m.onnx", "--recipe", "paper", "--window", 4096)
    assert Model(tmp_path / "m.onnx").recipe.window == 4096


def test_compare_keeps_groups_apart_and_draws_a_plot(clips, tmp_path, monkeypatch):
    few = {name: comparison.RECIPES[name] for name in ("default", "paper --window 4096")}
    monkeypatch.setattr(comparison, "RECIPES", few)
    rows = rows_of(run("compare", clips / "list.csv", "--plot", tmp_path / "plot.svg", "--json"))
    assert [row["recipe"] for row in rows] == list(few)
    assert all(row["test"]["count"] == row["independent"]["count"] == 6 for row in rows)
    assert rows[0]["independent"]["accuracy"] == 1
    assert "Macro-F1" in (tmp_path / "plot.svg").read_text()


def test_a_site_gets_a_model_for_each_node_and_a_deaf_one_the_starter(tmp_path):
    traffic = Traffic(500, mix=(("car", 0.5), ("container_truck", 0.5)))
    posts = with_fault(row_of_posts(4), "n4", deaf=True)
    site = write_simulation(Simulation(240, 1, traffic, posts), tmp_path)
    models = tmp_path / "models"
    result = run("train", site, "--labels", tmp_path / "truth.csv", "--out", models, "--json")
    rows = rows_of(result)
    assert [row["node"] for row in rows] == ["n1", "n2", "n3"]
    assert all(row["validation"]["accuracy"] > 0.85 for row in rows)
    assert Model(models / "n1.onnx").classes == ("car", "container_truck")
    assert "n4" in result.stderr
    assert Model(models / "n4.onnx").classes == Model.starter().classes


def test_a_site_learns_from_faulty_taps_and_refuses_shuffled_ones(tmp_path):
    traffic = Traffic(600, mix=(("car", 0.5), ("container_truck", 0.5)))
    simulation = Simulation(480, 2, traffic, row_of_posts(1))
    site, file = load_site(write_simulation(simulation, tmp_path)), tmp_path / "taps.csv"
    taps = faulty_taps(simulation.truth, 1)
    write_table(file, ("offset_s", "label"), (tap[:2] for tap in taps))
    assert train_site(site, file)["n1"].trained.svm.validation.accuracy > 0.85
    write_table(file, ("offset_s", "label"), (tap[:2] for tap in shuffled(taps, 1)))
    with pytest.raises(UserError, match="do not match the sound"):
        train_site(site, file)
