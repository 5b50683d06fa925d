import csv
import json
from contextlib import closing

import pytest

import passby
from central_hub.centre.store.address import open_centre
from central_hub.centre.store.records import keep, row_of
from central_hub.centre.store.sites import add_sites
from central_hub.store.database import open_store
from central_hub.store.listening import add_listening
from central_hub.store.votes import add_votes
from roadside.errors import UserError
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.site import load_site
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import collecting, count, hub_thread, is_copied, write_site
from testkit.made_votes import make_traffic, make_votes
from testkit.pages import a_vehicle
from testkit.stand_in_hubs import a_bin
from tests.commands import run
from tests.formats.stored import printed, write_database

START_S = 1_700_002_800


def test_the_centres_report_is_the_hubs_own(postgres, broker, tmp_path, monkeypatch):
    monkeypatch.setattr("central_hub.workers.counts.ENDED_EVERY_S", 0.2)
    settings = '[report]\nspeed_limit = 30\nunits = "mph"\n[hub]\nbin_minutes = 5\n'
    stores = postgres.new_database(), tmp_path / "centre.db"
    with Mosquitto() as local:
        _, site_file = write_site(
            tmp_path, local.toml, 3, more=f"[uplink]\n{broker.toml}{settings}"
        )
        site_file.write_text(f'time_zone = "Asia/Kathmandu"\n{site_file.read_text()}')
        site = load_site(site_file)
        heard = (12.5, 700.25), (1010.0, 790.0)  # with a gap that ends inside a bin
        with closing(open_store(site)) as db:
            add_votes(db, make_votes(site, make_traffic(600, 400, seed=1), start_s=START_S + 30))
            add_listening(
                db,
                [
                    Listening(
                        id=str(at), span=str(at), node=n.id, time=utc(START_S + at), duration_s=s
                    )
                    for at, s in heard
                    for n in site.nodes
                ],
            )
        with (
            collecting(stores[0], broker.broker) as first,
            collecting(stores[1], broker.broker) as second,
            hub_thread(site) as db,
        ):
            total = "SELECT total(count) FROM bins"
            wait_until(lambda: 50 < count(db, "vehicles") == db.execute(total).fetchone()[0])
            wait_until(lambda: not count(db, "spans WHERE stale") + count(db, "stale_minutes"))
            wait_until(lambda: is_copied(db, first, site.id) and is_copied(db, second, site.id))
            wait_until(lambda: all(count(c, "sites WHERE time_zone > ''") for c in (first, second)))
    for period in (), ("--from", "2023-11-15T04:47", "--to", "2023-11-15T05:08"):
        [own] = printed("report", site_file, *period)
        assert own["gaps"] and own["over_limit_share"] and own["bin_minutes"] == 5
        for store in stores:
            assert printed("report", store, "--site", site.id, *period) == [own]
    assert passby.report(stores[0], site=site.id).count == passby.report(site_file).count


def test_the_copy_of_release_0_1_0_is_reported_with_its_coverage(tmp_path):
    [report] = printed("report", write_database(tmp_path / "centre.db", "centre"))
    bins = [(each["count"], each["coverage"]) for each in report["bins"]]
    assert bins == [(21, 1), (26, 1), (6, 0.2)] and "--time-zone" in str(report["notes"])


def test_a_hubs_store_is_not_taken_for_a_centres(tmp_path):
    with pytest.raises(UserError, match="name its site file"):
        run("report", write_database(tmp_path / "hub.db", "store"))


@pytest.fixture
def centre(tmp_path):
    """Of `slow`, the centre has lost the first bin's vehicles, and of `counts` it has none."""
    forward = {"forward": {"count": 7, "classes": {"bus": 7}}}
    messages = {
        "fast": [a_vehicle("1", START_S + 1, speed_kmh=100), a_bin(START_S, 1, final=True)],
        "slow": [a_bin(START_S - 900, 5), a_bin(START_S, 2), a_bin(START_S + 900, 3, final=True)]
        + [a_vehicle(str(n), START_S + n, speed_kmh=20, label="bus") for n in range(2)],
        "counts": [a_bin(START_S, 7, directions=forward, final=True)],
        "empty": [],
    }
    with open_centre(tmp_path / "centre.db", create=True) as db:
        add_sites(db, messages)
        keep(db, [row_of(name, each) for name, own in messages.items() for each in own])
    return tmp_path / "centre.db"


def test_sites_stand_side_by_side_each_with_its_own_speed(centre, tmp_path):
    files = "--csv", tmp_path / "bins.csv", "--html", tmp_path / "sites.html"
    result = run("report", centre, *files, "--title", "<b>")
    fast, slow = (line for line in result.stdout.splitlines() if "km/h" in line)
    assert fast.split()[0] == "fast" and " 100.0 " in fast and " 20.0 " in slow
    assert "empty: has nothing" in result.stderr
    assert "<b>" not in (page := files[3].read_text()) and "<td>20.0</td>" in page
    rows = csv.DictReader(files[1].read_text().splitlines())
    cells = [(row["site"], row["class_bus"], row["class_car"]) for row in rows]
    assert cells == [("counts", "7", "0"), ("fast", "0", "1"), ("slow", "2", "0")]
    both = run("report", centre, "--site", "slow", "--site", "fast", "--json").stdout.splitlines()
    assert [json.loads(line)["mean_speed_kmh"] for line in both] == [20, 100]
    with pytest.raises(UserError, match=r"no site .fats.\. Name one such as fast"):
        run("report", centre, "--site", "fats")


def test_missing_vehicles_are_a_gap_or_come_from_bins_and_are_never_a_zero(centre):
    period = "--from", utc(START_S - 900).isoformat(), "--to"
    [whole] = printed("report", centre, "--site", "slow", *period, utc(START_S + 1800).isoformat())
    assert [each["count"] for each in whole["bins"]] == [None, 2, None]
    [early] = printed("report", centre, "--site", "slow", *period, utc(START_S).isoformat())
    [counts] = printed("report", centre, "--site", "counts")
    assert (early["count"], counts["directions"]["forward"]["classes"]) == (5, {"bus": 7})
    assert counts["mean_speed_kmh"] is None and "only bins" in str(counts["notes"])
