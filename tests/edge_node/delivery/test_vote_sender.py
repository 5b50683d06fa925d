import subprocess
import sys
from contextlib import closing

import pytest

from edge_node.delivery import vote_sender
from edge_node.delivery.listening import ListeningIntervals
from edge_node.delivery.vote_sender import node_folder, open_outbox
from roadside.messages.listening import Listening
from roadside.messages.vote import Vote
from roadside.mqtt.outbox import Outbox
from testkit.brokers import Mosquitto, wait_until
from testkit.harness import ROOT
from testkit.hubs import a_vote, count, delivering, hub_thread, write_site

# A size limit holds for a whole process, so the node that meets it is another one.
CRAMPED_NODE = """
import resource, sys
from pathlib import Path
from edge_node.delivery import vote_sender as module
from roadside.site import load_site
from testkit.brokers import wait_until
from testkit.hubs import a_vote, delivering

module._MAINTENANCE_S, module._POLL_S = 0, 0.05
with delivering(load_site(Path(sys.argv[1])), "n1") as (_, sender):
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, resource.RLIM_INFINITY))
    for number in range(400):
        sender.send(a_vote(id=str(number)))
    assert wait_until(lambda: sender.disk_problem)
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: not sender.disk_problem)
"""


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(vote_sender, "_POLL_S", 0.05)


@pytest.fixture
def broker():
    with Mosquitto() as broker:
        yield broker


def test_a_full_disk_is_reported_and_its_votes_reach_the_disk_later(broker, tmp_path):
    site, site_file = write_site(tmp_path, broker.toml, nodes=1)
    command = [sys.executable, "-c", CRAMPED_NODE, site_file]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0 and "votes wait in memory" in result.stderr, result.stderr
    with closing(open_outbox(node_folder(site, "n1"))) as outbox:
        assert count(outbox, "outbox") == 400


def test_a_node_with_no_disk_at_all_delivers_from_memory(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    with hub_thread(site) as db:
        (site.state_dir / "nodes").touch()
        with delivering(site, "n1") as (_, sender):
            for number in range(300):
                sender.send(a_vote(id=str(number)))
            wait_until(lambda: count(db, "votes") == 300)
            assert sender.disk_problem


def test_a_damaged_outbox_is_set_aside_and_a_new_one_begun(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    folder = node_folder(site, "n1")
    folder.mkdir(parents=True)
    (folder / "outbox.db").write_text("worn out " * 100)
    with delivering(site, "n1") as (_, sender):
        sender.send(a_vote())
    assert (folder / "damaged-outbox.db").read_text().startswith("worn out")
    with closing(open_outbox(folder)) as outbox:
        assert count(outbox, "outbox") == 1


def test_a_full_outbox_keeps_the_newest_and_counts_the_rest(broker, tmp_path, monkeypatch):
    monkeypatch.setattr(vote_sender, "OUTBOX", Outbox("outbox", limit=10))
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    with delivering(site, "n1") as (_, sender):
        for number in range(25):
            sender.send(a_vote(id=str(number)))
    assert sender.discarded == 15
    with closing(open_outbox(node_folder(site, "n1"))) as outbox:
        assert outbox.execute("SELECT min(0 + id), count(*) FROM outbox").fetchone() == (15, 10)


def test_a_vote_that_nobody_acknowledges_is_sent_again(broker, tmp_path, monkeypatch):
    monkeypatch.setattr("roadside.mqtt.outbox._ACK_TIMEOUT_S", (0.1, 0.1))
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    with broker.collect(site.id, Vote) as votes, delivering(site, "n1") as (_, sender):
        sender.send(a_vote())
        wait_until(lambda: votes.count(a_vote()) >= 2)


def test_the_last_seconds_before_a_sensor_dies_are_reported(broker, tmp_path, monkeypatch):
    monkeypatch.setattr(vote_sender, "_MAINTENANCE_S", 0.1)
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    with broker.collect(site.id, Listening) as intervals, delivering(site, "n1") as (_, sender):
        sender.listened(100, 103)
        assert wait_until(lambda: intervals)[0].duration_s == 3


def test_a_step_of_the_clock_begins_a_new_interval():
    intervals = ListeningIntervals("n1")
    seconds = [*range(100, 130), *range(50, 60), *range(500, 505)]
    reports = [report for at in seconds for report in intervals.add(at, at + 1, "b", at, True)]
    latest = {report.time.timestamp(): report.duration_s for report in [*reports, *intervals.end()]}
    assert latest == {100: 30, 50: 10, 500: 5}
