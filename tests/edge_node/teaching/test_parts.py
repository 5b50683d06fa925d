import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from edge_node.classification.features.bands import band_energies
from edge_node.classification.model import Model
from edge_node.teaching.archive import Archive
from edge_node.teaching.packing import pack, unpack
from edge_node.teaching.registry import ModelRegistry, TrainingResult
from edge_node.teaching.validation import TrainingPass, train_and_validate
from roadside.errors import UserError
from roadside.messages.teaching import MAX_PASSES, Lesson, Outcome, PassesToHub
from roadside.mqtt.link import MAX_PAYLOAD_BYTES
from roadside.site import Node
from tests.inputs.made_passes import made_pass

NODE = Node(id="n1", microphone={"device": "any"})
LESSON = Lesson(node="n1", id="a" * 12)
ENERGIES = band_energies({"microphone": made_pass("car", 1), "geophone": made_pass("bus", 2)})


def test_energies_survive_packing_and_the_fullest_message():
    energies = {str(vote): pack(ENERGIES) for vote in range(MAX_PASSES)}
    payload = PassesToHub(node="n1", energies=energies).model_dump_json()
    assert len(payload) < MAX_PAYLOAD_BYTES
    back = unpack(PassesToHub.model_validate_json(payload).energies["0"])
    for channel, bands in ENERGIES.items():
        assert np.abs(10 * np.log10(back[channel] / bands)).max() <= 0.251


@given(st.binary(max_size=8), st.integers(0, 3000))
def test_damaged_energies_are_left_out_or_finite(head, length):
    packed = head + pack(ENERGIES)[len(head) : length]
    assert all(np.isfinite(bands).all() for bands in unpack(packed).values())


def test_energies_of_another_version_are_left_out():
    assert unpack(b"\2" + pack(ENERGIES)[1:]) == {}


def test_a_lesson_cannot_name_a_path():
    with pytest.raises(ValidationError):
        Lesson(node="n1", id="../../../abc")


def test_the_quota_keeps_labelled_passes(tmp_path):
    with closing(Archive(tmp_path, keep_passes=10)) as archive:
        archive.add("labelled", b"x")
        archive.keep(["labelled"])
        for vote in range(100):
            archive.add(str(vote), b"y")
    with closing(Archive(tmp_path)) as archive:
        assert archive.keep(["labelled", "89", "90", "99"]) == {"89"}


@pytest.fixture(scope="module")
def passes():
    return [
        TrainingPass(10 * at + 1, band_energies({"microphone": made_pass(label, at)}), label)
        for at, label in enumerate(["car", "bus"] * 40)
    ]


def test_a_model_is_taken_only_if_it_wins_on_passes_that_neither_was_trained_on(passes, tmp_path):
    result, content = train_and_validate(LESSON, passes, Model.starter(), 0)
    outcome = result.outcome
    assert (outcome.verdict, outcome.trained_on, outcome.tested_on) == ("taken", 64, 16)
    (tmp_path / "new.onnx").write_bytes(content)
    taught = Model(tmp_path / "new.onnx")
    again, content = train_and_validate(LESSON, passes, taught, result.until_s)
    assert (again.outcome.verdict, content) == ("no_better", None)
    assert (
        train_and_validate(LESSON, passes[:70], taught, result.until_s)[0].outcome.verdict
        == "too_few"
    )


def add_model(registry, lesson):
    registry.path_for(lesson).parent.mkdir(exist_ok=True)
    registry.path_for(lesson).write_bytes(Model.starter().path.read_bytes())
    registry.add(TrainingResult(outcome=Outcome(lesson=lesson, verdict="taken")))


def test_a_withdrawn_or_damaged_model_is_replaced_by_the_one_before(tmp_path):
    registry = ModelRegistry(tmp_path, NODE)
    for letter in "abc":
        add_model(registry, letter * 12)
    registry.withdraw(["c" * 12])
    assert (
        registry.model.path
        == ModelRegistry(tmp_path, NODE).model.path
        == registry.path_for("b" * 12)
    )
    registry.model.path.write_bytes(b"worn out")
    registry = ModelRegistry(tmp_path, NODE)
    assert (registry.model.path, registry.outcome_of("b" * 12)) == (
        registry.path_for("a" * 12),
        None,
    )


def test_a_newer_record_is_refused(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "record.json").write_text('{"version": 2}')
    with pytest.raises(UserError, match="Upgrade"):
        ModelRegistry(tmp_path, NODE)


_KILLED_AT_EACH_STEP = """
import itertools, os, sys
from pathlib import Path
from edge_node.teaching.registry import ModelRegistry, Node, Outcome, TrainingResult
from roadside.storage.files import write_atomically

folder, node = Path(sys.argv[1]), Node(id="n1", microphone={"device": "any"})
for last in itertools.count():
    if not os.fork():
        registry, steps = ModelRegistry(folder / str(last), node), itertools.count()
        content = registry.model.path.read_bytes()
        def kill(event, _):
            if event in ("open", "os.rename", "os.remove") and next(steps) == last:
                os.kill(os.getpid(), 9)
        sys.addaudithook(kill)
        write_atomically(registry.path_for("a" * 12), content)
        registry.add(TrainingResult(outcome=Outcome(lesson="a" * 12, verdict="taken")))
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) != -9:
        break
"""


def test_a_kill_at_any_step_of_the_swap_leaves_a_working_model(tmp_path):
    subprocess.run([sys.executable, "-c", _KILLED_AT_EACH_STEP, tmp_path], check=True)
    models = [ModelRegistry(folder, NODE).model for folder in tmp_path.iterdir()]
    assert len(models) > 6
    assert {model.path.name for model in models} == {"starter.onnx", f"taught-{'a' * 12}.onnx"}
    assert all(model.classify({"microphone": made_pass("car", 1)}).label for model in models)
