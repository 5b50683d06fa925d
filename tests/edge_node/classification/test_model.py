import json
import zlib

import numpy as np
import onnx
import onnxruntime
import pytest

from edge_node.classification.features.bands import band_energies
from edge_node.classification.model import ClassPrediction, Model
from edge_node.classification.model_file import Header
from edge_node.classification.onnx_graph import Graph
from edge_node.classification.training.export import export
from edge_node.classification.training.kernels import Projection
from edge_node.classification.training.svm import Search, train_svm
from edge_node.classification.training.vehicles import Example, train_on_energies
from edge_node.detection.spectra import RATE_HZ
from passby.simulator.clips import simulated_clip
from roadside.errors import UserError
from roadside.labels import ROLL_UP
from tests.inputs.made_passes import made_pass


@pytest.fixture(scope="module")
def model():
    examples = [
        Example(band_energies({"microphone": made_pass(label, seed)}), label, str(seed))
        for seed, label in enumerate(["car", "bus", "background"] * 30)
    ]
    return train_on_energies(examples, level_intact=False).model()


def test_a_vehicle_gets_probabilities_of_vehicle_classes_whatever_the_gain(model):
    sound = made_pass("bus", 200)
    loud, quiet = (model.classify({"microphone": sound * gain}) for gain in (10, 0.01))
    assert loud.label == "bus"
    assert loud.probabilities.keys() == {"bus", "car"}
    assert sum(loud.probabilities.values()) == pytest.approx(1)
    assert quiet.probabilities == pytest.approx(loud.probabilities, abs=1e-4)


def test_a_sound_taught_as_background_is_dropped_even_after_the_gate(model):
    assert model.classify({"microphone": made_pass("background", 200)}).label == "background"


@pytest.mark.parametrize(
    "excerpt",
    [
        {"microphone": np.sin(np.arange(3 * RATE_HZ, dtype=np.float32))},
        {"microphone": np.zeros(3 * RATE_HZ, np.float32)},
        {"microphone": np.full(3 * RATE_HZ, np.nan, np.float32)},
        {"microphone": made_pass("car", 0, seconds=0.3)},
        {"geophone": made_pass("car", 0)},
    ],
    ids=["whistle", "silence", "not numbers", "too short", "other channel"],
)
def test_what_is_unlike_any_class_is_unknown(model, excerpt):
    assert model.classify(excerpt) == ClassPrediction("unknown", {})


def test_the_starter_keeps_simulated_vehicles_and_tells_most_apart():
    starter, kinds = Model.starter(), ["car", "car", "bus", "container_truck"] * 15
    said = [starter.classify(simulated_clip(kind, seed)).label for seed, kind in enumerate(kinds)]
    assert set(said) == {"light", "heavy"}
    assert np.mean(np.array(said) == [ROLL_UP[kind] for kind in kinds]) > 0.7


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": 2}, "Upgrade passby"), ({"kind": "x"}, "another kind")]
)
def test_a_newer_or_foreign_model_is_refused(tmp_path, change, cause):
    graph = onnx.load(Model.starter().path)
    [header] = graph.metadata_props
    header.value = json.dumps(json.loads(header.value) | change)
    onnx.save(graph, tmp_path / "other.onnx")
    with pytest.raises(UserError, match=cause):
        Model(tmp_path / "other.onnx")


@pytest.mark.parametrize("length", [0, 5000])
def test_a_file_cut_short_is_refused(tmp_path, length):
    (tmp_path / "cut.onnx").write_bytes(Model.starter().path.read_bytes()[:length])
    with pytest.raises(UserError, match=r"cut\.onnx: is not an ONNX model"):
        Model(tmp_path / "cut.onnx")


def test_a_file_whose_parts_do_not_fit_is_refused(tmp_path):
    graph = onnx.load(Model.starter().path)
    graph.graph.initializer[1].dims.reverse()
    onnx.save(graph, tmp_path / "turned.onnx")
    with pytest.raises(UserError, match="is damaged"):
        Model(tmp_path / "turned.onnx")


@pytest.mark.parametrize("kernel", ["gaussian", "polynomial"])
def test_a_file_gives_the_answers_of_onnxruntime(kernel):
    rows = np.random.default_rng(0).normal(size=(90, 6)).astype(np.float32)
    labels = [str(at) for at in rows[:, :3].argmax(axis=1)]
    search = Search({"all": lambda rows, _: Projection.standardising(rows)}, kernel=kernel)
    svm = train_svm(rows[:60], labels[:60], range(60), search)
    content = export(svm, Header(classes=svm.classes), rows)
    expected = onnxruntime.InferenceSession(content).run(None, {"features": rows})
    for ours, theirs in zip(Graph(content).run(rows), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_the_starter_is_the_one_that_earlier_releases_copied():
    starter = Model.starter()
    assert f"{zlib.crc32(starter.path.read_bytes()):08x}" == "a9b078f0"
    assert (starter.classes, starter.counting) == (starter.header.classes, starter.header.counting)
