import json
import socket
import time
from contextlib import contextmanager, suppress
from threading import Event, Thread

import pytest
import soundfile

import edge_node.workers
from edge_node.capture.playback import Playback, PlaybackStart, play_files, shared_start
from edge_node.classification.gate_model import load_gate
from edge_node.daemon import run_node
from edge_node.delivery.vote_sender import node_folder
from edge_node.recordings.reading import recorded_blocks
from edge_node.teaching.learnt_state import read_state
from roadside.messages.listening import Listening
from roadside.messages.node_status import NodeStatus
from roadside.messages.vote import Vote
from roadside.site import load_site
from roadside.system import clock
from roadside.system.clock import boot_s
from testkit.brokers import Mosquitto, wait_until
from testkit.live_node import RATE_HZ, both_sensors, live_node, write_site
from tests.inputs.street_recording import street_sound, write_street


@pytest.fixture
def broker():
    with Mosquitto() as running:
        yield running


@pytest.fixture
def site(tmp_path, broker):
    street = write_street(tmp_path / "street.wav")
    return load_site(write_site(tmp_path, broker, both_sensors("file", street)))


@contextmanager
def running(site, sources=None):
    stop = Event()
    thread = Thread(target=run_node, args=(site, "n1", stop, sources))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def backlog(site, start_s, halfway=lambda: None):
    """The street, from so long ago that it plays at full speed."""

    def blocks():
        for block in recorded_blocks(site.nodes[0].sensors, 0.25):
            if (block.channel, block.start_s) == ("microphone", 40):
                halfway()
            yield block

    return [Playback(["microphone", "geophone"], blocks(), start_s)]


def ended(statuses):
    return any({one.state for one in status.sensors.values()} == {"ended"} for status in statuses)


def test_what_a_node_learnt_of_its_site_outlasts_a_restart(site, broker):
    weights, compared = [], []
    for _ in range(2):
        with (
            broker.collect("rig", Vote) as votes,
            running(site, backlog(site, boot_s() - 100)),
        ):
            wait_until(lambda: len({vote.id for vote in votes}) >= 4 * (len(weights) + 1))
        learnt = read_state(node_folder(site, "n1"), load_gate().network.name)
        weights.append(learnt.site.candidates)
        compared.append(len(learnt.recent.levels))
    assert compared[1] > 1.5 * compared[0] > 0
    assert weights[1] > 1.5 * weights[0] > 0


def test_a_node_casts_the_votes_of_a_replay(site, broker, passby, tmp_path):
    replay = passby("replay", tmp_path / "street.wav", "--geophone-channel", 2, "--json")
    expected = [json.loads(line) for line in replay.stdout.splitlines()]
    start_s, epoch_s = boot_s() - 100, time.time() - 100
    with (
        broker.collect("rig", Vote) as votes,
        broker.collect("rig", Listening) as intervals,
        running(site, backlog(site, start_s)),
    ):
        wait_until(lambda: len(votes) >= len(expected) > 3)
        wait_until(lambda: intervals and intervals[-1].duration_s > 49)
    for vote, replayed in zip(votes, expected, strict=False):
        assert vote.label == replayed["label"]
        assert vote.monotonic_s - start_s == pytest.approx(replayed["offset_s"], abs=0.01)
        assert vote.time.timestamp() - epoch_s == pytest.approx(replayed["offset_s"], abs=0.1)


def test_a_node_with_no_clock_counts_and_tells_when_it_is_set(site, broker, monkeypatch):
    monkeypatch.setattr(clock, "is_synchronised", lambda: False)
    monkeypatch.setattr(clock, "_boot_epoch_s", lambda: 1000.0)

    def set_the_clock():
        wait_until(lambda: votes)
        monkeypatch.setattr(clock, "_boot_epoch_s", lambda: 1.8e9)

    with (
        broker.collect("rig", Vote) as votes,
        broker.collect("rig", NodeStatus) as statuses,
        running(site, backlog(site, boot_s() - 100, set_the_clock)),
    ):
        wait_until(lambda: ended(statuses) and votes[-1].clock_set)
        status = statuses[-1]
    first, last = votes[0], votes[-1]
    assert not first.clock_set
    assert first.time.timestamp() - first.monotonic_s == pytest.approx(1000, abs=0.01)
    assert last.time.timestamp() - last.monotonic_s == pytest.approx(1.8e9, abs=0.01)
    assert first.boot == last.boot == status.boot
    assert (status.clock.steps, status.clock.last_step_s) == (1, 1.8e9 - 1000)


def test_a_worker_gets_passes_and_can_swap_the_model(site, broker, tmp_path, monkeypatch):
    (tmp_path / "swap.py").write_text(
        "from edge_node.classification.model import Model\n"
        "def run(node):\n"
        "    folder = node.registry.node_folder\n"
        "    with node.passes() as passes:\n"
        "        (folder / 'ready').touch()\n"
        "        pass_, vote = passes.get()\n"
        "    assert pass_.time_s == vote.monotonic_s\n"
        "    (folder / 'taught.onnx').write_bytes(node.voter.model.path.read_bytes())\n"
        "    node.voter.model = Model(folder / 'taught.onnx')\n"
        "    raise OSError('tired')\n"
    )
    monkeypatch.setattr(edge_node.workers, "__path__", [str(tmp_path)])
    monkeypatch.setattr("edge_node.daemon.STATUS_EVERY_S", 0.1)
    ready = node_folder(site, "n1") / "ready"
    sources = backlog(site, boot_s() - 100, lambda: wait_until(ready.exists))
    with broker.collect("rig", NodeStatus) as statuses, running(site, sources):
        status = wait_until(lambda: statuses and statuses[-1].faults and statuses[-1])
    assert (status.model, status.faults) == ("taught.onnx", ("swap: tired",))


@pytest.mark.parametrize(("kind", "fed"), [("file", True), ("serial", False)])
def test_the_watchdog_is_fed_only_while_samples_come(tmp_path, kind, fed):
    if fed:
        soundfile.write(tmp_path / "input.wav", street_sound(), RATE_HZ)
    told = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(tmp_path / "notify"))
        with live_node(
            tmp_path, both_sensors(kind, "input.wav"), {"NOTIFY_SOCKET": address}
        ) as node:
            wait_until(lambda: node.states() == ["ok" if fed else "lost"] * 2)
            node.process.terminate()
            assert node.process.wait() == 0
            wait_until(lambda: not node.statuses[-1].online)
        with suppress(BlockingIOError):
            while True:
                told.append(systemd.recv(99, socket.MSG_DONTWAIT).decode())
    assert (told[0], told[-1]) == ("READY=1", "STOPPING=1")
    assert ("WATCHDOG=1" in told) == fed


@pytest.mark.parametrize(
    ("sensors", "node_id", "words"),
    [
        ("", "n1", "has no sensor"),
        ("", "n9", "Choose one of n1"),
        ('microphone = { file = "gone.wav" }', "n1", "gone.wav: No such file"),
    ],
)
def test_a_node_that_cannot_start_says_why(tmp_path, broker, passby, sensors, node_id, words):
    result = passby("node", write_site(tmp_path, broker, sensors), node_id, check=False)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert words in line


def test_two_sites_with_one_state_folder_and_one_node_id_keep_apart(site, broker):
    twin = site.model_copy(update={"id": "twin"})
    with (
        broker.collect("rig", NodeStatus) as first,
        broker.collect("twin", NodeStatus) as second,
        running(site),
        running(twin),
    ):
        wait_until(lambda: first and second)


def test_files_play_though_their_start_cannot_be_written(tmp_path, caplog):
    (tmp_path / "playback").mkdir()
    with shared_start(tmp_path, "n1") as start:
        assert start.start_s <= boot_s() and start.skip_s == 0
    assert "Files play from now" in caplog.text


def test_nodes_that_run_together_share_a_start_and_a_restart_repeats_nothing(tmp_path):
    with shared_start(tmp_path, "n1") as first:
        with shared_start(tmp_path, "n2") as second:
            assert second == first == PlaybackStart(first.start_s, skip_s=0)
        with shared_start(tmp_path, "n2") as restarted:
            assert (restarted.start_s, restarted.skip_s > 0) == (first.start_s, True)
    with shared_start(tmp_path, "n2") as fresh:
        assert (fresh.start_s > first.start_s, fresh.skip_s) == (True, 0)


def test_a_file_plays_no_sooner_than_real_time(site):
    start_s = boot_s() - 30
    block = next(
        play_files(site.nodes[0].sensors, PlaybackStart(start_s, skip_s=30)).blocks(Event())
    )
    assert block.start_s == start_s + 30
    assert boot_s() >= block.end_s
