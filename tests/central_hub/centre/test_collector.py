import logging
import time
from datetime import UTC, datetime

import pytest

from central_hub.centre.catch_up import CatchUp
from central_hub.centre.sharing import owners
from central_hub.centre.store.address import open_centre
from central_hub.centre.store.collectors import running_collectors
from central_hub.centre.store.records import keep, row_of
from roadside.errors import UserError
from roadside.messages.resend import BLOCK_S, DAY_S, Totals
from roadside.messages.vehicle import Vehicle
from testkit.brokers import wait_until
from testkit.harness import PASSBY
from testkit.hubs import Process, collecting, count, is_copied
from testkit.pages import a_vehicle
from testkit.stand_in_hubs import StandInHubs, a_bin, an_alert

START_S = 1_700_000_100


def all_copied(hubs, db):
    with hubs.lock:
        return all(is_copied(own, db, site_id) for site_id, own in hubs.stores.items())


def as_time(value):
    return datetime.fromisoformat(value) if isinstance(value, str) else value


def test_views_are_typed_and_hold_the_highest_revision_of_what_stands(store):
    first = a_vehicle("a", START_S + 0.25, label="it's")
    directions = {"forward": {"count": 10}}
    later = {"estimate": {"count": 12, "low": 11, "high": 14}, "heavy_share": 0.25}
    messages = [
        first.model_copy(update={"revision": 3, "speed_kmh": 61.5}),
        first,
        a_vehicle("b", START_S),
        a_bin(START_S, directions=directions, p85_speed_kmh=55.5, final=True, **later),
        a_bin(START_S + 900, None, coverage=0),
        an_alert("a", START_S),
    ]
    late = first.model_copy(update={"revision": 2}), a_vehicle("b", revision=2, withdrawn=True)
    with open_centre(store, create=True) as db:
        for batch in messages, late:
            keep(db, [row_of("s", message) for message in batch])
        [(time_, *rest)] = db.query(
            "SELECT time, site, id, label, speed_kmh, direction FROM vehicles"
        )
        assert as_time(time_) == datetime.fromtimestamp(START_S + 0.25, UTC)
        assert rest == ["s", "a", "it's", 61.5, "forward"]
        columns = "count, forward_count, backward_count, coverage, p85_speed_kmh, final"
        assert db.query(f"SELECT {columns} FROM bins ORDER BY time") == [
            (10, 10, 0, 1.0, 55.5, True),
            (None, None, None, 0.0, None, False),
        ]
        columns = "estimate, estimate_low, estimate_high, heavy_share"
        assert db.query(f"SELECT {columns} FROM bins WHERE final") == [(12, 11, 14, 0.25)]
        assert db.query("SELECT label, count FROM bin_classes") == [("car", 10)]
        assert db.query("SELECT id, kind, to_node FROM alerts") == [("a", "wrong_way", "n2")]
        for table, sums in ("hours", "revisions"), ("records", "revision"):
            assert db.value(f"SELECT sum({sums}) FROM {table} WHERE record = 'vehicles'") == 5


def test_history_corrections_and_alerts_are_caught_up_despite_an_unstorable_message(store, broker):
    with StandInHubs(broker.broker, ["a", "b"]) as hubs:
        for name in hubs.stores:
            old = [a_vehicle(str(n), START_S + n * 9 * DAY_S) for n in range(8)]
            hubs.store(name, *old, a_bin(START_S), an_alert("1", START_S), send=False)
        with collecting(store, broker.broker) as db, broker.link("a") as link:
            wait_until(lambda: all_copied(hubs, db))
            link.publish(a_vehicle("null", label="\0"))
            link.publish(a_vehicle("large", revision=2**40)).wait_for_publish(60)
            hubs.store("a", a_vehicle("live"))
            wait_until(lambda: all_copied(hubs, db))
            db.query("DELETE FROM records WHERE site = 'b'")  # as the manual says, after a restore
            moved = a_vehicle("2", START_S + 5, revision=2)
            hubs.store("a", moved, an_alert("1", START_S, revision=2, withdrawn=True), send=False)
            broker.kill()
            broker.start()
            wait_until(lambda: all_copied(hubs, db))
            assert (count(db, "vehicles"), count(db, "alerts")) == (17, 1)


def test_old_vehicles_are_deleted_and_not_fetched_again_while_bins_stay(store, broker, caplog):
    caplog.set_level(logging.INFO)
    today_s = time.time() // DAY_S * DAY_S
    # Two days of one block, of which only the later is kept.
    old_s = (today_s // BLOCK_S - 1) * BLOCK_S
    days = int(today_s - old_s) // DAY_S - 1
    old, kept = a_vehicle("old", old_s + 10), a_vehicle("kept", old_s + DAY_S + 10)
    with open_centre(store, create=True) as db:
        keep(db, [row_of("a", old)])
        db.query("INSERT INTO site_states (site) VALUES ('a')")
    with StandInHubs(broker.broker, ["a"]) as hubs, broker.collect("a", Vehicle) as resent:
        hubs.store("a", old, kept, a_bin(old_s, 1), send=False)
        with collecting(store, broker.broker, keep_vehicles_days=days) as db:
            wait_until(lambda: db.query("SELECT id FROM vehicles") == [("kept",)])
            wait_until(lambda: "'a': complete" in caplog.text and count(db, "bins") == 1)
    assert {vehicle.id for vehicle in resent} == {"kept"}


def test_collectors_share_sites_and_lose_nothing_to_a_kill_of_one_or_of_postgres(
    postgres, broker, monkeypatch
):
    monkeypatch.setattr("central_hub.centre.store.collectors.LEASE_S", 3.0)
    url, names = postgres.new_database(), [f"s{n}" for n in range(24)]
    with (
        Process(*PASSBY, "collect", url, "--port", broker.port) as other,
        collecting(url, broker.broker) as db,
        StandInHubs(broker.broker, names) as hubs,
    ):

        def send_round(vehicle_id):
            for name in names:
                hubs.store(name, a_vehicle(vehicle_id))

        send_round("shared")
        wait_until(lambda: len(set(owners(running_collectors(db)).values())) == 2)
        wait_until(lambda: all_copied(hubs, db))
        other.kill()
        send_round("one collector is dead")
        wait_until(lambda: all_copied(hubs, db))
        postgres.kill()
        send_round("the database is dead")
        postgres.start()
        with open_centre(url) as again:
            wait_until(lambda: all_copied(hubs, again))
            assert count(again, "vehicles") == 3 * len(names)


def test_totals_from_before_a_loss_do_not_put_off_the_check_for_it(tmp_path, monkeypatch):
    monkeypatch.setattr("central_hub.centre.catch_up._CONFIRM_S", 0)
    asked, complete = [], Totals(step_s=BLOCK_S, whole=True, sums={})
    catch_up = CatchUp(lambda site_id, request: asked.append(request.want))
    catch_up.check_soon("s")
    with open_centre(tmp_path / "centre.db", create=True) as db:
        for expected in 1, 2, 2:  # the check, its confirmation, and then a long wait
            catch_up.compare(db, "s", complete, 0)
            catch_up.ask_those_due(lambda _: True)
            assert asked == ["totals"] * expected


def test_a_site_goes_only_to_a_collector_that_hears_it():
    shared = " ".join(map(str, range(100)))
    owned = owners({"a": f"{shared} only-a", "b": f"{shared} only-b"})
    assert (owned["only-a"], owned["only-b"]) == ("a", "b")
    assert 30 < list(owned.values()).count("a") < 70
    with_third = owners({"a": f"{shared} only-a", "b": f"{shared} only-b", "c": shared})
    assert all(owner in ("c", owned[site]) for site, owner in with_third.items())


def test_a_database_that_cannot_be_used_is_named_without_its_password(postgres):
    url = postgres.new_database()
    with pytest.raises(UserError, match="no tables of passby"):
        open_centre(url)
    with open_centre(url, create=True) as db:
        db.query("UPDATE passby_format SET version = 99")
    for address, cause in [
        (url, "Upgrade passby"),
        (postgres.url("missing"), '"missing" does not exist'),
        (url.replace("@", "%zz@"), "valid URL"),
        (url.replace("@", "@secret@"), "valid URL"),
        (url.replace("@", "/secret@"), "valid URL"),
        (url.replace("postgresql", "mysql"), "begin with postgresql://"),
    ]:
        with pytest.raises(UserError, match=cause) as caught:
            open_centre(address.replace("//passby", "//passby:secret"))
        assert "secret" not in str(caught.value)
