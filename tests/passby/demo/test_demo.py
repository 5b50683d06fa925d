import json
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Timer

import pytest

from passby.demo.road import episode
from passby.demo.site import CORRECTION_WAIT_S, CorrectionBuffer, train_demo_model
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from testkit.brokers import wait_until
from testkit.harness import PASSBY
from testkit.pages import fetch


@contextmanager
def demo(folder, *options):
    """The demo, with `folder` as its working and temporary folder."""
    with subprocess.Popen(
        [*PASSBY, "demo", *options],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def left_behind(folder):
    """Files in the folder, and processes that work in it."""
    processes = [
        link for link in Path("/proc").glob("[0-9]*/cwd") if os.path.realpath(link) == str(folder)
    ]
    return [*folder.iterdir(), *processes]


def test_demo_names_a_vehicle_and_stops_at_ctrl_c(tmp_path):
    with demo(tmp_path, "--json") as process:
        found = json.loads(process.stdout.readline())
        assert left_behind(tmp_path)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 0
        assert "Traceback" not in process.stderr.read()
    true = episode(0).truth[0]
    assert len(found["nodes"]) >= 6
    assert (found["label"], found["direction"]) == (true.label, true.direction)
    assert found["offset_s"] == pytest.approx(true.offset_s, abs=1)
    assert found["speed_kmh"] == pytest.approx(true.speed_kmh, abs=3)
    assert not left_behind(tmp_path)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_stopped_demo_leaves_nothing(tmp_path, ending):
    with demo(tmp_path) as process:
        assert "nodes" in process.stdout.readline()
        os.killpg(process.pid, ending)
        process.wait()
    wait_until(lambda: not left_behind(tmp_path))


def test_demo_ends_after_its_duration(passby, tmp_path):
    result = passby("demo", "--duration", 0.5, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert "km/h" in result.stdout
    assert "Live page: http://127.0.0.1:" in result.stderr
    assert not left_behind(tmp_path)


def test_each_vehicle_is_shown_once_as_last_corrected():
    def vehicle(name, **fields):
        unknown = dict.fromkeys(("confidence", "speed_kmh", "direction"))
        return Vehicle(id=name, time=utc(0), label="car", nodes=(), **unknown, **fields)

    buffer = CorrectionBuffer()
    for each in (vehicle("a"), vehicle("b"), vehicle("c"), vehicle("b", withdrawn=True)):
        buffer.add(each, 0)
    assert buffer.pop_final(0) == []
    corrected = vehicle("a", revision=2, supersedes=("c",))
    buffer.add(corrected, 0)
    assert buffer.pop_final(CORRECTION_WAIT_S) == [corrected]
    buffer.add(vehicle("a", revision=3), 5)
    buffer.add(vehicle("d", supersedes=("a",)), 5)
    assert buffer.pop_final(100) == []


def test_a_fleet_is_served_with_each_kind_of_trouble_and_leaves_nothing(tmp_path):
    with demo(tmp_path, "--sites", "4") as process:
        url = next(line for line in process.stderr if "Fleet page" in line).split()[-1]

        def fleet():
            answer = json.loads(fetch(f"{url}api/fleet")[2])
            return answer["collectors"] and answer

        answer = wait_until(fleet)
        assert [site["level"] for site in answer["sites"]] == ["bad", "warn", "good", "good"]
        assert answer["sites"][-1]["queue_since_s"] and answer["alerts"]
        process.terminate()
        assert process.wait() == 0 and "Traceback" not in process.stderr.read()
    assert not left_behind(tmp_path)


def test_a_stop_ends_the_training_and_leaves_no_model(tmp_path):
    stop = Event()
    Timer(0.1, stop.set).start()
    assert train_demo_model(tmp_path / "demo.onnx", stop) is None
    assert not any(tmp_path.iterdir())
