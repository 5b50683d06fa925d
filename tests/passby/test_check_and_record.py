import json

import numpy as np
import pytest
import soundfile

from edge_node.recordings.timeline import find_recordings
from passby.checks import site as site_checks
from roadside.messages.hub_status import Fault, HubStatus, NodeHealth
from testkit import hubs
from testkit.brokers import Mosquitto
from testkit.live_node import RATE_HZ, both_sensors, write_site
from testkit.rigs import Digitiser, frames_of
from tests.inputs.street_recording import street_sound, write_street


@pytest.fixture
def broker():
    with Mosquitto() as running:
        yield running


def check(passby, site):
    result = passby("check", site, "n1", "--seconds", 1, "--json", check=False)
    rows = map(json.loads, result.stdout.splitlines())
    return result.returncode, {row["check"]: row for row in rows}


def test_a_healthy_node_passes(tmp_path, broker, passby):
    site = write_site(tmp_path, broker, both_sensors("file", write_street(tmp_path / "a.wav")))
    code, rows = check(passby, site)
    assert code == 0
    assert rows.pop("clock")["result"] in ("ok", "warning")
    assert {name: row["result"] for name, row in rows.items()} == dict.fromkeys(
        ["site file", "microphone", "geophone", "model", "disk", "broker"], "ok"
    )


def test_each_failure_has_its_remedy(tmp_path, broker, passby):
    loud = np.random.default_rng(1).normal(0, 0.6, 40_000).clip(-1, 1)
    soundfile.write(tmp_path / "a.wav", np.column_stack([loud, 0 * loud]), 8000)
    site = write_site(tmp_path, broker, both_sensors("file", "a.wav") + '\nmodel = "gone.onnx"')
    broker.kill()
    code, rows = check(passby, site)
    failed = {name: row for name, row in rows.items() if row["result"] == "failed"}
    assert code == 1
    assert list(failed) == ["microphone", "geophone", "model", "broker"]
    assert all(row["remedy"] for row in failed.values())
    assert "clips" in failed["microphone"]["detail"]
    assert "flat" in failed["geophone"]["detail"]


def test_a_site_check_reports_what_the_hub_says(tmp_path, broker, monkeypatch):
    def results():
        return {one.check: one.result for one in site_checks.check_running(site)}

    site, _ = hubs.write_site(tmp_path, broker.toml, nodes=2)
    with monkeypatch.context() as hurried:
        hurried.setattr(site_checks, "STATUS_WAIT_S", 0.1)
        assert results() == {"broker": "ok", "hub": "failed"}
    sick = NodeHealth(online=True, faults=[Fault(reason="flat_line", detail="microphone")])
    status = HubStatus(online=True, nodes={"n1": NodeHealth(online=True), "n2": sick})
    with broker.link(site.id) as link:
        link.publish(status).wait_for_publish(60)
    assert results() == {"broker": "ok", "hub": "ok", "n1": "ok", "n2": "failed"}


def test_record_saves_what_a_port_sends(tmp_path, broker, passby):
    site = write_site(tmp_path, broker, both_sensors("serial", "adc"))
    arguments = ("record", site, "n1", "--out", tmp_path / "takes", "--duration", 1)
    assert "Plug it in" in passby(*arguments, check=False).stderr
    with Digitiser(tmp_path / "adc") as digitiser:
        digitiser.send(frames_of(street_sound(), RATE_HZ))
        passby(*arguments)
    takes = find_recordings([tmp_path / "takes"]).recordings
    assert [list(take.numbers) for take in takes] == [["geophone"], ["microphone"]]
    saved = (soundfile.read(takes[1].path)[0] * 32768).astype(np.int16)
    assert len(saved) > 0.8 * RATE_HZ
    assert saved.tobytes() in street_sound()[:, 0].tobytes()
