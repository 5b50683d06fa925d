import random
import time
from contextlib import closing
from datetime import timedelta
from itertools import pairwise

import pytest

from central_hub.fusion import fuse
from central_hub.store.bins import bins_between
from central_hub.store.database import open_store
from central_hub.store.feeds import changes_after, last_cursor
from central_hub.store.traffic import read_traffic
from central_hub.store.votes import add_votes
from central_hub.workers.counts import LONGEST_WAIT_S, BinUpdater
from roadside.messages.bin import Bin
from roadside.messages.fiware import TrafficFlowObserved
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import count, hub_thread, write_site
from testkit.made_votes import make_traffic, make_votes
from tests.inputs.store_rows import epoch, store_listening, store_vehicle

NOON = epoch("2026-06-01T12:00Z")
LATER = NOON + 7200


@pytest.fixture
def site(tmp_path):
    return write_site(tmp_path, "port = 1", nodes=2)[0]


@pytest.fixture
def db(site):
    with closing(open_store(site)) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield db


def revised(site, db, now_s=LATER):
    """What a hub that has just started would publish."""
    updater = BinUpdater(site, db)
    revisions = updater.advance(now_s)
    while updater.is_behind:
        revisions += updater.advance(now_s)
    return [revision.bin for revision in revisions]


def test_a_bin_has_classes_directions_speeds_and_headway(site, db):
    store_listening(db, "n1", NOON, NOON + 900)
    for after_s, speed_kmh in (-2, 99), (1, 20), (11, 40), (13, 30), (31, 60):
        store_vehicle(db, NOON + after_s, speed_kmh=speed_kmh)
    store_vehicle(db, NOON + 12, label="bus", direction="backward", speed_kmh=50, crowded=True)
    store_vehicle(db, NOON + 90, label="unknown", direction=None, speed_kmh=None)
    _, bin_ = revised(site, db)
    assert (bin_.count, bin_.coverage, bin_.crowded) == (6, 1, True)
    assert bin_.classes == {"bus": 1, "car": 4, "unknown": 1}
    assert (bin_.mean_speed_kmh, bin_.p85_speed_kmh, bin_.free_flowing) == (40, 57, 3)
    forward = bin_.directions["forward"]
    assert (forward.count, forward.p85_speed_kmh, forward.mean_headway_s) == (4, 57, 10)
    assert bin_.directions["backward"].classes == {"bus": 1}
    assert bin_.directions["unknown"].mean_speed_kmh is None


def test_a_gap_is_null_until_late_listening_shows_a_quiet_road(site, db):
    revised(site, db, NOON)
    assert [bin_.count for bin_ in revised(site, db, NOON + 1860)] == [None, None]
    store_listening(db, "n1", NOON, NOON + 300)
    store_listening(db, "n2", NOON + 200, NOON + 450)
    [bin_] = revised(site, db, NOON + 1870)
    assert (bin_.count, bin_.coverage, bin_.revision) == (0, 0.5, 2)


@pytest.mark.parametrize("nodes", [1, 2, 3, 8])
def test_one_node_alone_observes_the_road_since_fusion_counts_by_it(tmp_path, nodes):
    site, _ = write_site(tmp_path, "port = 1", nodes=nodes)
    votes = [vote for vote in make_votes(site, make_traffic(200, 300, 1)) if vote.node == "n1"]
    with closing(open_store(site)) as db:
        store_listening(db, "n1", NOON, NOON + 900)
        [bin_] = revised(site, db)
    assert bin_.count == 0
    assert len(fuse(site, votes, {"n1": [(0, 900)]})) == len(votes)


def test_a_crowded_window_shows_even_with_no_vehicle(site, db):
    store_listening(db, "n1", NOON, NOON + 1800)
    db.execute("INSERT INTO spans (start_s, stale, crowded) VALUES (?, 0, 1)", (NOON + 120,))
    assert [bin_.crowded for bin_ in revised(site, db)] == [True, False]


def test_a_correction_moves_a_vehicle_and_a_withdrawal_removes_it(site, db):
    store_listening(db, "n1", NOON, NOON + 5400)
    store_vehicle(db, NOON + 10, id="v")
    revised(site, db)
    cursor = last_cursor(db, "bins")
    store_vehicle(db, NOON + 3700, id="v", revision=2)
    assert [(bin_.count, bin_.revision) for bin_ in revised(site, db)] == [(0, 2), (1, 2)]
    store_vehicle(db, NOON + 3700, id="v", revision=3, withdrawn=True)
    assert [(bin_.count, bin_.revision) for bin_ in revised(site, db)] == [(0, 3)]
    changed = [Bin.model_validate_json(text) for _, text in changes_after(db, "bins", cursor, 9)]
    assert sorted(bin_.revision for bin_ in changed) == [2, 3]
    assert not revised(site, db)


def test_a_bin_is_final_once_every_node_has_reported_or_after_a_day(site, db):
    store_listening(db, "n1", NOON, NOON + 2700)
    store_listening(db, "n2", NOON, NOON + 1200)
    assert [bin_.final for bin_ in revised(site, db)] == [True, False, False]
    revised(site, db, NOON + 3000 + LONGEST_WAIT_S)
    assert all(bin_.final for bin_ in bins_between(db, NOON, NOON + 2700))
    store_vehicle(db, NOON + 1000)
    [late] = revised(site, db, NOON + 3001 + LONGEST_WAIT_S)
    assert (late.final, late.count, late.revision) == (True, 1, 3)


def test_the_open_bin_is_published_once_a_minute(site, db):
    updater, counts = BinUpdater(site, db), []
    for second in range(0, 130, 2):
        store_vehicle(db, NOON + second)
        counts += [revision.bin.count for revision in updater.advance(NOON + second)]
    assert counts == [1, 31, 61]


def test_a_step_of_the_clock_makes_no_flood_of_bins(site, db):
    revised(site, db, 1000)
    assert not revised(site, db, NOON)


def test_a_new_width_leaves_old_bins_and_overlaps_none(site, db, tmp_path):
    store_listening(db, "n1", NOON, NOON + 1800)
    revised(site, db)
    hourly, _ = write_site(tmp_path, "port = 1", nodes=2, more="[hub]\nbin_minutes = 60")
    store_listening(db, "n1", NOON + 1800, NOON + 7200)
    store_vehicle(db, NOON + 1000)
    revised(hourly, db)
    bins = bins_between(db, NOON, LATER)
    assert [(b.end - b.start).seconds for b in bins] == [900, 900, 1800, 3600]
    assert [b.count for b in bins] == [0, 1, 0, 0]
    assert all(one.end == next_.start for one, next_ in pairwise(bins))


def test_any_order_of_changes_and_restarts_ends_in_the_bins_of_one_count(site, db, tmp_path):
    chance, latest = random.Random(1), {}
    for step in range(400):
        vehicle = {
            "id": str(chance.randrange(150)),
            "time_s": NOON + chance.randrange(8) * 900 + chance.uniform(-20, 20),
            "label": chance.choice(["car", "bus"]),
            "speed_kmh": round(chance.uniform(20, 90), 1),
            "withdrawn": chance.random() < 0.2,
        }
        latest[vehicle["id"]] = vehicle
        store_vehicle(db, **vehicle)
        if step % 3 == 0:
            revised(site, db, LATER + 9)
    with closing(open_store(site.model_copy(update={"id": "fresh"}))) as fresh:
        for vehicle in latest.values():
            store_vehicle(fresh, **vehicle)
        rows_only = read_traffic(fresh, site, NOON - 900, LATER)
        expected = revised(site, fresh, LATER + 9)
    assert revised(site, db, LATER + 9) == [] and count(db, "packed_hours") == 3
    stored = bins_between(db, 0, LATER)
    assert [bin_.model_copy(update={"revision": 1}) for bin_ in stored] == expected
    packed = read_traffic(db, site, NOON - 900, LATER)
    assert (packed.vehicles["time_s"] == rows_only.vehicles["time_s"]).all()


def test_a_hub_publishes_a_bin_again_when_late_votes_change_it(tmp_path, monkeypatch):
    monkeypatch.setattr("central_hub.workers.counts._EVERY_S", 0.1)
    monkeypatch.setattr("central_hub.workers.counts.ENDED_EVERY_S", 0.1)
    start_s = time.time() // 900 * 900 - 1800
    with Mosquitto() as broker:
        site, _ = write_site(tmp_path, broker.toml, nodes=4)
        votes = [
            vote.model_copy(update={"time": vote.time + timedelta(seconds=start_s + 100)})
            for vote in make_votes(site, make_traffic(300, 300, 1))
        ]
        early = [vote for vote in votes if vote.time.timestamp() < start_s + 250]
        with (
            broker.collect(site.id, Bin) as bins,
            broker.collect(site.id, TrafficFlowObserved) as entities,
        ):
            for delivered in early, votes:
                total = len(fuse(site, delivered))
                with hub_thread(site) as db:
                    for node in "n1", "n2":
                        store_listening(db, node, start_s, start_s + 900)
                    add_votes(db, delivered)
                    wait_until(lambda n=total: any(entity.intensity == n for entity in entities))
                    wait_until(lambda n=total: any(bin_.count == n for bin_ in bins))
    assert total > len(fuse(site, early)) > 0
    assert max(bin_.revision for bin_ in bins) > 1
