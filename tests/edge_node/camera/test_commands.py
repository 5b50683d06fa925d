import json
import subprocess
import sys

import numpy as np

from edge_node.classification.model import Model
from testkit.real_stills import hits, stills_of, train
from tests.commands import run
from tests.inputs.drawn_stills import encoded, road, write_stills


def test_evaluate_scores_new_stills(model_path, tmp_path):
    folder = write_stills(tmp_path, range(20, 24))
    result = run("congestion", "evaluate", folder, "--model", model_path, "--json")
    scores = json.loads(result.stdout)
    assert (scores["count"], scores["accuracy"]) == (12, 1)


def test_classify_names_a_corrupt_still_and_goes_on(passby, model_path, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"not a picture")
    (tmp_path / "b.PNG").write_bytes(encoded(road(90, 20), "PNG"))
    (tmp_path / "c.jpeg").write_bytes(encoded(np.zeros((9, 9), np.uint8)))
    result = passby(
        "congestion", "classify", tmp_path, "--model", model_path, "--json", check=False
    )
    labels = [json.loads(line)["label"] for line in result.stdout.splitlines()]
    assert labels == ["Very_Congested", "unknown"]
    assert "a.jpg" in result.stderr and result.stderr.count("\n") == result.returncode == 1


def test_a_model_keeps_its_region_and_skips_bad_stills(tmp_path):
    folder, out = write_stills(tmp_path / "stills", range(4)), tmp_path / "model.onnx"
    (folder / "free" / "black.png").write_bytes(encoded(np.zeros((9, 9), np.uint8), "PNG"))
    options = "--recipe", "paper", "--region", "0.4,0,1,1", "--json"
    result = run("congestion", "train", folder, "--out", out, *options)
    summary = json.loads(result.stdout)
    assert (summary["examples"], summary["congested"]) == (12, ["Very_Congested"])
    assert "black.png" in result.stderr
    picture = road(4, 20)
    (tmp_path / "plain.png").write_bytes(encoded(picture, "PNG"))
    picture[:, :120] = road(90)[:, 200:]
    (tmp_path / "parked.png").write_bytes(encoded(picture, "PNG"))
    result = run("congestion", "classify", *tmp_path.glob("*.png"), "--model", out, "--json")
    first, second = (json.loads(line)["probabilities"] for line in result.stdout.splitlines())
    assert first and first == second


def test_mistakes_get_one_line(passby, stills, tmp_path):
    for arguments, clue in (
        (("classify", stills, "--model", Model.starter().path), "another kind of model"),
        (("train", stills, "--out", tmp_path / "m", "--region", "10,10,90,90"), "shares"),
        (("train", stills, "--out", stills / "free" / "0.jpg"), "an input"),
    ):
        result = passby("congestion", *arguments, check=False)
        assert result.returncode and clue in result.stderr and result.stderr.count("\n") == 1


def test_without_the_extra_one_line_says_how_to_install_it(stills, tmp_path):
    program = "import sys; sys.modules['cv2'] = None; from passby.cli.main import main; main()"
    command = sys.executable, "-c", program, "congestion", "train", stills, "--out", tmp_path / "m"
    result = subprocess.run(command, capture_output=True, text=True)
    assert "pip install opencv-python-headless pillow" in result.stderr
    assert result.stderr.count("\n") == result.returncode == 1


def test_one_still_from_each_clip_of_a_real_fold_grades_another(data, tmp_path):
    rows, model = stills_of("ucsd"), tmp_path / "model.onnx"
    train(model, [row for row in rows if row.fold == 1][::3], "default")
    assert np.mean(hits(model, [row for row in rows if row.fold == 2])) > 0.92
