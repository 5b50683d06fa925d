import time
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from central_hub.fusion import fuse
from central_hub.fusion.corrections import Entry
from central_hub.store.alerts import alerts_between
from central_hub.store.database import open_store, transaction
from central_hub.store.vehicles import put_entry, vehicle_by_id
from central_hub.store.votes import add_votes
from central_hub.trajectories.alerts import AlertDetector, faulty_nodes
from central_hub.workers.alerts import AlertUpdater
from roadside.messages.alert import Alert
from roadside.messages.hub_status import Fault, HubStatus, NodeHealth
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import a_vote, hub_thread, write_site
from testkit.made_votes import MadeVehicle, make_traffic, make_votes, site_at
from testkit.pages import ANY_PORT, chromium, page_url, visiting
from testkit.vote_faults import with_clock_offset, with_random_voters

SITE = site_at(one_way=True)
NODES = tuple(node.id for node in SITE.nodes)
STOPPING = 50, 50, 30, 4, 30, 50, 50
BRAKING = 60, 60, 60, 30, 15, 15, 15


def driven(speeds_kmh, direction="forward", **fields):
    """A vehicle with these speeds from node to node."""
    passed_s = np.append(0, np.cumsum(15 * 3.6 / np.broadcast_to(speeds_kmh, 7)))
    usual = {"id": "a", "time": utc(1000), "label": "car", "confidence": 1, "speed_kmh": 50}
    nodes = NODES if direction == "forward" else NODES[::-1]
    return Vehicle(direction=direction, nodes=nodes, passed_s=passed_s, **usual | fields)


def normal(count=300, profile=1):
    random = np.random.default_rng(0)
    speeds = random.uniform(40, 70, (count, 1)) * random.normal(1, 0.08, (count, 7)) * profile
    return [driven(row, id=str(number)) for number, row in enumerate(speeds)]


def kind(vehicle, learnt=(), site=SITE, faulty=()):
    detector = AlertDetector(site)
    detector.learn(learnt)
    alert = detector.alert_for(vehicle, faulty)
    return alert and alert.kind


def test_wrong_way_stops_and_hard_braking_need_no_training():
    assert kind(driven(50, "backward")) == "wrong_way"
    assert kind(driven(BRAKING)) == "hard_braking"
    stop = AlertDetector(SITE).alert_for(driven(STOPPING))
    assert (stop.kind, stop.between) == ("stop", ("n4", "n5"))


@pytest.mark.parametrize(("speeds", "expected"), [(STOPPING, "stop"), (BRAKING, "hard_braking")])
def test_a_manoeuvre_is_followed_through_fusion(speeds, expected):
    times_s = dict(zip(NODES, driven(speeds).passed_s, strict=True))
    votes = [a_vote(node, id=node, time=utc(1000 + at_s)) for node, at_s in times_s.items()]
    assert [kind(vehicle) for vehicle in fuse(SITE, votes)] == [expected]


def test_oncoming_traffic_gentle_braking_and_jams_raise_nothing():
    assert kind(driven(50, "backward"), site=site_at()) is None
    assert kind(driven(np.linspace(60, 30, 7))) is None
    assert kind(driven(STOPPING, crowded=True)) is None


def test_what_is_unusual_is_learnt_and_one_such_vehicle_does_not_make_the_next_normal():
    assert kind(driven(150)) is None
    assert kind(driven(150), [*normal(), driven(149)]) == "unusual"
    assert kind(driven(55), normal()) is None


def test_braking_is_no_alert_where_all_brake():
    assert kind(driven(BRAKING), normal(profile=np.divide(BRAKING, 60))) is None


@pytest.mark.parametrize("speeds", [(3, *[50] * 6), (*[50] * 6, 3), (50, 50, 27, 2000, 50, 50, 50)])
def test_what_one_node_alone_shows_is_no_alert(speeds):
    assert kind(driven(speeds), normal()) is None


def test_nodes_known_to_be_faulty_are_ignored():
    late = NodeHealth(online=True, faults=(Fault(reason="clock", detail=""),))
    nodes = dict.fromkeys(NODES, NodeHealth(online=True)) | {"n7": late, "n8": late}
    vehicle = driven((50, 50, 50, 50, 50, 4, 50))
    assert kind(vehicle) == "stop"
    assert kind(vehicle, faulty=faulty_nodes(HubStatus(online=True, nodes=nodes))) is None
    assert not faulty_nodes(HubStatus(online=True, nodes=dict.fromkeys(NODES, late)))


def test_a_wrong_clock_and_a_node_with_clutter_raise_nothing_through_fusion():
    votes = make_votes(SITE, make_traffic(900, 600, seed=1))
    votes = with_random_voters(with_clock_offset(votes, "n8", 6), {"n3"}, seed=1)
    vehicles = fuse(SITE, votes)
    assert len(vehicles) > 100
    assert not any(map(AlertDetector(SITE).alert_for, vehicles))


def test_an_alert_follows_its_vehicle_through_corrections_and_restarts(tmp_path):
    site = site_at(one_way=True, state_dir=tmp_path)
    with closing(open_store(site)) as db:

        def said(vehicle):
            with transaction(db):
                put_entry(db, Entry(vehicle, (), 1000))
                return [
                    (a.kind, a.revision, a.withdrawn) for a in AlertUpdater(site, db).advance(())
                ]

        assert said(driven(STOPPING)) == [("stop", 1, False)]
        assert said(driven(STOPPING, confidence=0.5)) == []
        assert said(driven(BRAKING)) == [("hard_braking", 2, False)]
        assert said(driven(50)) == [("hard_braking", 3, True)]
        assert said(driven(55)) == []


@pytest.mark.parametrize(("fainter_db", "standing"), [(12, 1), (0, 9)])
def test_a_fainter_oncoming_stream_is_no_wrong_way_driver(tmp_path, fainter_db, standing):
    site, raised = site_at(one_way=True, state_dir=tmp_path), []
    backward = [(True, fainter_db)] * 8 + [(True, 0)]
    with closing(open_store(site)) as db, transaction(db):
        alerting = AlertUpdater(site, db)
        for at, (is_backward, less_db) in enumerate([(False, 0)] * 30 + backward):
            sound = {"id": str(at), "width_s": 1.2, "level_db": -30 - less_db - at % 4}
            add_votes(db, [a_vote(node, **sound) for node in NODES])
            fields = {"id": str(at), "time": utc(1000 + 9 * at), "votes": (str(at),) * 8}
            vehicle = driven(50, "backward" if is_backward else "forward", **fields)
            put_entry(db, Entry(vehicle, (), 1000))
            raised += [alert.id for alert in alerting.advance(()) if not alert.withdrawn]
        assert len(alerts_between(db, 0, 2000)) == standing
    assert (raised[0], raised[-1], "37" in raised) == ("30", "38", not fainter_db)


def test_the_hub_learns_from_its_own_store(tmp_path):
    site = site_at(state_dir=tmp_path)
    with closing(open_store(site)) as db, transaction(db):
        for vehicle in [*normal(), driven(150)]:
            put_entry(db, Entry(vehicle, (), 1000))
        alerting, alerts = AlertUpdater(site, db), []
        alerting.learn_if_due(2000, ())
        while alerting.is_behind:
            alerts += alerting.advance(())
    assert [(alert.id, alert.kind) for alert in alerts] == [("a", "unusual")]


def test_a_wrong_way_vehicle_reaches_the_centre_and_the_page_and_is_withdrawn(tmp_path, hurried):
    with Mosquitto() as local, Mosquitto() as far, chromium() as browser:
        more = f"{ANY_PORT}[uplink]\n{far.toml}\nbins_only = true\n"
        site = write_site(tmp_path, local.toml, more=more)[0].model_copy(update={"one_way": True})
        with (
            local.collect(site.id, Alert) as here,
            far.collect(site.id, Alert) as there,
            hub_thread(site) as db,
            visiting(browser, page_url(site)) as page,
        ):
            traffic = [MadeVehicle(0), MadeVehicle(12, direction="backward")]
            add_votes(db, make_votes(site, traffic, start_s=time.time() - 25))
            expect(page.locator("#notices")).to_contain_text("drove against the traffic")
            wait_until(lambda: here and there)
            assert here[0] == there[0]
            assert (here[0].kind, here[0].between) == ("wrong_way", ("n8", "n1"))
            page.click("#alerts li button")
            expect(page.locator("dialog")).to_contain_text("backward")
            with transaction(db):
                gone = vehicle_by_id(db, here[0].id).model_copy(update={"withdrawn": True})
                put_entry(db, Entry(gone, (), 0))
            wait_until(lambda: here[-1].withdrawn and there[-1].withdrawn)
            expect(page.locator("#alerts")).to_be_hidden()
