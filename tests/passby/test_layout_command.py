import json
import time
from contextlib import closing

import pytest

from central_hub.store.database import hub_lock, open_store
from central_hub.store.layout_changes import adopt_layout
from central_hub.store.vehicles import vehicles_between
from central_hub.store.votes import add_votes
from central_hub.workers.counting import VehicleUpdater
from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.site import load_site
from testkit.hubs import count, write_site
from testkit.made_votes import MadeVehicle, make_votes, site_at
from tests.commands import run

START_S = int(time.time()) - 86_400


@pytest.fixture
def site_file(tmp_path):
    """Nodes 20 m apart, which were counted as 15 m apart. The file has just been corrected."""
    site, path = write_site(tmp_path, "port = 1", nodes=3)
    traffic = [MadeVehicle(10 + 30 * at, speed_kmh=60) for at in range(12)]
    with closing(open_store(site)) as db:
        adopt_layout(db, site, START_S, True)
        add_votes(db, make_votes(site_at([0, 20, 40]), traffic, start_s=START_S))
        VehicleUpdater(site, db).advance(time.time())
    path.write_text(path.read_text().replace("m = 15", "m = 20").replace("m = 30", "m = 40"))
    return path


def stored(site_file):
    with closing(open_store(load_site(site_file))) as db:
        return vehicles_between(db, 0, 1e10), count(db, "site_outbox"), count(db, "layouts")


def test_a_correction_is_shown_and_is_made_only_when_confirmed(site_file):
    before = stored(site_file)
    shown = run("layout", site_file, "--correct").stdout
    assert "n3    30.0       40.0" in shown and "Nothing has changed" in shown
    assert stored(site_file) == before
    made = json.loads(run("layout", site_file, "--correct", "--yes", "--json").stdout)
    speeds_kmh = [made[when]["mean_speed_kmh"] for when in ("before", "after")]
    assert speeds_kmh == pytest.approx([45, 60], abs=2)
    assert all(str(speed_kmh) in shown for speed_kmh in speeds_kmh)
    vehicles, waiting, _ = stored(site_file)
    assert [(v.id, v.revision) for v in vehicles] == [(v.id, 2) for v in before[0]]
    assert waiting == made["changed"] == 12
    assert run("layout", site_file).stdout.count("n1 0, n2 20, n3 40") == 2
    with pytest.raises(UserError, match="same positions"):
        run("layout", site_file, "--correct")


def test_a_correction_leaves_what_came_before_its_start(site_file):
    run("layout", site_file, "--correct", "--yes", "--from", utc(START_S + 175).isoformat())
    assert [vehicle.revision for vehicle in stored(site_file)[0]] == [1] * 6 + [2] * 6


def test_a_correction_reaches_an_older_fusion_but_not_time_without_votes(site_file):
    with closing(open_store(load_site(site_file))) as db:
        db.execute("UPDATE layouts SET fusion = 1")
        adopt_layout(db, site_at([0, 15, 30]), START_S + 1000, True)
        db.execute("INSERT INTO spans (start_s, stale, sealed) VALUES (?, 0, 1)", (START_S - 900,))
    assert "votes have been deleted" in run("layout", site_file, "--correct", "--yes").stdout
    assert stored(site_file)[0][-1].speed_kmh == pytest.approx(60, abs=6)


def test_a_correction_waits_for_the_hub_to_stop(site_file):
    with hub_lock(load_site(site_file)), pytest.raises(UserError, match="already running"):
        run("layout", site_file, "--correct", "--yes")
