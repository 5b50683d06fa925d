import itertools
import json
import threading
import time
from pathlib import Path

from playwright.sync_api import expect

from central_hub.store.congestion import add_report, congestion_now, seen_between
from central_hub.store.database import open_store
from edge_node.capture.playback import Playback
from edge_node.daemon import run_node
from edge_node.recordings.reading import recorded_blocks
from roadside.messages.bin import Bin
from roadside.messages.congestion import CameraReport, Congestion, Spell
from roadside.messages.fiware import TrafficFlowObserved
from roadside.messages.message import utc
from roadside.messages.vote import Vote
from roadside.site import load_site
from roadside.system.clock import boot_s
from testkit import hubs
from testkit.brokers import Mosquitto, wait_until
from testkit.harness import PASSBY
from testkit.live_node import live_node, write_site
from testkit.pages import ANY_PORT, chromium, page_url, visiting
from tests.inputs.drawn_stills import encoded, reply, road, web_camera
from tests.inputs.street_recording import write_street

UNSEEN = 'camera = { file = "now.jpg", model = "m.onnx" }\n'


def report(*spells):
    """Each spell is its level, when it began, and its length."""
    made = [
        Spell(id=level, level=level, congested=level == "jam", began_ago_s=ago_s, duration_s=for_s)
        for level, ago_s, for_s in spells
    ]
    return CameraReport(node="n1", time=utc(0), spells=made)


def test_a_level_goes_from_the_camera_to_the_page(model_path, tmp_path, hurried):
    cars, seeds = [90], itertools.count(20)

    def answer(request):
        reply(request, encoded(road(cars[0], next(seeds))) if cars else b"")

    with Mosquitto() as broker, web_camera(answer) as host, (tmp_path / "log").open("w+") as log:
        url = f"http://admin:s3cret@{host}/?key=s3cret"
        camera = f'camera = {{ url = "{url}", model = "{model_path}", every_s = 0.1 }}\n'
        site = load_site(path := write_site(tmp_path, broker, camera + ANY_PORT))
        with (
            broker.collect("rig", Congestion) as changes,
            hubs.hub_thread(site) as db,
            hubs.Process(*PASSBY, "node", path, "n1", stderr=log),
            chromium() as browser,
            visiting(browser, page_url(site)) as page,
        ):
            expect(page.locator("#congestion")).to_contain_text("Very Congested – a jam")  # noqa: RUF001
            wait_until(lambda: page.locator("#road .good").count())
            expect(page.locator("#faults")).to_be_empty()
            cars[0] = 4
            wait_until(lambda: changes[-1].cameras["n1"].congested is False)
            assert seen_between(db, 0, time.time(), congested=True)
            cars.clear()
            wait_until(lambda: "not a whole JPEG" in str(changes[-1].cameras["n1"].problem))
        log.seek(0)
        logged = log.read()
    assert "not a whole JPEG" in logged and "s3cret" not in logged + repr(changes)


def test_a_jam_that_the_hub_missed_marks_its_bin_and_the_feed(tmp_path, hurried):
    with Mosquitto() as broker, broker.link("rig") as link:
        site = load_site(write_site(tmp_path, broker, UNSEEN + ANY_PORT))
        with (
            broker.collect("rig", Bin) as bins,
            broker.collect("rig", TrafficFlowObserved) as feed,
            broker.collect("rig", Congestion) as changes,
            hubs.hub_thread(site),
        ):
            wait_until(lambda: changes)
            link.publish(report(("jam", 3000, 600), ("free", 2400, 2400)))
            wait_until(lambda: {entity.congested for entity in feed} == {True, False})
    jammed = [bin_.end.timestamp() for bin_ in bins if bin_.congested]
    assert jammed and all(1400 < time.time() - end_s < 3100 for end_s in jammed)


def test_a_stored_grade_only_grows_longer_and_a_silent_camera_is_unknown(tmp_path):
    (path := tmp_path / "site.toml").write_text(f'id = "a"\n[[nodes]]\nid = "n1"\n{UNSEEN}')
    site = load_site(path)
    db = open_store(site)
    for for_s, arrived_s in (10, 1010), (30, 1032), (20, 1040):
        add_report(db, report(("jam", for_s, for_s)), arrived_s)
    assert seen_between(db, 1005, 2000, congested=True) == [(1005, 1030)]
    levels = [congestion_now(db, site, now_s).cameras["n1"].level for now_s in (1050, 1100)]
    assert levels == ["jam", "unknown"]


def test_votes_go_out_while_the_camera_stalls(model_path, tmp_path):
    asked, over, stop = threading.Event(), threading.Event(), threading.Event()

    def stall(request):
        asked.set()
        over.wait()

    def blocks():
        asked.wait()
        yield from recorded_blocks({"microphone": site.nodes[0].microphone}, 0.25)

    street = write_street(tmp_path / "street.wav")
    with Mosquitto() as broker, web_camera(stall) as host:
        camera = f'camera = {{ url = "http://{host}/", model = "{model_path}" }}'
        site = load_site(write_site(tmp_path, broker, f'microphone.file = "{street}"\n{camera}'))
        sources = [Playback(["microphone"], blocks(), boot_s() - 100)]
        node = threading.Thread(target=run_node, args=(site, "n1", stop, sources))
        with broker.collect("rig", Vote) as votes, broker.collect("rig", CameraReport) as reports:
            node.start()
            try:
                wait_until(lambda: votes)
                assert not reports
            finally:
                stop.set()
                over.set()
                node.join()


def test_a_node_with_no_camera_loads_no_imaging_library(tmp_path):
    street = write_street(tmp_path / "street.wav")
    with live_node(tmp_path, f'microphone.file = "{street}"') as node:
        wait_until(lambda: node.states() == ["ok"])
        libraries = Path(f"/proc/{node.process.pid}/maps").read_text()
    assert "numpy" in libraries
    assert not any(name in libraries for name in ("cv2", "PIL"))


def test_check_says_what_the_camera_sees(model_path, passby, tmp_path):
    (tmp_path / "now.jpg").write_bytes(encoded(road(4, 20)))
    with Mosquitto() as broker:
        path = write_site(tmp_path, broker, UNSEEN.replace("m.onnx", str(model_path)))
        result = passby("check", path, "n1", "--json", check=False)
    checks = {row["check"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert checks["camera"]["result"] == "ok" and "free" in checks["camera"]["detail"]
