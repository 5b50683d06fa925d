import time
from contextlib import closing
from threading import Event, Thread

import pytest

from central_hub.counts.fiware import observations
from central_hub.counts.queues import traffic_state
from central_hub.store.database import open_store
from central_hub.store.dates import redate
from central_hub.store.forecast import site_counts
from central_hub.store.listening import add_listening
from central_hub.store.traffic import read_traffic
from central_hub.workers.counts import BinUpdater
from central_hub.workers.queues import QueueAlerts
from edge_node.capture.playback import Playback
from edge_node.daemon import run_node
from passby.simulator import SimulatedNode, Simulation, Traffic
from roadside.messages.alert import Alert
from roadside.messages.hub_status import HubStatus
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.system.clock import boot_s
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import hub_thread, write_site
from tests.inputs.store_rows import epoch, store_listening, store_vehicle

NOON = epoch("2026-06-01T12:00Z")


@pytest.fixture
def site(tmp_path):
    return write_site(tmp_path, "port = 1")[0]


@pytest.fixture
def db(site):
    with closing(open_store(site)) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield db


def hear_queue(db, nodes, start_s, end_s, queue=True, **fields):
    span = f"queue {start_s}"
    fields |= {"id": span, "span": span, "time": utc(start_s), "duration_s": end_s - start_s}
    add_listening(db, [Listening(node=node, queue=queue, **fields) for node in nodes])


def listen(db, nodes, start_s, end_s):
    for node in nodes:
        for from_s in range(int(start_s), int(end_s), 900):
            store_listening(db, node, from_s, from_s + 900)


def test_a_queue_is_not_observed_in_bins_fiware_or_the_forecast(site, db):
    listen(db, ["n1", "n2", "n3"], NOON, NOON + 2700)
    for after_s in 100, 200, 1000, 1900, 2600:
        store_vehicle(db, NOON + after_s, speed_kmh=55)
    updater = BinUpdater(site, db)
    assert [each.bin.count for each in updater.advance(NOON + 2800)][:3] == [2, 1, 2]

    hear_queue(db, ["n1", "n2"], NOON + 900, NOON + 1800)
    hear_queue(db, ["n1", "n2"], NOON + 1800, NOON + 2250)
    (whole, former), (half, _) = updater.advance(NOON + 2900)
    assert (whole.count, whole.coverage, whole.queue_share) == (None, 0, 1)
    assert (half.count, half.coverage, half.queue_share) == (1, 0.5, 0.5)
    for bin_ in whole, half:
        assert bin_.crowded and bin_.congested
        assert (bin_.mean_speed_kmh, bin_.p85_speed_kmh) == (None, None)
        for entity in observations(site, bin_, former):
            assert entity.congested
            assert (entity.intensity, entity.average_vehicle_speed) == (None, None)
    assert site_counts(site, db, NOON + 2800, 10).observed_steps.tolist() == [0]


def test_masked_time_is_not_observed_but_is_no_queue_and_raises_no_alert(site, db):
    listen(db, ["n1"], NOON, NOON + 900)
    hear_queue(db, ["n1"], NOON + 450, NOON + 900, queue=False, masked=True)
    for after_s in 100, 500:
        store_vehicle(db, NOON + after_s)
    bin_ = BinUpdater(site, db).advance(NOON + 905)[0].bin
    assert (bin_.count, bin_.coverage, bin_.queue_share, bin_.congested) == (1, 0.5, 0, None)
    alerts = QueueAlerts(site, db)
    assert not alerts.advance(alerts.periods_due(NOON + 905), NOON + 905)


def test_a_flow_that_suddenly_stops_is_dated_back_in_bins_as_in_a_report(site, db):
    updater, latest = BinUpdater(site, db), {}
    passing_s = [*range(0, 840, 8), 1100, 1500, *range(2000, 2700, 8)]
    for now_s in range(60, 2800, 60):
        for node in site.nodes:
            store_listening(db, node.id, NOON + now_s - 60, NOON + now_s)
        for after_s in passing_s:
            if now_s - 60 <= after_s < now_s:
                store_vehicle(db, NOON + after_s)
        latest |= {bin_.start: bin_ for bin_, _ in updater.advance(NOON + now_s)}
        if now_s == 1140:
            assert (latest[utc(NOON)].final, latest[utc(NOON)].coverage) == (True, 1)
    bins = list(latest.values())[:3]
    assert [bin_.count for bin_ in bins] == [99, None, 88]
    assert [round(bin_.coverage, 2) for bin_ in bins] == [0.87, 0, 0.78]
    assert [bin_.mean_speed_kmh for bin_ in bins] == [50, None, None]
    assert len(read_traffic(db, site, NOON, NOON + 2700).vehicles) == 187


def test_one_node_of_many_makes_no_queue_unless_it_listens_alone(site, db):
    listen(db, ["n1"], NOON, NOON + 1800)
    listen(db, ["n2", "n3"], NOON, NOON + 900)
    hear_queue(db, ["n1"], NOON + 600, NOON + 1200)
    assert (read_traffic(db, site, NOON, NOON + 1800).queues - NOON).tolist() == [[900, 1200]]
    assert traffic_state(site, {"n1", "n2"}, {"n1"}) == "flowing"
    assert traffic_state(site, {"n1"}, {"n1"}) == "queue"
    assert traffic_state(site, set(), {"n1"}) is None


def test_a_queue_has_one_alert_through_growth_restart_and_end(site, db):
    def alerts(updater, now_s):
        return updater.advance(updater.periods_due(now_s), now_s)

    updater = QueueAlerts(site, db)
    listen(db, ["n1", "n2"], NOON, NOON + 900)
    hear_queue(db, ["n1", "n2"], NOON + 100, NOON + 200)
    [began] = alerts(updater, NOON + 210)
    assert (began.kind, began.time, began.until) == ("queue", utc(NOON + 100), None)
    hear_queue(db, ["n1", "n2"], NOON + 100, NOON + 700)
    assert not alerts(updater, NOON + 710)
    updater = QueueAlerts(site, db)
    assert not alerts(updater, NOON + 720)
    [ended] = alerts(updater, NOON + 900)
    assert (ended.id, ended.revision, ended.until) == (began.id, 2, utc(NOON + 700))
    assert not alerts(QueueAlerts(site, db), NOON + 9000)


def test_a_queue_and_its_alert_move_when_the_date_is_corrected(site, db):
    updater = QueueAlerts(site, db)
    hear_queue(db, ["n1"], 500_100, 500_400, boot="b", monotonic_s=100, clock_set=False)
    [wrong] = updater.advance(updater.periods_due(NOON), NOON)
    redate(db, "n1", "b", NOON, 0, lambda *_: True)
    old, new = updater.advance(updater.periods_due(NOON + 900), NOON + 900)
    assert (old.id, old.withdrawn) == (wrong.id, True)
    assert (new.time, new.until) == (utc(NOON + 100), utc(NOON + 400))


def test_a_live_node_in_a_queue_gives_the_hub_its_state_and_an_alert(
    tmp_path, hurried, monkeypatch
):
    monkeypatch.setattr("edge_node.daemon.STATUS_EVERY_S", 0.2)
    scene = Simulation(150, 5, Traffic(900, queue_s=(0, 900)), (SimulatedNode("n1", 0.0),))
    blocks = [block for block in scene.blocks("n1", 0.5) if block.channel == "microphone"]
    with Mosquitto() as broker:
        site, _ = write_site(tmp_path, broker.toml, nodes=1)
        with (
            broker.collect(site.id, Alert) as alerts,
            broker.collect(site.id, HubStatus) as statuses,
            hub_thread(site) as db,
        ):
            sources = [Playback(["microphone"], iter(blocks), boot_s() - 135)]
            stop = Event()
            node = Thread(target=run_node, args=(site, "n1", stop, sources))
            node.start()
            try:
                wait_until(lambda: alerts and any(one.traffic == "queue" for one in statuses), 30)
            finally:
                stop.set()
                node.join()
            [[start_s, end_s]] = read_traffic(db, site, 0, time.time()).queues
    assert (alerts[0].kind, alerts[0].until) == ("queue", None)
    assert end_s - start_s > 90
