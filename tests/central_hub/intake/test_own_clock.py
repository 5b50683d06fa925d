import os
import time
from datetime import UTC

import pytest

from central_hub.counts.files.reading import read_traffic_file
from central_hub.counts.files.writing import vehicle_csv
from central_hub.counts.fiware import observations
from central_hub.intake import own_clock, receiver
from central_hub.intake.own_clock import OwnClock
from central_hub.reports.exports import as_object
from central_hub.reports.report import Report
from central_hub.store.bins import bins_between
from central_hub.store.traffic import read_traffic
from roadside.messages.hub_status import HubStatus
from roadside.messages.message import utc
from roadside.messages.node_status import ClockStatus, NodeStatus
from roadside.system import clock
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import a_vote, count, delivering, hub_thread, write_site

pytestmark = pytest.mark.usefixtures("hurried")


@pytest.fixture
def board(monkeypatch):
    """A small board with no real-time clock, whose time service has found no source yet."""
    state = {"synchronised": False}
    for module in clock, receiver:
        monkeypatch.setattr(module, "is_synchronised", lambda: state["synchronised"])
    monkeypatch.setattr(own_clock, "keeps_time_while_off", lambda: False)
    return state


@pytest.fixture
def site(tmp_path):
    with Mosquitto() as broker:
        site, _ = write_site(tmp_path, broker.toml, nodes=1)
        with broker.collect(site.id, HubStatus) as statuses:
            yield site, statuses


def status_of_boot(epoch_s):
    """Of a node that follows the hub's time service."""
    uptime_s = 7200
    return NodeStatus(
        node="n1",
        online=True,
        time=utc(epoch_s + uptime_s),
        boot="a",
        monotonic_s=uptime_s,
        clock=ClockStatus(synchronised=True),
    )


def hear_a_vehicle(sender, epoch_s, at_s):
    sender.send(a_vote(id=str(at_s), time=utc(epoch_s + at_s), boot="a", monotonic_s=at_s))
    sender.listened(epoch_s + at_s - 20, epoch_s + at_s + 20, "a", at_s - 20)


def test_a_clock_that_was_set_stays_set_when_the_hub_restarts_but_not_the_board(board, tmp_path):
    stamp = tmp_path / "clock"
    first = OwnClock(stamp)
    first.follow()
    assert (first.is_set, first.was_lost, stamp.exists()) == (False, False, True)
    board["synchronised"] = True
    OwnClock(stamp).follow()
    board["synchronised"] = False
    assert OwnClock(stamp).is_set
    stamp.write_text("another boot")
    os.utime(stamp, (0, 0))
    after_a_cut = OwnClock(stamp)
    after_a_cut.follow()
    assert (after_a_cut.is_set, after_a_cut.was_lost) == (False, True)
    assert stamp.stat().st_mtime > 0


def test_every_output_marks_the_dates_of_an_unset_clock_until_it_is_set(board, site, tmp_path):
    site, statuses = site
    epoch_s = round(time.time()) - 7200
    with hub_thread(site) as db, delivering(site, "n1") as (link, sender):

        def counted_bins():
            return [each for each in bins_between(db, 0, time.time()) if each.count]

        hear_a_vehicle(sender, epoch_s, 100)
        wait_until(lambda: count(db, "listening"))
        link.publish(status_of_boot(epoch_s))
        wait_until(lambda: [each.clock_set for each in counted_bins()] == [False])
        wait_until(lambda: statuses and "clock" in [each.reason for each in statuses[-1].faults])
        assert not observations(site, *counted_bins(), None)
        traffic = read_traffic(db, site, epoch_s, epoch_s + 900)
        (listed := tmp_path / "vehicles.csv").write_bytes(b"".join(vehicle_csv([traffic], UTC)))
        for source in traffic, read_traffic_file(listed, UTC):
            report = as_object(Report("road", source, UTC))
            assert (report["count"], report["clock_set"]) == (1, False)
            assert "clock was not set" in " ".join(report["notes"])

        board["synchronised"] = True
        wait_until(lambda: not statuses[-1].faults)
        link.publish(status_of_boot(time.time() - 7200))
        wait_until(lambda: not len(read_traffic(db, site, epoch_s, time.time()).unset_clock))


def test_a_hub_that_has_lost_the_time_does_not_move_what_it_dated_before(board, site, monkeypatch):
    site, _ = site
    true_s = round(time.time()) - 7200 + 3600  # the hub will start again an hour early
    with monkeypatch.context() as before:
        before.setattr(own_clock, "keeps_time_while_off", lambda: True)
        with hub_thread(site) as db, delivering(site, "n1") as (_, sender):
            hear_a_vehicle(sender, true_s, 100)
            wait_until(lambda: count(db, "listening"))
    (site.state_dir / "clock").write_text("the boot before the power cut")
    with hub_thread(site) as db, delivering(site, "n1") as (link, sender):
        hear_a_vehicle(sender, true_s - 3600, 7000)
        wait_until(lambda: count(db, "listening") == 2)
        link.publish(status_of_boot(true_s - 3600))
        unset = [[true_s + 3380, true_s + 3420]]
        wait_until(lambda: read_traffic(db, site, 0, true_s + 9000).unset_clock.tolist() == unset)
        times_s = db.execute("SELECT time_s FROM votes ORDER BY 1").fetchall()
    assert times_s == [(true_s + 100,), (true_s + 3400,)]
