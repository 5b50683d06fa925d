"""A real node, hub and broker, taught through the commands."""

import json
import os
import shutil
import signal
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Event, Thread

import pytest
from click.testing import CliRunner

from central_hub.counts.tally import Tap
from central_hub.store.backups import back_up, restore
from central_hub.store.lessons import read_progress
from central_hub.teaching.lessons import add_tally, teach
from edge_node.capture.playback import Playback
from edge_node.daemon import run_node
from edge_node.delivery.vote_sender import node_folder
from edge_node.detection.events import Block
from edge_node.detection.spectra import RATE_HZ
from edge_node.teaching import client as pupil
from passby.checks.board import _model as check_model
from passby.cli.commands import teach as teach_command
from passby.cli.commands import verify as verify_command
from passby.simulator import Simulation, Traffic
from passby.simulator.road import row_of_posts
from roadside.errors import UserError
from roadside.messages.teaching import Lesson, PassesToHub, PassesToNode, Progress
from roadside.mqtt.link import Link
from roadside.site import load_site
from roadside.system.clock import boot_s
from testkit.brokers import Mosquitto, wait_until
from testkit.heard_sites import without_geophones
from testkit.hubs import count, hub_thread
from testkit.pages import ANY_PORT
from testkit.tallies import shuffled
from tests.inputs.two_roads import SECONDS, late_taps_s, two_roads

TAUGHT_S, WHOLE_S = 1200, 1650
ROAD = Simulation(
    WHOLE_S,
    1,
    Traffic(550, headway_s=4, mix=(("car", 0.5), ("container_truck", 0.5))),
    row_of_posts(1),
)


@cache
def road_sound():
    return list(without_geophones(ROAD).blocks("n1"))


class Visit:
    def __init__(self, folder, broker):
        self.file = folder / "site.toml"
        self.file.write_text(
            f'id = "road"\n[broker]\n{broker.toml}{ANY_PORT}'
            '[[nodes]]\nid = "n1"\nmicrophone = { device = "played" }\n'
        )
        self.site = load_site(self.file)
        self._start_s, self._epoch_s = boot_s() - WHOLE_S, time.time() - WHOLE_S

    @contextmanager
    def node(self, from_s=0, until_s=0, blocks=None):
        """It hears that part of the traffic at once."""
        heard = (block for block in blocks or road_sound() if from_s <= block.start_s < until_s)
        stop, sources = Event(), [Playback(["microphone"], heard, self._start_s)]
        thread = Thread(target=run_node, args=(self.site, "n1", stop, sources))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def taps(self, db, from_s, until_s):
        """Once the hub has counted those vehicles."""
        taps = [
            Tap(self._epoch_s + trip.offset_s + 1, trip.label)
            for trip in ROAD.truth
            if from_s + 5 < trip.offset_s < until_s - 5
        ]
        wait_until(lambda: count(db, f"vehicles WHERE time_s > {taps[-1].time_s - 2}"))
        return taps

    def run(self, module, *options):
        words = [str(self.file), "--json", *options]
        result = CliRunner().invoke(module.command, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)


@pytest.fixture
def visit(tmp_path, monkeypatch, hurried):
    """On a link that loses the first teaching message of each kind, and then every fifth."""
    publish, sent = Link.publish, dict.fromkeys((Lesson, Progress, PassesToHub, PassesToNode), 0)

    def lossy(link, message):
        if type(message) in sent:
            sent[type(message)] += 1
            if sent[type(message)] % 5 == 1:
                return None
        return publish(link, message)

    monkeypatch.setattr(Link, "publish", lossy)
    for pause in (
        "edge_node.teaching.client.REPEAT_S",
        "edge_node.teaching.client.REPORT_S",
        "edge_node.workers.teaching._POLL_S",
        "central_hub.teaching.teacher.REPEAT_S",
    ):
        monkeypatch.setattr(pause, 0.1)
    with Mosquitto() as broker:
        yield Visit(tmp_path, broker)


def test_a_site_is_taught_verified_given_a_new_board_and_rolled_back(visit, monkeypatch, tmp_path):
    site, jobs = visit.site, []

    class KilledOnce(pupil.Job):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            jobs.append(self)
            if len(jobs) == 1:
                os.kill(self._process.pid, signal.SIGKILL)

    monkeypatch.setattr(pupil, "Job", KilledOnce)
    with hub_thread(site) as db:
        with visit.node(0, TAUGHT_S):
            add_tally(db, visit.taps(db, 0, TAUGHT_S))
            taught = visit.run(teach_command)
            wait_until(lambda: count(db, "labelled_energies") == count(db, "lesson_passes"))
        assert (taught["verdict"], taught["classes"]) == ("taken", ["car", "container_truck"])
        assert taught["model"] in check_model(site, site.nodes[0]).detail

        with visit.node(TAUGHT_S, WHOLE_S):
            add_tally(db, visit.taps(db, TAUGHT_S, WHOLE_S))
        assert visit.run(verify_command)["left_out"] > 150
        assert len(jobs) == 2
        back_up(site, tmp_path / "backup.db")

    shutil.rmtree(site.state_dir)
    restore(site, tmp_path / "backup.db")
    model = node_folder(site, "n1") / "models" / taught["model"]
    with hub_thread(site) as db, visit.node():
        wait_until(lambda: (model.parent / "record.json").exists())
        assert model.exists()
        wait_until(lambda: visit.run(teach_command, "--status")["model"] == taught["model"])
        assert visit.run(teach_command, "--status")["score"] == taught["score"]
        assert visit.run(teach_command, "--roll-back")["model"] == "starter.onnx"
    assert "starter.onnx" in check_model(site, site.nodes[0]).detail


def test_a_running_node_is_taught_counting_alone_and_uses_it_at_once(visit):
    (first, first_s), (later, later_s) = two_roads(1), two_roads(2)
    taught = Event()

    def blocks():
        yield Block("microphone", first, RATE_HZ, 0.0)
        taught.wait()
        yield Block("microphone", later[: 600 * RATE_HZ], RATE_HZ, SECONDS)

    epoch_s = visit._epoch_s
    with hub_thread(visit.site) as db, visit.node(0, WHOLE_S, blocks()), ExitStack() as stack:
        stack.callback(taught.set)  # or a failure would leave the node waiting
        wait_until(lambda: count(db, f"vehicles WHERE time_s > {epoch_s + first_s[-1] - 1}"))
        add_tally(db, [Tap(epoch_s + time_s, "car") for time_s in late_taps_s(first_s)])
        row = visit.run(teach_command)
        taught.set()
        assert row["verdict"] == "taken"
        assert "counts better" in row["state"]
        later_s = epoch_s + SECONDS + later_s[later_s < 590]
        wait_until(lambda: count(db, f"votes WHERE time_s > {later_s[-1] - 1}"))
        votes = count(db, f"votes WHERE time_s BETWEEN {epoch_s + SECONDS} AND {later_s[-1] + 1}")
    assert votes == pytest.approx(len(later_s), abs=3)


def test_a_shuffled_tally_is_refused_and_harms_no_later_lesson(visit):
    with hub_thread(visit.site) as db, visit.node(0, WHOLE_S):
        add_tally(db, shuffled(visit.taps(db, 0, WHOLE_S), 1))
        with pytest.raises(UserError, match="do not match the sound"):
            visit.run(teach_command)
        assert read_progress(db)["n1"].model == "starter.onnx"
        with pytest.raises(UserError, match="has no tally in use"):
            teach(db, visit.site)
