"""A hub whose store is damaged, copied or written by many, and nodes that share an id."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest

from central_hub.daemon import run_hub
from central_hub.intake.duplicates import DuplicateFinder
from central_hub.store.backups import back_up_in_turn, restore
from central_hub.store.database import open_store, store_path
from central_hub.store.votes import add_votes
from edge_node.delivery.vote_sender import node_folder, open_outbox
from roadside.errors import UserError
from roadside.messages.hub_status import HubStatus
from roadside.messages.message import utc
from roadside.messages.node_status import NodeStatus
from roadside.storage.checkpoints import merge_log
from roadside.storage.database import WAL_BYTES
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import a_vote, count, delivering, hub_thread, write_site
from tests.commands import run

pytestmark = pytest.mark.usefixtures("hurried")


@pytest.fixture
def broker():
    with Mosquitto() as broker:
        yield broker


def damage(site, table):
    with closing(open_store(site)) as db:
        query = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
        [(page, size)] = db.execute(query, (table,))
    with store_path(site).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.mark.parametrize("table", ["vehicles_time", "lesson_passes"])
def test_a_damaged_store_takes_no_vote_and_gives_no_report_until_restored(broker, tmp_path, table):
    site, site_file = write_site(tmp_path, broker.toml, nodes=1)
    open_store(site).close()
    backup = back_up_in_turn(site)
    damage(site, table)
    with (
        broker.collect(site.id, HubStatus) as statuses,
        delivering(site, "n1") as (_, sender),
        closing(open_outbox(node_folder(site, "n1"))) as outbox,
    ):
        sender.send(a_vote())
        for refused in [lambda: run_hub(site, Event())] * 2 + [lambda: run("report", site_file)]:
            with pytest.raises(UserError, match=r"made\.db: is damaged .*passby restore"):
                refused()
        wait_until(lambda: statuses and not statuses[-1].online)
        assert "passby restore" in statuses[-1].faults[0].detail
        assert count(outbox, "outbox") == 1
        restore(site, backup)
        with hub_thread(site) as db:
            wait_until(lambda: count(db, "vehicles") == 1)


def test_a_command_that_meets_damage_says_so_in_one_line(tmp_path, passby):
    site, site_file = write_site(tmp_path, "port = 1", nodes=1)
    damage(site, "vehicles_time")
    result = passby("report", site_file, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "Restore a backup" in result.stderr


def test_an_emptied_store_is_refused_until_it_is_moved_away(tmp_path):
    site, _ = write_site(tmp_path, "port = 1", nodes=1)
    log_file = Path(f"{store_path(site)}-wal")
    with closing(open_store(site)) as db:
        add_votes(db, [a_vote()])
        logged = log_file.read_bytes()
    store_path(site).write_bytes(b"")
    log_file.write_bytes(logged)
    with pytest.raises(UserError, match=r"is empty.*passby restore"):
        run_hub(site, Event())
    assert log_file.read_bytes() == logged
    store_path(site).unlink()
    with closing(open_store(site)) as db:
        assert count(db, "votes") == 0


def votes_in_copy(site, folder):
    with closing(sqlite3.connect(shutil.copy(store_path(site), folder / "copy.db"))) as copy:
        return count(copy, "votes")


def test_a_stopped_hub_leaves_all_in_the_one_file_though_a_reader_stays(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    with closing(open_store(site)):
        with hub_thread(site) as db, delivering(site, "n1") as (_, sender):
            sender.send(a_vote())
            wait_until(lambda: count(db, "votes"))
        assert votes_in_copy(site, tmp_path) == 1


def test_only_the_hub_merges_a_long_log(broker, tmp_path, monkeypatch):
    monkeypatch.setattr("central_hub.workers.checkpoints._LOOK_S", 0.05)
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    with closing(open_store(site)) as db:
        db.execute("INSERT INTO labelled_energies VALUES ('n1', 'a', zeroblob(?))", (WAL_BYTES,))
        assert store_path(site).stat().st_size < WAL_BYTES
        with hub_thread(site):
            wait_until(lambda: store_path(site).stat().st_size > WAL_BYTES)
            add_votes(db, [a_vote()])
            wait_until(lambda: Path(f"{store_path(site)}-wal").stat().st_size <= WAL_BYTES)


def test_nothing_can_write_while_the_log_is_merged(tmp_path):
    site, _ = write_site(tmp_path, "port = 1", nodes=1)
    db, second, writer = (open_store(site) for _ in range(3))
    writer.execute("PRAGMA busy_timeout = 0")
    refusals = []

    def write(_):
        try:
            add_votes(writer, [a_vote()])
        except sqlite3.OperationalError as error:
            refusals.append(str(error))

    db.set_trace_callback(write)
    merge_log(db, second)
    assert refusals == ["database is locked"]


def test_two_boards_with_one_id_raise_a_fault(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    with broker.collect(site.id, HubStatus) as statuses, hub_thread(site):
        wait_until(lambda: statuses)
        with broker.link(site.id) as link:
            for boot in "aba":
                link.publish(NodeStatus(node="n1", online=True, boot=boot))
            link.publish(NodeStatus(node="n1", online=False))
            wait_until(lambda: "two boards use this node id" in str(statuses[-1].nodes))


@pytest.mark.parametrize(("runs", "found"), [("aabbc", False), ("abca", True)])
def test_a_restart_is_no_duplicate_and_the_fault_ends(runs, found):
    finder = DuplicateFinder()
    for name in runs:
        finder.take(NodeStatus(node="n1", online=True, boot="same", run=name), 0)
    assert (finder.is_duplicate("n1", 10), finder.is_duplicate("n1", 200)) == (found, False)


def test_one_vehicle_dated_1970_does_not_stop_a_report(broker, tmp_path):
    site, site_file = write_site(tmp_path, broker.toml, nodes=1)
    hour_ago_s = time.time() - 3600
    with hub_thread(site) as db, delivering(site, "n1") as (_, sender):
        for at_s in 1000, hour_ago_s, hour_ago_s + 300:
            sender.send(a_vote(id=str(at_s), time=utc(at_s)))
            sender.listened(at_s - 100, at_s + 100)
        wait_until(lambda: count(db, "vehicles") == count(db, "listening") == 3)
    report = json.loads(run("report", site_file, "--json").stdout)
    assert report["count"] == 2 and not report["start"].startswith("1970")
