import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from central_hub.store.backups import back_up, back_up_in_turn, backups_of, restore
from central_hub.store.database import open_store, store_path
from central_hub.store.vehicles import vehicles_since
from roadside.errors import UserError
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import count, hub_thread, write_site
from testkit.year_store import year_store
from tests.inputs.store_rows import epoch, store_vehicle

END = epoch("2026-06-04T00:00Z")


@pytest.fixture
def site(tmp_path):
    site, _ = write_site(tmp_path, "port = 1", nodes=2)
    year_store(site, 2000, days=1, end_s=END)
    return site


def vehicles_in(path):
    with closing(sqlite3.connect(path)) as db:
        return count(db, "vehicles")


def test_a_restored_backup_gives_the_same_report_and_the_former_store_is_kept(
    site, passby, tmp_path
):
    site_file = tmp_path / "made.toml"
    with closing(open_store(site)) as db:
        store_vehicle(db, END - 50)  # as yet only in the write-ahead log
        before = passby("report", site_file, "--json").stdout
        passby("backup", site_file)
        store_vehicle(db, END - 40)
        cursor, _ = vehicles_since(db, 0)
        shutil.copytree(site.state_dir, tmp_path / "killed")
    shutil.rmtree(site.state_dir)
    (tmp_path / "killed").rename(site.state_dir)
    aside = json.loads(passby("restore", site_file, "--json").stdout)["former_store"]
    assert passby("report", site_file, "--json").stdout == before
    with closing(open_store(site)) as db:
        store_vehicle(db, END - 30, id="next")
        assert [vehicle.id for vehicle in vehicles_since(db, cursor)[1]] == ["next"]
    restore(site, site.state_dir / aside)
    assert vehicles_in(store_path(site)) == 2002


def test_a_running_hub_backs_up_on_schedule_and_refuses_a_restore(site, tmp_path):
    with Mosquitto() as broker:
        site, _ = write_site(tmp_path, broker.toml, more="[hub]\nbackup_every_hours = 0.0001")
        with hub_thread(site):
            wait_until(lambda: max(backups_of(site), default=0) >= 3)
            (tmp_path / "any.db").touch()
            with pytest.raises(UserError, match="already running"):
                restore(site, tmp_path / "any.db")
    assert [vehicles_in(path) for path in backups_of(site).values()] == [2000, 2000]


def cut_short(path):
    path.write_bytes(path.read_bytes()[:300_000])


def overwritten(path):
    content = path.read_bytes()
    path.write_bytes(content[:300_000] + bytes(20_000) + content[320_000:])


def altered(statement):
    def alter(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute(statement)

    return alter


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (cut_short, "damaged"),
        (overwritten, "damaged"),
        (lambda path: path.write_text("time,label\n" * 50), "not a backup"),
        (lambda path: path.write_text(""), "not a backup"),
        (altered("PRAGMA user_version = 99"), "newer"),
        (altered("UPDATE backup_of SET site = 'other'"), "of site 'other'"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_changes(site, damage, cause):
    backup, store = back_up_in_turn(site), store_path(site).read_bytes()
    damage(backup)
    with pytest.raises(UserError, match=cause):
        restore(site, backup)
    assert store_path(site).read_bytes() == store
    left = {path.name for path in site.state_dir.iterdir() if path.suffix != ".lock"}
    assert left == {"backups", "made.db"}


def test_a_damaged_store_displaces_no_good_backup_and_can_be_replaced(site):
    good = [back_up_in_turn(site), back_up_in_turn(site)]
    overwritten(store_path(site))
    with pytest.raises(UserError, match=r"damaged|malformed"):
        back_up_in_turn(site)
    assert list(backups_of(site).values()) == good
    assert restore(site, good[0]).exists()
    assert vehicles_in(store_path(site)) == 2000


def test_a_backup_overwrites_nothing(site):
    with pytest.raises(UserError, match="already exists"):
        back_up(site, store_path(site))


def test_a_backup_locks_nothing_in_its_folder_which_may_be_a_share(site, tmp_path, monkeypatch):
    def locked_inodes():
        locks = (line.split() for line in Path("/proc/locks").read_text().splitlines())
        return {int(lock[-3].split(":")[-1]) for lock in locks if lock[-4] == str(os.getpid())}

    def look(copy, _):
        copy.execute("BEGIN IMMEDIATE")
        seen.append(locked_inodes() & {path.stat().st_ino for path in share.iterdir()})
        copy.execute("COMMIT")

    share, seen = tmp_path / "share", []
    monkeypatch.setattr("central_hub.store.backups.require_intact", look)
    back_up(site, share / "copy.db")
    assert seen == [set()] and list(share.iterdir()) == [share / "copy.db"]
