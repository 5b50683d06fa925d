from contextlib import closing

import numpy as np
import pytest

from central_hub.counts.resolution import gap_of_layout
from central_hub.store.bins import bins_between
from central_hub.store.database import open_store, transaction
from central_hub.store.traffic import read_traffic
from central_hub.store.votes import add_votes
from central_hub.workers.counting import VehicleUpdater
from central_hub.workers.counts import BinUpdater
from passby.offline import site_replay
from testkit.hubs import write_site
from testkit.made_votes import make_traffic, make_votes
from tests.inputs.store_rows import epoch, store_listening, store_vehicle

NOON = epoch("2026-06-01T12:00Z")


@pytest.fixture
def hub(tmp_path):
    """Two nodes listen for half an hour, and n1 for a quarter more. Then the votes."""
    site, path = write_site(tmp_path, "port = 1", nodes=2)
    with closing(open_store(site)) as db:
        for node, quarters in ("n1", 3), ("n2", 2):
            for at in range(quarters):
                store_listening(db, node, NOON + 900 * at, NOON + 900 * (at + 1))
        yield site, path, db, make_votes(site, make_traffic(1790, 200, 1), start_s=NOON)


def until(votes, node, end_s):
    return [vote for vote in votes if vote.node != node or vote.offset_s < end_s]


def bins_after(site, db, votes):
    add_votes(db, votes)
    updater = VehicleUpdater(site, db)
    while updater.is_behind(NOON + 3000):
        updater.advance(NOON + 3000)
    BinUpdater(site, db).advance(NOON + 3000)
    bins = bins_between(db, NOON, NOON + 2700)
    return [(bin_.coverage, bin_.estimated_by.gap_s) for bin_ in bins]


def test_a_deaf_node_is_not_working_until_its_late_votes_show_that_it_heard(hub):
    site, _, db, votes = hub
    two, one = gap_of_layout(2), gap_of_layout(1)
    first, second, alone = bins_after(site, db, until(votes, "n1", 880))
    assert (first, second, alone[0]) == ((1, two), (1, one), 0)
    assert bins_after(site, db, votes) == [(1, two), (1, two), (1, one)]


def test_a_replay_finds_a_node_deaf_when_the_hub_does(hub, monkeypatch):
    site, path, db, votes = hub
    bins_after(site, db, votes := until(votes, "n1", 880))
    listening = {"n1": [(NOON, NOON + 2700)], "n2": [(NOON, NOON + 1800)]}
    monkeypatch.setattr(site_replay, "_heard", lambda *_: (votes, listening, {"n1": [], "n2": []}))
    monkeypatch.setattr(site_replay, "recorded_nodes", lambda site: site.nodes)
    replayed = site_replay.site_vehicles(path, None, None)
    stored = read_traffic(db, site, NOON, NOON + 2700)
    assert np.array_equal(replayed.observed, stored.observed)
    assert replayed.resolutions[1:] == stored.resolutions[1:] != []


@pytest.mark.parametrize(("hours", "observed_s"), [(23, 900), (25, 0)])
def test_a_whole_day_with_no_vehicle_is_not_observed(tmp_path, hours, observed_s):
    site, _ = write_site(tmp_path, "port = 1", nodes=1)
    with closing(open_store(site)) as db, transaction(db):
        store_listening(db, "n1", NOON - 900, NOON + 3600 * hours + 900)
        for time_s in NOON - 1, NOON + 3600 * hours + 1:
            store_vehicle(db, time_s)
        for start_s in NOON, NOON + 36_000, NOON + 3600 * hours - 900:
            traffic = read_traffic(db, site, start_s, start_s + 900)
            assert np.diff(traffic.observed).sum() == observed_s
        assert len(read_traffic(db, site, NOON - 900, NOON + 200_000).vehicles) == 2
