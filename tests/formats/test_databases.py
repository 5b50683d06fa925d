"""The databases of release 0.1.0, through today's commands and daemons."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from types import SimpleNamespace

import pytest

from central_hub.centre.store.address import open_centre
from central_hub.centre.store.records import revision_sums
from central_hub.counts.classing import UNTAUGHT, Classing
from central_hub.store.backups import restore
from central_hub.store.database import STORE_FORMAT, hub_lock, open_store
from central_hub.store.feeds import sum_of_bins
from central_hub.store.traffic import read_traffic
from central_hub.teaching.history import lesson_rows, roll_back
from edge_node.teaching.archive import Archive
from edge_node.teaching.packing import unpack
from passby.offline.survey.store import open_survey, save_counts, save_model
from roadside.errors import UserError
from roadside.messages.congestion import Congestion
from roadside.messages.vote import Vote
from roadside.site import load_site
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import count, delivering, hub_thread
from testkit.made_votes import MadeVehicle, make_votes
from testkit.pages import fetch, page_url
from tests.formats.stored import (
    EXPECTED,
    NODE,
    RELEASE,
    STORE,
    assert_holds,
    payloads_in,
    printed,
    rows_in,
    write_database,
)

PERIOD = "--from", "2027-01-02T12:50", "--to", "2027-01-02T13:35"


@pytest.fixture
def site_file(tmp_path):
    shutil.copy(RELEASE / "site.toml", tmp_path)
    return tmp_path / "site.toml"


@pytest.fixture
def backup(tmp_path):
    return write_database(tmp_path / "backup.db", "store", "backup", journal_mode="DELETE")


@pytest.fixture
def broker(site_file):
    with Mosquitto() as broker:
        site_file.write_text(f"{site_file.read_text()}[broker]\n{broker.toml}")
        yield broker


def assert_commands_say_the_same(site_file):
    assert_holds(printed("report", site_file, *PERIOD), EXPECTED["report"])
    assert_holds(printed("tally", site_file), EXPECTED["tally"])
    assert_holds(printed("teach", site_file, "--status"), EXPECTED["teach"])


def test_the_store_gives_the_same_report_tallies_and_lessons(site_file, tmp_path):
    write_database(tmp_path / STORE, "store")
    assert_commands_say_the_same(site_file)


def test_the_columns_that_the_chart_sums_are_filled_from_stored_bins(site_file, tmp_path):
    write_database(tmp_path / STORE, "store")
    changes = "'$.queue_share', 0.5, '$.estimate.count', count + 1, '$.crowded', json('true')"
    with closing(sqlite3.connect(tmp_path / STORE)) as db, db:
        db.execute(f"UPDATE bins SET payload = json_set(payload, {changes})")
        query = "SELECT sum(count), sum(count + 1), sum(end_s - start_s) FROM bins"
        [(heard, estimated, length_s)] = db.execute(query)
    with closing(open_store(load_site(site_file))) as db:
        totals = sum_of_bins(db, 0, 2**40)
    assert (totals.queue_s, totals.estimated, totals.crowded) == (length_s / 2, estimated, heard)


def test_the_lesson_of_the_store_can_be_rolled_back(site_file, tmp_path):
    write_database(tmp_path / STORE, "store")
    site = load_site(site_file)
    with closing(open_store(site)) as db:
        [row] = lesson_rows(db, site)
        assert (row.serving, row.result) == (3, "3 nodes took a new model")
        assert roll_back(db, site).startswith(f"Rolled back the training {row.id}")


def test_the_starter_s_labels_give_no_heavy_share(site_file, tmp_path):
    write_database(tmp_path / STORE, "store")
    with closing(sqlite3.connect(tmp_path / STORE)) as db, db:
        db.execute("UPDATE vehicles SET label = 'light'")
    [report] = printed("report", site_file, *PERIOD)
    assert report["classes"]["light"] > 20 and report["heavy_share"] is None
    assert "release 0.1.0" in " ".join(report["notes"])


def test_a_backup_is_restored(site_file, backup):
    printed("restore", site_file, backup)
    assert_commands_say_the_same(site_file)


def with_step(monkeypatch, step):
    later = replace(STORE_FORMAT, steps=(*STORE_FORMAT.steps, step))
    monkeypatch.setattr("central_hub.store.backups.STORE_FORMAT", later)
    return later.version


def test_restoring_migrates_the_copy_and_not_the_backup(site_file, backup, tmp_path, monkeypatch):
    version = with_step(monkeypatch, "CREATE TABLE added AS SELECT count(*) AS n FROM vehicles")
    before = backup.read_bytes()
    printed("restore", site_file, backup)
    with closing(sqlite3.connect(tmp_path / STORE)) as db:
        rows = db.execute("SELECT user_version, n FROM pragma_user_version, added").fetchall()
    assert rows == [(version, 54)]
    assert backup.read_bytes() == before


def test_a_backup_that_fails_to_migrate_replaces_nothing(site_file, backup, tmp_path, monkeypatch):
    with_step(monkeypatch, "DROP TABLE missing")
    before = write_database(tmp_path / STORE, "store").read_bytes()
    with pytest.raises(UserError, match="no such table"):
        restore(load_site(site_file), backup)
    assert (tmp_path / STORE).read_bytes() == before


def test_a_hub_serves_its_record_and_sends_what_waited(site_file, broker, tmp_path):
    write_database(tmp_path / STORE, "store")
    # With no camera, no newer message takes the place of the one that waited.
    site_file.write_text(site_file.read_text().replace("camera =", "# camera ="))
    site = load_site(site_file)
    with broker.collect(site.id, Congestion) as sent, hub_thread(site) as db:
        url = page_url(site)

        def served(path):
            return json.loads(fetch(f"{url}api/{path}")[2])

        wait_until(lambda: sent and not count(db, "stale_minutes"))  # it has fused and counted
        vehicles = served("vehicles?after=0&limit=1000")["items"]
        bins = served("bins?after=0&limit=1000")["items"]
        alerts = served("alerts?start=2027-01-02T10:00:00Z&end=2027-01-02T12:00:00Z")
    by_id = itemgetter("id")
    assert_holds(sorted(vehicles, key=by_id), payloads_in("store", "vehicles ORDER BY id"))
    assert_holds(alerts, payloads_in("store", "alerts ORDER BY time_s DESC"))
    final = payloads_in("store", "bins WHERE final")
    by_start = {each["start"]: each for each in bins}
    assert_holds([by_start[each["start"]] for each in final], final)
    assert (len(vehicles), len(alerts), len(final)) == (54, 3, 2)
    [waited] = payloads_in("store", "site_outbox WHERE topic LIKE '%/congestion'")
    assert_holds(sent[0].model_dump(mode="json"), waited)


def test_a_node_sends_the_votes_that_waited(site_file, broker, tmp_path):
    write_database(tmp_path / NODE / "outbox.db", "outbox")
    site = load_site(site_file)
    with broker.collect(site.id, Vote) as votes, delivering(site, "n1"):
        wait_until(lambda: len(votes) >= 5)
    waited = payloads_in("outbox", "outbox WHERE topic LIKE '%/votes' ORDER BY seq")
    assert_holds([vote.model_dump(mode="json") for vote in votes[:5]], waited)


def test_a_node_still_has_its_passes_and_their_band_energies(tmp_path):
    write_database(tmp_path / "passes.db", "passes")
    [(recent,)], labelled = (
        rows_in("passes", "SELECT vote FROM recent"),
        EXPECTED["energies"]["vote"],
    )
    with closing(Archive(tmp_path)) as archive:
        assert archive.keep([recent, labelled, "lost"]) == {"lost"}
        packed = archive.read([recent, labelled])
    assert list(unpack(packed[recent])) == ["microphone"]
    bands = unpack(packed[labelled])["microphone"]
    assert list(bands.shape) == EXPECTED["energies"]["shape"]
    assert bands.sum(axis=1) == pytest.approx(EXPECTED["energies"]["frame_sums"], rel=1e-4)


def test_a_survey_gives_the_same_report(tmp_path):
    path = write_database(tmp_path / "survey.db", "survey")
    assert_holds(printed("survey", path, "--bin-minutes", 5), EXPECTED["survey"])


def test_a_survey_s_heavy_share_rests_only_on_passes_since_the_upgrade(tmp_path):
    path = write_database(tmp_path / "survey.db", "survey")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE passes SET label = 'light'")
    with open_survey(path) as db:
        save_model(db, Classing(UNTAUGHT))
        clock = SimpleNamespace(boot="new", boot_epoch_s=1.81e9, is_set=True)
        passes = [(n, "light" if n % 4 else "heavy", None) for n in range(1, 201)]
        save_counts(db, clock, passes, [(0, 300)])
    [report] = printed("survey", path, "--bin-minutes", 1440)
    assert report["count"] > 200 and report["heavy_share"] == 0.25


def test_the_centres_copy_keeps_its_views_and_its_sums(tmp_path):
    with open_centre(write_database(tmp_path / "centre.db", "centre")) as db:
        for record, number in ("vehicles", 53), ("bins", 3):
            rows = db.query(f"SELECT site, payload FROM {record} ORDER BY time_s")
            stored = payloads_in("centre", f"{record} ORDER BY time_s")
            assert_holds([json.loads(payload) for _, payload in rows], stored)
            assert [site for site, _ in rows] == ["ramp-7"] * number
            query = f"SELECT sum(revision) FROM records WHERE record = '{record}'"
            sums = revision_sums(db, "ramp-7", record, 0, 2 * 10**9, 2 * 10**9)
            assert [(sums[0],)] == rows_in("centre", query)
            columns = f"SELECT name FROM pragma_table_info('{record}')"
            assert db.query(columns)[:3] == rows_in("centre", columns)
        typed = db.query("SELECT id, label, speed_kmh, direction FROM vehicles ORDER BY time")
        fields = itemgetter("id", "label", "speed_kmh", "direction")
        assert typed == list(map(fields, payloads_in("centre", "vehicles ORDER BY time_s")))
        assert db.query('SELECT "end", count, coverage FROM bins ORDER BY time')[-1] == (
            "2027-01-02T11:05:00.000Z",
            *(6, 0.2),
        )
        assert db.query("SELECT site FROM sites") == [("ramp-7",)]


def test_a_newer_command_does_not_migrate_the_store_of_a_running_hub(site_file, tmp_path):
    before = write_database(tmp_path / STORE, "store").read_bytes()
    with hub_lock(load_site(site_file)), pytest.raises(UserError, match="Restart the hub"):
        printed("report", site_file)
    assert (tmp_path / STORE).read_bytes() == before


def test_late_votes_after_an_upgrade_and_a_renaming_leave_the_record_and_add_to_it(
    site_file, broker, tmp_path
):
    write_database(tmp_path / STORE, "store")
    old_site = load_site(site_file)
    with hub_thread(old_site) as db:
        wait_until(lambda: not count(db, "layouts WHERE layout IS NULL"))
        observed_before = read_traffic(db, old_site, 0, 2e9).observed.tolist()
    site_file.write_text(site_file.read_text().replace('"n2"', '"n8"').replace("= 30", "= 44"))
    stored = [Vote(**vote) for vote in payloads_in("store", "votes ORDER BY time_s")]
    gap_s, quiet_s = max((b.time - a.time, a.time.timestamp()) for a, b in pairwise(stored))
    three = old_site.model_copy(update={"nodes": old_site.nodes[:3]})
    missed = make_votes(three, [MadeVehicle(gap_s.total_seconds() / 2)], start_s=quiet_s)
    echoes = [vote.model_copy(update={"id": f"again-{vote.id}"}) for vote in stored[::20]]
    with hub_thread(load_site(site_file)) as db, broker.link(old_site.id) as link:
        wait_until(lambda: all(map(link.publish, echoes + missed)) and count(db, "vehicles") > 54)
        wait_until(lambda: count(db, "votes") == len(stored + echoes + missed))
        wait_until(
            lambda: not count(db, "spans, ledger WHERE stale OR seq < (SELECT max(seq) FROM votes)")
        )
        vehicles = [
            payload for (payload,) in db.execute("SELECT payload FROM vehicles ORDER BY change")
        ]
        observed = read_traffic(db, load_site(site_file), 0, 2e9).observed
    assert list(zip(vehicles[:54])) == rows_in(
        "store", "SELECT payload FROM vehicles ORDER BY change"
    )
    assert [json.loads(added)["nodes"] for added in vehicles[54:]] == [["n1", "n2", "n3"]]
    assert observed.tolist() == observed_before != []
