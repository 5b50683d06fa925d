"""What the live page must not hide: alerts, its own failures, and the passing of time."""

import csv
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from playwright.sync_api import expect

from central_hub.store.alerts import put_alert
from central_hub.store.classing import record_check
from central_hub.store.listening import add_listening
from roadside.messages.alert import Alert
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from testkit.pages import ANY_PORT, a_vehicle, visiting
from testkit.tls_proxy import tls_proxy

HIDE_TAB = "Object.defineProperty(document, 'hidden', { get: () => true })"


def an_alert(id, kind, age_s):
    fields = {"label": "car", "speed_kmh": 50, "between": ("n1", "n2"), "detail": f"did {id}"}
    return Alert(id=id, kind=kind, time=utc(time.time() - age_s), **fields)


def test_common_alerts_hide_no_wrong_way_driver_and_all_can_be_had(browser, served):
    for number in range(30):
        put_alert(served.db, an_alert(f"b{number}", "hard_braking", 600 + number))
    for number in range(2):
        put_alert(served.db, an_alert(f"w{number}", "wrong_way", 86_000 + number))
    with visiting(browser, served.url) as page:
        expect(page.locator("#alerts")).to_contain_text("Wrong way 2 · Hard braking 30")
        expect(page.locator("#alerts .bad")).to_contain_text(["car did w0, n1 to n2", "did w1"])
        page.get_by_role("button", name="Show all 32").dblclick()
        expect(page.locator("dialog li")).to_have_count(32)
        page.keyboard.press("Escape")
        with page.expect_download() as download:
            page.get_by_role("button", name="Alerts CSV").click()
        rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
        assert (len(rows), rows[0]["kind"], rows[0]["detail"]) == (32, "wrong_way", "did w1")

        page.fill("[name=first]", "2020-01-01")
        with page.expect_popup() as refused:
            page.get_by_role("button", name="Counts CSV").click()
        expect(refused.value.locator(".card p")).to_contain_text("Ask for at most 400 days")


def test_a_failing_panel_says_so_and_a_banner_expires_with_the_hub_away(browser, served):
    put_alert(served.db, an_alert("w", "wrong_way", 0))
    with visiting(browser, served.url) as page:
        banner, note = page.locator(".notice.traffic"), page.locator("#alerts .stale-note")
        expect(banner).to_have_css("filter", "none")
        page.route("**/latest-alerts", lambda route: route.fulfill(status=502, body="<html>"))
        expect(note).to_contain_text("Not updated since")
        page.unroute("**/latest-alerts")
        expect(note).to_be_hidden()

        page.context.set_offline(True)
        expect(banner).to_have_css("filter", "grayscale(1)")
        page.evaluate("const now = Date.now; Date.now = () => now() + 121e3")
        expect(banner).to_be_hidden()
        page.evaluate(HIDE_TAB)
        page.context.set_offline(False)
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page).to_have_title(f"{served.site.id}: 8 of 8 nodes need attention · passby")


def test_dates_follow_a_change_of_day(browser, served):
    now = datetime.now(UTC)
    served.store(a_vehicle("a", now.timestamp()))
    put_alert(served.db, an_alert("s", "stop", 0))
    tomorrow = now + timedelta(days=1)

    def on_the_next_day(route):
        status = served.json("api/status")
        status["time"] = status["hub"]["time"] = tomorrow.isoformat()
        route.fulfill(json=status)

    with visiting(browser, served.url) as page:
        expect(page.locator("#vehicles tbody tr")).to_have_count(1)
        page.route("**/api/status", on_the_next_day)
        expect(page.locator("[name=last]")).to_have_value(str(tomorrow.date()))
        expect(page.locator("[name=first]")).to_have_value(str((now - timedelta(days=5)).date()))
        for panel in "#vehicles", "#alerts":
            expect(page.locator(panel)).to_contain_text(f"{now.day} {now:%b}")
        page.unroute_all(behavior="wait")


def test_a_tls_proxy_serves_the_view_that_was_asked_for_and_takes_taps(browser, serve, tmp_path):
    (tmp_path / "token").write_text(token := "a token of some length")
    with (
        serve(more=f'{ANY_PORT}token_file = "token"') as served,
        tls_proxy(tmp_path / "tls", urlsplit(served.url).port) as url,
        visiting(browser, f"{url}#day", ignore_https_errors=True) as page,
    ):
        for typed in "wrong", token:
            expect(page.locator("#wrong")).to_be_visible(visible=typed == token)
            page.fill("#token", typed)
            page.keyboard.press("Enter")
        expect(page.locator("#counts h2")).to_have_text("Vehicles per 15 minutes")
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        page.context.clear_cookies()
        page.wait_for_url("**/login*#day")
        page.goto(f"{url}tally")
        page.fill("#token", token)
        page.keyboard.press("Enter")
        page.get_by_label("bus, forward").click()
        expect(page.locator("#tallies")).to_contain_text("0 of 1 taps matched")


def test_it_shows_when_a_node_was_last_heard_and_whether_the_site_is_verified(browser, serve):
    with serve(nodes=2) as served:
        served.listened(1_700_000_000, 1_700_000_900)
        record_check(served.db, False)
        with visiting(browser, served.url) as page:
            expect(page.locator("#faults")).to_contain_text("last heard 14 Nov 22:28")
            expect(page.locator("#verified")).to_have_text("Failed its verification")
            served.report("n1")
            served.report("n1", online=False)
            today = datetime.now(UTC)
            expect(page.locator("#faults")).to_contain_text(f"heard {today.day} {today:%b}")


def test_a_queue_and_an_estimate_with_its_range_are_shown(browser, serve):
    now_s = int(time.time())
    with serve(nodes=1) as served, visiting(browser, served.url) as page:
        served.listened(now_s - 3600, now_s)
        queue = {"id": "q", "span": "q", "time": utc(now_s - 1800), "duration_s": 600}
        add_listening(served.db, [Listening(node="n1", queue=True, **queue)])
        served.store(*(a_vehicle(str(n), now_s - 3000 + 4 * n) for n in range(100)))
        served.report("n1", queue=True)
        expect(page.locator("#notices")).to_contain_text("Queue.")
        expect(page.locator("#alerts")).to_contain_text("a queue of 10 minutes")
        expect(page.locator("#figures")).to_contain_text("10 min of queue, not counted")
        expect(page.locator(".legend")).to_contain_text("queue")
        words = "estimate {count} ({low} to {high})".format(
            **served.json("api/last-hour")["estimate"]
        )
        expect(page.locator("#figures")).to_contain_text(words)
        expect(page.locator(".legend")).to_contain_text("estimate, 90% range")


def test_long_names_are_whole_and_each_class_has_its_own_colour(browser, served):
    labels = "car", "light", "truck", "heavy"
    served.store(*(a_vehicle(label, label=label) for label in labels))
    places = {"positions_m": {"north-gantry": 0, "south-lamp-post": 30}}
    detail = served.json("api/vehicles/car") | places
    with visiting(browser, served.url, 360, 740) as page:
        tags = page.locator("#vehicles .tag")
        expect(tags).to_have_count(len(labels))
        colours = tags.evaluate_all("(all) => all.map((tag) => tag.style.cssText)")
        assert len(set(colours)) == len(labels)
        page.route("**/api/vehicles/*", lambda route: route.fulfill(json=detail))
        tags.first.click()
        for name in places["positions_m"]:
            expect(page.locator("dialog svg").get_by_text(name)).to_be_in_viewport(ratio=1)
