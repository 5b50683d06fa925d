import time
from contextlib import closing

from playwright.sync_api import expect

from central_hub.store.database import open_store
from central_hub.store.tallies import read_tallies, set_standing
from testkit.brokers import free_port, wait_until
from testkit.hubs import hub_thread, write_site
from testkit.pages import page_url, visiting

TAPS = "**/api/teaching/taps"
OUT_OF_REACH = """(buttons) => buttons.filter((button) => {
    const { left, top, right, bottom, height } = button.getBoundingClientRect();
    const hit = document.elementFromPoint((left + right) / 2, bottom - 2);
    return top < 0 || height < 36 || !button.contains(hit);
}).map((button) => button.textContent)"""


def phone(browser, url, width=390, height=750):
    return visiting(browser, f"{url}tally", width, height, has_touch=True)


def tap(page, *labels):
    for label in labels:
        page.get_by_label(f"{label}, forward", exact=True).tap()


def stored(db):
    return [([tap.label for tap in each.taps], each.standing) for each in read_tallies(db)]


def test_unsent_taps_are_never_called_saved_and_finish_sums_them_up(browser, served):
    with phone(browser, served.url) as page:
        expect(page.locator("#next")).to_contain_text("Tally about 200")
        hanging = []
        page.route(TAPS, lambda route: hanging.append(route))
        tap(page, "car", "car", "bus")
        assert page.inner_text("#saved") == "Saving 3…"
        page.reload()
        expect(page.locator("#count")).to_have_text("3 tallied")
        assert page.inner_text("#saved") == "Saving 3…"
        page.click("#finish")
        expect(page.locator("#summary")).to_contain_text("Keep this page open")
        page.unroute(TAPS)
        expect(page.locator("#saved")).to_have_text("All saved")
        expect(page.locator("#count")).to_have_text("3 tallied, finished")
        expect(page.locator("#summary")).to_contain_text("car 2, bus 1.0 of them match")
        expect(page.locator("#summary")).to_be_in_viewport()


def test_no_tap_goes_into_a_tally_that_is_set_aside_or_is_yesterdays(browser, served):
    with phone(browser, served.url) as page:
        tap(page, "car")
        [first] = wait_until(lambda: read_tallies(served.db))
        page.context.set_offline(True)  # so the phone cannot know
        set_standing(served.db, first.id, "set aside")
        tap(page, "bus", "car")
        page.click("#undo")
        page.context.set_offline(False)
        expect(page.locator("#hint")).to_contain_text("The tally before was set aside")
        expected = [(["car"], "set aside"), (["bus"], "used")]
        wait_until(lambda: stored(served.db) == expected)
        expect(page.locator("#count")).to_have_text("1 tallied")

        page.route("**/api/clock", lambda route: route.fulfill(json={"epoch_s": time.time() + 9e4}))
        page.reload()
        expect(page.locator("#count")).to_have_text("New tally")
        expect(page.locator("#undo")).to_be_disabled()


def test_a_tally_goes_on_through_a_restart_of_the_hub(browser, tmp_path, mosquitto):
    site, _ = write_site(tmp_path, mosquitto.toml, more=f"[hub.web]\nport = {free_port()}")
    with browser.new_page(viewport={"width": 667, "height": 320}, has_touch=True) as page:
        with hub_thread(site) as db:
            page.goto(f"{page_url(site)}tally")
            tap(page, "car")
            wait_until(lambda: read_tallies(db))
            assert page.locator("#pad button").evaluate_all(OUT_OF_REACH) == []
        tap(page, "bus", "car")
        expect(page.locator("#saved")).to_have_text("2 kept on this phone")
        page.click("#train")
        page.locator("#tallies").scroll_into_view_if_needed()
        expect(page.get_by_text("Not done. The hub cannot be reached.")).to_be_in_viewport()
        with hub_thread(site):
            expect(page.locator("#saved")).to_have_text("All saved")
            expect(page.locator("#notices")).to_be_empty()
    with closing(open_store(site)) as db:
        assert stored(db) == [(["car", "bus", "car"], "used")]
