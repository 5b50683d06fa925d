import signal
from contextlib import closing

import pytest

from central_hub.centre.store.address import open_centre
from central_hub.store.database import open_store
from central_hub.store.votes import add_votes
from roadside.messages.bin import Bin
from roadside.messages.hub_status import HubStatus
from roadside.messages.message import utc
from roadside.messages.resend import Request, Totals
from roadside.messages.vehicle import Vehicle
from testkit.brokers import Mosquitto, wait_until
from testkit.harness import PASSBY
from testkit.hubs import Process, collecting, count, hub_process, hub_thread, is_copied, write_site
from testkit.made_votes import MadeVehicle, make_votes

pytestmark = pytest.mark.usefixtures("hurried")

START_S = 1_700_000_000
TRAFFIC = [MadeVehicle(hour * 3600 + second) for hour in range(0, 73, 6) for second in (10, 30)]


@pytest.fixture
def brokers():
    with Mosquitto() as local, Mosquitto() as far:
        yield local, far


def site_with_traffic(folder, local, far, uplink=""):
    site, site_file = write_site(folder, local.toml, 3, more=f"[uplink]\n{far.toml}{uplink}")
    with closing(open_store(site)) as store:
        add_votes(store, make_votes(site, TRAFFIC, start_s=START_S))
    return site, site_file


def is_counted(store):
    return store.execute("SELECT total(count) FROM bins").fetchone()[0] == len(TRAFFIC)


def test_three_days_of_outage_and_a_killed_hub_leave_the_centre_with_everything(brokers, tmp_path):
    local, far = brokers
    far.kill()
    site, site_file = site_with_traffic(tmp_path, local, far)
    centre = Process(*PASSBY, "collect", tmp_path / "centre.db", "--port", far.port)
    with (
        closing(open_store(site)) as store,
        open_centre(tmp_path / "centre.db", create=True) as copy,
    ):
        with hub_process(site_file):
            wait_until(lambda: is_counted(store))
        far.start()
        with centre, hub_process(site_file):
            wait_until(lambda: is_copied(store, copy, site.id))
        assert count(copy, "vehicles") == len(TRAFFIC)


def test_the_centre_asks_again_for_just_the_hours_that_it_lacks(brokers, tmp_path):
    local, far = brokers
    site, _ = site_with_traffic(tmp_path, local, far)
    with hub_thread(site) as store:
        wait_until(lambda: is_counted(store) and not count(store, "uplink_outbox"))
        with collecting(tmp_path / "centre.db", far.broker) as copy:
            wait_until(lambda: is_copied(store, copy, site.id))
        with open_centre(tmp_path / "centre.db", create=True) as copy:
            copy.query("DELETE FROM records WHERE time_s - ? BETWEEN 0 AND 20", START_S + 6 * 3600)
        with (
            far.collect(site.id, Vehicle) as resent,
            collecting(tmp_path / "centre.db", far.broker) as copy,
        ):
            wait_until(lambda: is_copied(store, copy, site.id) and len(resent) >= 2)
            assert len({vehicle.id for vehicle in resent}) == 2


def test_bins_only_sends_no_vehicle_even_when_asked(brokers, tmp_path):
    local, far = brokers
    site, _ = site_with_traffic(tmp_path, local, far, "bins_only = true")
    with (
        far.collect(site.id, Vehicle) as vehicles,
        far.collect(site.id, HubStatus) as statuses,
        hub_thread(site) as store,
    ):
        wait_until(lambda: is_counted(store) and not count(store, "uplink_outbox"))
        with (
            far.collect(site.id, Bin) as bins,
            far.link(site.id) as link,
            link.inbox(Totals) as inbox,
        ):
            link.publish(Request(start=utc(START_S - 900), end=utc(START_S + 7 * 3600)))
            link.publish(Request(want="totals"))
            assert list(inbox.get(timeout=60).sums) == ["bins"]
            wait_until(lambda: sum(bin_.count or 0 for bin_ in bins) == 4)
        assert statuses[-1].online and not vehicles


def test_what_the_access_list_denies_is_a_fault_and_waits_while_the_rest_goes_on(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("roadside.mqtt.outbox._REFUSED_RETRY_S", (0.2, 0.2))
    acl = tmp_path / "acl"
    acl.write_text("topic readwrite passby/#\ntopic deny passby/made/vehicles\n")
    with Mosquitto() as local, Mosquitto(f"allow_anonymous true\nacl_file {acl}") as far:
        site, _ = site_with_traffic(tmp_path, local, far)
        with (
            local.collect(site.id, HubStatus) as statuses,
            far.collect(site.id, Vehicle) as vehicles,
            hub_thread(site) as store,
        ):

            def faults():
                return [f.detail for s in statuses[-1:] for f in s.faults if f.reason == "uplink"]

            others = "uplink_outbox WHERE topic NOT LIKE '%/vehicles'"
            wait_until(lambda: is_counted(store) and not count(store, others))
            assert "publish on passby/made/vehicles" in wait_until(faults)[0]
            assert count(store, "uplink_outbox") >= len(TRAFFIC) and not vehicles
            acl.write_text("topic readwrite passby/#\n")
            far.process.send_signal(signal.SIGHUP)
            wait_until(lambda: len({vehicle.id for vehicle in vehicles}) == len(TRAFFIC))
            wait_until(lambda: not faults() and not count(store, "uplink_outbox"))
