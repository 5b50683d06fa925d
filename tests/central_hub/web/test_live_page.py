import time

from playwright.sync_api import expect

from central_hub.store.forecast import save_forecast
from central_hub.store.votes import add_votes
from roadside.messages.forecast import Forecast, ForecastStep
from roadside.messages.message import utc
from testkit.brokers import Mosquitto, free_port
from testkit.hubs import hub_thread, write_site
from testkit.made_votes import MadeVehicle, make_votes
from testkit.pages import ANY_PORT, a_vehicle, page_url, visiting

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_faulty_node_shows_with_its_reason_and_recovers(browser, serve):
    with serve(nodes=3) as served, visiting(browser, served.url) as page:
        served.report("n1")
        served.report("n2", "flat", MARKUP)
        served.report("n3", "clipping", model="site.onnx")
        expect(page.locator("#verdict")).to_have_text("2 of 3 nodes need attention")
        expect(page.locator(".node")).to_have_class(["node good", "node bad", "node warn"])
        expect(page.locator("#faults .bad")).to_contain_text(["n2: Sensor silent"])
        expect(page.locator("#faults")).to_contain_text(MARKUP)
        page.click("[data-node=n3]")
        expect(page.locator("dialog")).to_contain_text("site.onnx")
        served.report("n2")
        served.report("n3")
        expect(page.locator("#verdict")).to_have_text("All 3 nodes healthy")
        expect(page.locator("#faults")).to_be_hidden()


def test_a_vehicle_comes_opens_to_its_votes_and_goes_when_withdrawn(browser, serve):
    with serve(more=ANY_PORT) as served, visiting(browser, served.url) as page:
        rows = page.locator("#vehicles tbody tr")
        expect(page.get_by_text("No vehicle has been counted yet")).to_be_visible()
        votes = make_votes(served.site, [MadeVehicle(10, 72)], start_s=time.time() - 100)
        add_votes(served.db, votes)
        rows.click()
        expect(page.locator("dialog tbody tr")).to_have_count(8)
        expect(page.locator("dialog circle.own")).to_have_count(8)
        expect(page.locator("dialog")).to_contain_text("forward")
        page.keyboard.press("Escape")

        odd = a_vehicle("a/b?c", label=MARKUP, speed_kmh=None, direction=None)
        served.store(odd)
        page.locator("#vehicles").get_by_text(MARKUP).click()
        expect(page.locator("dialog")).to_contain_text("no longer kept")
        assert page.locator("main img, dialog img").count() == 0
        served.store(odd.model_copy(update={"revision": 2, "withdrawn": True}))
        expect(rows).to_have_count(1)


def test_the_chart_tells_a_gap_from_a_zero_and_leads_to_the_report(browser, served):
    now_s = int(time.time()) // 900 * 900
    served.listened(now_s - 6 * 3600, now_s - 4 * 3600)
    served.listened(now_s - 2 * 3600, now_s)
    served.store(*(a_vehicle(str(n), now_s - 3600 + n) for n in range(40)))
    ahead = [
        ForecastStep(time=utc(now_s + 900 * n), forecast=30, low=20, high=45) for n in range(4)
    ]
    save_forecast(served.db, Forecast(bin_minutes=15, steps=ahead))
    with visiting(browser, served.url + "#day") as page:
        expect(page.locator("#counts h2")).to_have_text("Vehicles per 15 minutes")
        plot = page.locator(".u-over")

        def step(number):
            """Point at one of the 24 bins past and 4 to come; say if its top is painted."""
            along = (number + 0.5) / 28
            plot.hover(position={"x": along * plot.bounding_box()["width"], "y": 20})
            return plot.evaluate(
                """(over, along) => document.querySelector("canvas").getContext("2d")
                .getImageData(over.offsetLeft + along * over.clientWidth, over.offsetTop + 3, 1, 6)
                .data.every((value, at) => at % 4 < 3 || value > 0)""",
                along,
            )

        for number, is_hatched, words in [
            (3, False, ": 0 counted"),
            (11, True, ": not observed"),
            (20, False, ": 40 counted (car 40)"),
            (26, False, ": 30 forecast; 90% range 20 to 45"),
        ]:
            assert step(number) == is_hatched
            expect(page.locator(".readout")).to_contain_text(words)
        for span, unit in ("week", "hour"), ("year", "day"), ("hour", "minute"):
            page.click(f"a[href='#{span}']")
            expect(page.locator("#counts h2")).to_have_text(f"Vehicles per {unit}")
        with page.expect_popup() as report:
            page.get_by_role("button", name="Report").click()
        expect(report.value.locator("body")).to_contain_text("car")
        assert report.value.evaluate("document.styleSheets.length") == 1


def test_the_page_says_when_broker_or_hub_is_away_and_comes_back(browser, tmp_path):
    with Mosquitto() as broker, browser.new_page() as page:
        site, _ = write_site(tmp_path, broker.toml, 1, more=f"[hub.web]\nport = {free_port()}")
        verdict = page.locator("#verdict")
        with hub_thread(site):
            page.goto(page_url(site))
            expect(verdict).to_have_text("The node needs attention")
            broker.kill()
            expect(verdict).to_have_text("Broker unreachable")
        expect(page.locator("#notices")).to_contain_text("The hub cannot be reached")
        expect(page.locator(".node")).to_have_class("node idle")
        broker.start()
        with hub_thread(site):
            expect(verdict).to_have_text("The node needs attention")
            expect(page.get_by_text("The hub cannot be reached")).to_be_hidden()


def test_64_nodes_fit_a_phone_and_a_wall_screen_after_signing_in(browser, serve, tmp_path):
    (tmp_path / "token").write_text(token := "a token + of some length")
    with (
        serve(nodes=64, more=f'{ANY_PORT}token_file = "token"') as served,
        visiting(browser, served.url) as page,
    ):
        for typed in "wrong", token:
            expect(page.locator("#wrong")).to_be_visible(visible=typed == token)
            page.fill("#token", typed)
            page.keyboard.press("Enter")
        expect(page.locator("#faults li")).to_contain_text(["Every node: Offline"])
        for width, height in (360, 740), (1920, 1080), (3840, 2160):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("new Promise((r) => requestAnimationFrame(() => setTimeout(r)))")
            size = page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
            assert size[0] == width and (size[1] == height or width < height)
            hidden = page.locator(".node b").evaluate_all(
                """(marks) => marks.filter((mark) => {
                    const { x, y, width, height } = mark.getBoundingClientRect();
                    return document.elementFromPoint(x + width / 2, y + height / 2) !== mark;
                }).length"""
            )
            assert hidden == 0
