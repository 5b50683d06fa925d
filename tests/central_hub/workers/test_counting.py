import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from central_hub.delivery.status import latest_findings
from central_hub.fusion import fuse
from central_hub.fusion.corrections import Entry
from central_hub.store.database import open_store, transaction
from central_hub.store.layouts import read_layouts
from central_hub.store.listening import add_listening
from central_hub.store.vehicles import put_entry, vehicles_between, vehicles_since
from central_hub.store.votes import add_votes, votes_between
from central_hub.store.windows import crowded_between
from central_hub.workers.counting import VehicleUpdater
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from testkit.made_votes import MadeVehicle, make_traffic, make_votes, site_at
from testkit.vote_faults import with_clock_offset

START_S = 1_800_000_000
BOTH_WAYS = ("forward", "backward")


class Hub:
    """A vehicle updater, and a subscriber that follows the documented rule."""

    def __init__(self, folder, **layout):
        self.site = site_at(state_dir=folder, **layout)
        self.db = open_store(self.site)
        self.db.execute("PRAGMA synchronous = OFF")
        self.messages = []
        self.latest = {}

    def deliver(self, votes, now_s):
        add_votes(self.db, votes)
        updater = VehicleUpdater(self.site, self.db)  # as after a restart
        while updater.is_behind(now_s):
            for vehicle in updater.advance(now_s):
                if vehicle.id in self.latest:
                    assert vehicle.revision > self.latest[vehicle.id].revision
                self.latest[vehicle.id] = vehicle
                self.messages.append((now_s, vehicle))

    @property
    def counted(self):
        return [vehicle for vehicle in self.latest.values() if not vehicle.withdrawn]

    @property
    def stored(self):
        return vehicles_between(self.db, -math.inf, math.inf)


def facts(vehicles):
    return sorted(v.model_dump_json(exclude={"id", "revision", "supersedes"}) for v in vehicles)


def shifted(vote, seconds):
    return vote.model_copy(update={"time": utc(vote.time.timestamp() + seconds)})


@settings(max_examples=12)
@given(seed=st.integers(0, 999), by_node=st.booleans(), nodes=st.sampled_from([1, 3, 8]))
def test_any_order_of_delivery_ends_as_a_replay(tmp_path_factory, seed, by_node, nodes):
    hub = Hub(tmp_path_factory.mktemp("hub"), positions_m=range(0, 15 * nodes, 15))
    votes = make_votes(hub.site, make_traffic(400, 450, seed, BOTH_WAYS), seed, START_S)
    votes = with_clock_offset(votes, "n3", 0.5)
    random.Random(seed).shuffle(votes)
    if by_node:
        votes.sort(key=lambda vote: vote.node)
    for part in range(7):
        batch = votes[part * len(votes) // 7 : (part + 1) * len(votes) // 7]
        hub.deliver(batch + batch[:3], START_S + 90 * part)
    hub.deliver([], START_S + 1000)
    assert facts(hub.stored) == facts(hub.counted) == facts(fuse(hub.site, votes)) != []


def test_live_vehicles_are_published_once_and_soon(tmp_path):
    hub = Hub(tmp_path)
    traffic = make_traffic(140, 500, seed=1)
    start_s = START_S + 60  # half in the first window, which has no past, and half in the next
    votes = make_votes(hub.site, traffic, start_s=start_s)
    for tick in range(320):
        now_s = start_s + tick / 2
        hub.deliver([v for v in votes if 2 <= now_s - v.time.timestamp() < 2.5], now_s)
    assert len(hub.counted) == len(traffic)
    assert len(hub.messages) <= len(traffic) + 2
    for now_s, vehicle in hub.messages:
        if vehicle.revision == 1:
            assert now_s - vehicle.time.timestamp() - 52.5 * 3.6 / vehicle.speed_kmh < 4


def test_a_second_correction_waits_for_any_more(tmp_path):
    hub = Hub(tmp_path)
    votes = make_votes(hub.site, [MadeVehicle(20)], start_s=START_S)
    hub.deliver(votes[:5], START_S + 30)
    for at, vote in enumerate(votes[5:]):
        hub.deliver([vote], START_S + 50 + at)
    hub.deliver([], START_S + 140)
    assert [len(vehicle.nodes) for _, vehicle in hub.messages] == [5, 6, 8]


def test_late_votes_correct_a_vehicle_under_its_id_even_across_windows(tmp_path):
    hub = Hub(tmp_path)
    votes = make_votes(hub.site, [MadeVehicle(122.0)], start_s=START_S)
    hub.deliver(votes[2:], START_S + 200)
    hub.deliver(votes[:2], START_S + 300)
    (_, first), (_, second) = hub.messages
    assert (second.id, len(first.nodes), len(second.nodes)) == (first.id, 6, 8)
    assert vehicles_since(hub.db, 0)[1] == [second]


def test_a_node_that_returns_adds_speeds_but_no_vehicles(tmp_path):
    hub = Hub(tmp_path, positions_m=[0, 50])
    hub.deliver(make_votes(hub.site, [MadeVehicle(10 * n) for n in range(1, 9)])[::2], 500)
    before = len(hub.counted)
    hub.deliver(make_votes(hub.site, [MadeVehicle(10 * n) for n in range(1, 9)]), 600)
    assert before == len(hub.counted) == len(hub.latest) == 8
    assert all(vehicle.speed_kmh for vehicle in hub.counted)


def test_vehicles_that_prove_to_be_one_are_withdrawn_before_it_is_corrected(tmp_path):
    hub = Hub(tmp_path)
    votes = make_votes(hub.site, [MadeVehicle(20)])
    [whole] = fuse(hub.site, votes)
    for name, half in ("head", votes[:5]), ("tail", votes[5:]):
        peaks = [f"{vote.node}@{vote.time.timestamp():.2f}" for vote in half]
        put_entry(hub.db, Entry(whole.model_copy(update={"id": name}), peaks, 17.0))
    hub.deliver(votes, 100)
    assert [(v.id, v.revision, v.withdrawn, v.supersedes) for _, v in hub.messages] == [
        ("tail", 2, True, ()),
        ("head", 2, False, ("tail",)),
    ]


def test_a_jam_is_marked(tmp_path):
    hub = Hub(tmp_path)
    crawling = [MadeVehicle(140 + 5 * n + n**2 % 7 / 2, speed_kmh=15) for n in range(21)]
    hub.deliver(make_votes(hub.site, [MadeVehicle(20), *crawling, MadeVehicle(600)]), 900)
    assert crowded_between(hub.db, read_layouts(hub.db, hub.site), 0, 900) == [(120, 240)]
    assert [vehicle.crowded for vehicle in hub.stored] == [False, *[True] * 21, False]


def test_absurd_dates_do_no_harm(tmp_path):
    hub = Hub(tmp_path)
    votes = make_votes(hub.site, make_traffic(100, 500, seed=2), start_s=START_S)
    wild = [
        shifted(votes[0], years * 3.15e7).model_copy(update={"id": f"wild{years}"})
        for years in (-2000, -57, 70, 7900)
    ]
    hub.deliver(wild, START_S)
    hub.deliver(votes, START_S + 200)
    assert facts(hub.counted) == facts(fuse(hub.site, votes)) == facts(fuse(hub.site, votes + wild))


def test_a_rollback_loses_nothing(tmp_path):
    hub = Hub(tmp_path)
    add_votes(hub.db, make_votes(hub.site, [MadeVehicle(20)]))
    updater = VehicleUpdater(hub.site, hub.db)
    with pytest.raises(OSError), transaction(hub.db):
        lost = updater.advance(100)
        raise OSError
    assert updater.advance(100) == lost != []
    assert updater.advance(101) == []


def test_the_present_goes_before_a_backlog(tmp_path):
    hub = Hub(tmp_path)
    add_votes(hub.db, make_votes(hub.site, make_traffic(3000, 500, seed=3)))
    add_votes(hub.db, make_votes(hub.site, [MadeVehicle(0)], start_s=START_S))
    updater = VehicleUpdater(hub.site, hub.db)
    assert updater.advance(START_S + 10)[-1].time.timestamp() == pytest.approx(START_S, abs=1)
    assert updater.is_behind(START_S + 10)


def test_old_votes_are_deleted_and_their_vehicles_stay(tmp_path):
    hub = Hub(tmp_path, hub={"keep_votes_days": 1})
    hours = [make_votes(hub.site, [MadeVehicle(20)], start_s=3600 * hour) for hour in range(30)]
    for hour, votes in enumerate(hours):
        hub.deliver(votes, 3600 * hour + 60)
    assert votes_between(hub.db, 0, 3 * 3600) == []
    assert len(votes_between(hub.db, 7 * 3600, math.inf)) == 23 * 8
    hub.deliver(hours[0][:3], 30 * 3600)
    assert len(hub.stored) == len(hub.messages) == 30


def test_a_step_of_the_clock_deletes_nothing(tmp_path):
    hub = Hub(tmp_path)
    for start_s in 0, START_S, 2 * START_S:
        hub.deliver(make_votes(hub.site, [MadeVehicle(20)], start_s=start_s), start_s + 60)
    assert len(votes_between(hub.db, -math.inf, math.inf)) == 24


def test_findings_name_the_deaf_node_and_the_wrong_clock(tmp_path):
    hub = Hub(tmp_path)
    votes = make_votes(hub.site, make_traffic(600, 500, seed=4))
    hub.deliver(with_clock_offset([v for v in votes if v.node != "n2"], "n8", 0.5), 700)
    findings = latest_findings(hub.db, hub.site, 700)
    assert [node for node, finding in findings.items() if finding.deaf] == ["n2"]
    offsets_s = {node: f.clock_offset_s for node, f in findings.items() if f.clock_offset_s}
    assert offsets_s == {"n8": pytest.approx(0.5, abs=0.08)}
    assert not any(finding.unreliable for finding in findings.values())


def test_a_report_that_only_one_node_listened_makes_its_votes_vehicles(tmp_path):
    hub = Hub(tmp_path)
    votes = make_votes(hub.site, [MadeVehicle(20), MadeVehicle(40)], start_s=START_S)
    hub.deliver([vote for vote in votes if vote.node == "n3"], START_S + 100)
    assert hub.counted == []

    def report(node):
        interval = Listening(id="a", span="a", node=node, time=utc(START_S), duration_s=90)
        add_listening(hub.db, [interval], hold_s=240)
        hub.deliver([], START_S + 200)

    report("n3")
    assert len(hub.counted) == 2
    for node in hub.site.nodes:  # they had only lost the broker, and heard nothing
        report(node.id)
    assert hub.counted == []


@pytest.mark.parametrize("kind", ["queue", "masked"])
def test_vehicles_in_a_queue_are_withdrawn_and_no_more_are_published(tmp_path, kind):
    hub = Hub(tmp_path, positions_m=[0, 50])
    traffic = [MadeVehicle(offset_s) for offset_s in (20, 120, 215, 320)]
    votes = make_votes(hub.site, traffic, start_s=START_S)

    hold_s = read_layouts(hub.db, hub.site)[0].fuser.hold_s

    def live(from_s, until_s, queue_until_s=None):
        if queue_until_s:
            span = {"time": utc(START_S + 100), "duration_s": queue_until_s - 100, kind: True}
            add_listening(hub.db, [Listening(id="q", span="q", node="n1", **span)], hold_s)
        for now_s in range(from_s, until_s, 2):
            hub.deliver([vote for vote in votes if vote.offset_s < now_s - 2], START_S + now_s)
        return [round(vehicle.time.timestamp() - START_S) for vehicle in hub.counted]

    assert live(0, 200) == [20, 120]
    assert live(200, 230, queue_until_s=200) == [20]
    assert live(230, 400, queue_until_s=300) == [20, 320]
    assert [vehicle.withdrawn for _, vehicle in hub.messages] == [False, False, True, False]
