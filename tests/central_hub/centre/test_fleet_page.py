import json
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from central_hub.centre.overview import overview
from central_hub.centre.store.address import open_centre
from central_hub.centre.store.records import keep, row_of
from central_hub.centre.store.sites import add_sites, keep_status
from central_hub.centre.usual import WEEK_S, summarise_day
from central_hub.centre.web.server import CentreServer
from passby.offline.options import OptionError
from roadside.messages.hub_status import Fault, HubStatus, NodeHealth
from roadside.messages.message import utc
from roadside.site.hub import WebSettings
from testkit.brokers import wait_until
from testkit.hubs import collecting
from testkit.pages import a_vehicle, chromium, fetch, visiting
from testkit.stand_in_hubs import a_bin, an_alert
from tests.commands import run

TOKEN = "0123456789abcdef"
WELL = NodeHealth(online=True, listening=True)
DEAF = NodeHealth(online=True, faults=(Fault(reason="deaf", detail="<b>hears</b> nothing"),))


def a_status(time_s, n2=WELL, **fields):
    nodes = {"n1": WELL, "n2": n2}
    return HubStatus(online=True, time=utc(time_s), clock_synchronised=True, nodes=nodes, **fields)


@contextmanager
def serving(store, **web):
    server, stop = CentreServer(store, WebSettings(port=0, **web)), threading.Event()
    thread = threading.Thread(target=server.run, args=(stop,))
    thread.start()
    try:
        yield server.url
    finally:
        stop.set()
        thread.join()


def test_a_fault_keeps_its_start_until_it_ends_and_silence_is_offline(store):
    with open_centre(store, create=True) as db:
        add_sites(db, ["s"])

        def problems(now_s, status=None):
            if status:
                keep_status(db, "s", status, now_s)
            [site] = overview(db, now_s)
            return [(each.node, each.reason, each.since_s) for each in site.problems]

        assert problems(1000, a_status(1000)) == []
        assert problems(1100, a_status(1100, DEAF)) == [("n2", "deaf", 1100)]
        for now_s in 1200, 1250:
            assert problems(now_s, HubStatus(online=False)) == [(None, "offline", 1200)]
        unsure = a_status(5, DEAF).model_copy(update={"clock_synchronised": False})
        assert problems(1300, unsure) == [("n2", "deaf", 1100)]
        assert problems(5000, unsure) == [(None, "offline", 1300)]  # retained, and sent again
        assert problems(5100, a_status(5100)) == []


def test_a_queue_is_shown_from_its_alert_until_that_ends(store):
    with open_centre(store, create=True) as db:
        add_sites(db, ["s"])
        keep_status(db, "s", a_status(1000), 1000)
        for revision, until, since_s in (1, None, 900), (2, utc(990), None):
            alert = an_alert("q", 900, kind="queue", revision=revision, until=until)
            keep(db, [row_of("s", alert)])
            assert overview(db, 1000)[0].queue_since_s == since_s


def test_the_usual_flow_is_of_the_same_local_time_and_of_the_time_observed(store):
    def at(day, hour):  # the clocks go forward on 28 March
        return datetime(2027, 3, day, hour, tzinfo=ZoneInfo("Europe/Berlin")).timestamp()

    earlier = [(23, 7, 100), (23, 8, 300), (23, 9, 999), (16, 7, 200), (29, 7, 999)]
    bins = [a_bin(at(day, hour), count) for day, hour, count in earlier]
    bins += [a_bin(at(16, 8), None, coverage=0), a_bin(at(30, 9), None, coverage=0)]
    bins += [a_bin(at(30, 7), 90), a_bin(at(30, 8), 110, coverage=0.5)]
    with open_centre(store, create=True) as db:
        add_sites(db, ["s"])
        keep_status(db, "s", a_status(0, time_zone="Europe/Berlin"), 0)
        keep(db, [row_of("s", each) for each in bins])
        assert summarise_day(db, "s", at(30, 10))[:3] == (at(31, 0), 200, 150 + 150)
        assert summarise_day(db, "s", at(29, 10))[1:3] == (999, None)


def test_a_public_address_needs_a_token(tmp_path):
    with pytest.raises(OptionError, match="--token-file"):
        run("centre", tmp_path / "c.db", "--address", "0.0.0.0")


def publish_fleet(broker):
    now_s = time.time()
    # In this zone it is about noon, so that today holds the last half hour.
    zone = f"Etc/GMT{time.gmtime(now_s).tm_hour - 12:+d}"
    start_s = now_s // 900 * 900 - 900
    jam = {"observed": [(0, 900)], "jams": [(0, 900)]}
    fleet = {
        "ahead": [
            a_status(now_s, latitude=60.2, longitude=24.9, time_zone=zone),
            a_vehicle("1", start_s + 1, label="<i>bus"),
            a_bin(start_s - WEEK_S, 100),
            a_bin(start_s, 150, classes={"<i>bus": 150}),
            an_alert("1", now_s - 60),
        ],
        "busy": [a_status(now_s), *(a_bin(start_s + s, intervals=jam) for s in (0, 900))],
        "deaf": [a_status(now_s - 600, DEAF, latitude=60.3, longitude=24.9)],
        "silent": [a_status(now_s - 7300)],
    }
    for site_id, messages in fleet.items():
        with broker.link(site_id) as link:
            for message in messages:
                link.publish(message)


def test_the_page_and_the_metrics_show_the_fleet_behind_the_guard(postgres, broker, tmp_path):
    store, token_file = postgres.new_database(), tmp_path / "token"
    token_file.write_text(TOKEN)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    with serving(store, token_file=token_file) as url, chromium() as browser:
        for path in "api/fleet", "metrics", "sites/ahead/api/counts", "static/centre/map.js":
            assert fetch(url + path)[0] == 401
        assert fetch(url + "api/fleet", bearer | {"Origin": "http://other.example"})[0] == 403
        assert fetch(url + "sites/none/", bearer)[0] == 404
        with visiting(browser, url) as page:
            with collecting(store, broker.broker):
                wait_until(lambda: json.loads(fetch(url + "api/fleet", bearer)[2])["collectors"])
                publish_fleet(broker)
                wanted = 'site_queue{site="busy"} 1', 'site_usual_vehicles{site="ahead"} 100'
                wanted += ('site_online{site="silent"} 0',)
                wait_until(lambda: all(s in fetch(url + "metrics", bearer)[2] for s in wanted))
                metrics = fetch(url + "metrics", bearer)[2]
                page.get_by_label("token").fill(TOKEN)
                page.get_by_role("button").click()
                check_fleet_page(page)
            page.locator("#map a", has_text="ahead").locator("circle").last.click()
            expect(page.locator("#notices")).to_contain_text("No collector")
            expect(page.locator("#now")).to_contain_text("150 vehicles today, +50%")
            expect(page.locator("#alerts")).to_contain_text("car went backward, n1 to n2")
            expect(page.locator(".legend")).to_have_text("<i>busnot observedusual")
            with page.expect_download() as download:
                page.get_by_text("Vehicles CSV").click()
            assert ",<i>bus,50" in download.value.path().read_text()
        days = f"first={utc(time.time()):%F}&last={utc(time.time()):%F}"
        status, _, why = fetch(f"{url}sites/busy/download/vehicles.csv?{days}", bearer)
        assert status == 400 and "only bins" in why
    subprocess.run(["promtool", "check", "metrics"], input=metrics.encode(), check=True)
    samples = [s for family in text_string_to_metric_families(metrics) for s in family.samples]
    [fault] = [sample.labels for sample in samples if sample.name == "passby_node_fault"]
    assert fault == {"site": "deaf", "node": "n2", "reason": "deaf"}


def check_fleet_page(page):
    expect(page.locator("#verdict")).to_have_text("2 of 4 need attention")
    silent, deaf = page.locator("#attention li").all_inner_texts()
    assert "silent" in silent and "offline since" in silent and "(2 h)" in silent
    assert "n2: deaf since" in deaf and "(10 min)" in deaf and "<b>hears</b>" in deaf
    expect(page.locator("#flows tr", has_text="ahead")).to_contain_text("150100+50%")
    expect(page.locator("#queues a")).to_have_text(["busy"])
    expect(page.locator("#notices")).to_contain_text("Wrong way at ahead")
    expect(page.locator("#map")).to_contain_text("2 with no coordinates")
    south, north = (page.locator(f"#map a.{level}").bounding_box() for level in ("good", "warn"))
    assert north["y"] < south["y"]
    page.get_by_label("Find sites").fill("AHE")
    expect(page.locator("#flows tbody tr")).to_have_count(1)
