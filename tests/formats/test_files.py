"""The site file, messages, models and serial frames of release 0.1.0, read by today's code."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from paho.mqtt.client import topic_matches_sub
from pydantic import SecretStr

from edge_node.capture.frames import Framer
from edge_node.teaching.registry import ModelRegistry
from roadside.messages.asyncapi import message_types
from roadside.site import load_site
from tests.formats import inputs
from tests.formats.stored import EXPECTED, RELEASE, assert_holds, printed

MESSAGES = dict(line.split(" ", 1) for line in (RELEASE / "messages.txt").read_text().splitlines())


def as_written(value, written):
    """The loaded settings, in the form of the file's own."""
    if isinstance(written, dict):
        return {key: as_written(getattr(value, key), each) for key, each in written.items()}
    if isinstance(written, list):
        return [as_written(*pair) for pair in zip(value, written, strict=True)]
    if isinstance(value, Path):
        return str(value.relative_to(RELEASE))
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return str(value) if isinstance(written, str) else value


def test_every_setting_of_a_site_file_is_read():
    path = RELEASE / "every-setting.toml"
    written = tomllib.loads(path.read_text())
    assert as_written(load_site(path), written) == written


@pytest.mark.parametrize("topic", MESSAGES)
def test_a_message_keeps_its_topic_and_every_field(topic):
    [kind] = (each for each in message_types() if topic_matches_sub(each.topic_for("+"), topic))
    message = kind.model_validate_json(MESSAGES[topic])
    assert message.topic("ramp-7") == topic
    assert_holds(json.loads(message.model_dump_json()), json.loads(MESSAGES[topic]))


@pytest.mark.parametrize("model", ["vehicle-default", "vehicle-paper"])
def test_a_vehicle_model_gives_the_same_answers(tmp_path, model):
    clips = [inputs.write_clip(tmp_path / f"{each}.wav", each, 100) for each in inputs.PITCHES_HZ]
    answers = printed("classify", *clips, "--model", RELEASE / f"{model}.onnx")
    assert_holds(answers, EXPECTED[model], tolerance=0.005)


def test_a_congestion_model_gives_the_same_answers(tmp_path):
    stills = [inputs.write_still(tmp_path / f"{each}.png", each, 100) for each in inputs.CARS]
    model = RELEASE / "congestion-paper.onnx"
    answers = printed("congestion", "classify", *stills, "--model", model)
    assert_holds(answers, EXPECTED["congestion-paper"], tolerance=0.002)


def test_a_track_model_gives_the_same_answers(tmp_path):
    ends = [*inputs.ROUTES.items(), ("across", (300, 300))]
    tracks = inputs.write_tracks(tmp_path / "tracks.csv", ends, 2)
    answers = printed("tracks", "classify", tracks, "--model", RELEASE / "tracks.json")
    assert_holds(answers, EXPECTED["tracks"], tolerance=0.01)


def test_a_node_serves_the_model_that_it_was_taught(tmp_path):
    taught = tmp_path / "models" / EXPECTED["teach"][0]["model"]
    taught.parent.mkdir()
    shutil.copy(RELEASE / "record.json", taught.parent)
    shutil.copy(RELEASE / "vehicle-default.onnx", taught)  # teaching writes the same format
    registry = ModelRegistry(tmp_path, load_site(RELEASE / "site.toml").node("n1"))
    record = json.loads((RELEASE / "record.json").read_text())
    assert registry.model.path == taught
    assert_holds([registry.serving.model_dump()], record["taken"])
    assert_holds(registry.outcome_of(record["latest"]["lesson"]).model_dump(), record["latest"])


def test_serial_frames_give_their_samples():
    [run] = Framer().feed(bytes.fromhex((RELEASE / "frames.hex").read_text()))
    assert (run.rate_hz, run.patched) == (8000, 0)
    assert np.array_equal(run.samples, np.outer(range(0, 12_000, 1000), (1, -1)))
