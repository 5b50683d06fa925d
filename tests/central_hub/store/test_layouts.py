"""The past stays as it was when the site file is edited, or when fusion changes."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from central_hub.fusion import fuse
from central_hub.fusion.version import FUSION_VERSION
from central_hub.store.bins import bins_between
from central_hub.store.database import open_store
from central_hub.store.dates import redate
from central_hub.store.layout_changes import adopt_layout
from central_hub.store.layouts import read_layouts
from central_hub.store.listening import add_listening
from central_hub.store.traffic import read_traffic
from central_hub.store.vehicles import vehicles_between
from central_hub.store.votes import add_votes
from central_hub.workers.counting import VehicleUpdater
from central_hub.workers.counts import BinUpdater
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.site import Site
from testkit.made_votes import MadeVehicle, make_traffic, make_votes

START_S = 1_800_000_000
THREE = {"n1": 0, "n2": 15, "n3": 30}


class Store:
    def __init__(self, folder, places):
        self.folder, self.db = folder, None
        self.restart(places, START_S - 1000)

    def restart(self, places, now_s, clock_is_right=True, formerly=None, **more):
        nodes = [
            {"id": name, "position_m": place, "formerly": (formerly or {}).get(name, ())}
            for name, place in places.items()
        ]
        self.site = Site(id="made", nodes=nodes, state_dir=self.folder, **more)
        self.db = self.db or open_store(self.site)
        self.db.execute("PRAGMA synchronous = OFF")
        adopt_layout(self.db, self.site, now_s, clock_is_right)

    def deliver(self, votes, now_s):
        add_votes(self.db, votes)
        updater = VehicleUpdater(self.site, self.db)
        while updater.is_behind(now_s):
            updater.advance(now_s)
        BinUpdater(self.site, self.db).advance(now_s)

    def listen(self, nodes, start_s, duration_s):
        fields = {"id": "a", "span": str(start_s), "time": utc(start_s), "duration_s": duration_s}
        add_listening(self.db, [Listening(node=node, **fields) for node in nodes])

    def vehicles(self, start_s=-math.inf, end_s=math.inf):
        return vehicles_between(self.db, start_s, end_s)

    def observed(self):
        return (read_traffic(self.db, self.site, -math.inf, math.inf).observed - START_S).tolist()


def steady(site, start_s, number=10):
    return make_votes(site, [MadeVehicle(10 + 20 * at) for at in range(number)], start_s=start_s)


def edited(places, chance):
    places, name = dict(places), chance.choice(sorted(places))
    new_name, place = f"m{chance.randrange(1000)}", chance.choice([0, 7, 40, 90, 600])
    match chance.choice(["add", "remove", "rename", "move", "stretch"]):
        case "add":
            places[new_name] = place
        case "remove" if len(places) > 1:
            del places[name]
        case "rename":
            places[new_name] = places.pop(name)
        case "move":
            places[name] = place
        case _:
            places = {name: 1.35 * place for name, place in places.items()}
    return places


@settings(max_examples=10)
@given(seed=st.integers(0, 9999), nodes=st.sampled_from([1, 2, 3, 5]), end_s=st.integers(300, 420))
def test_late_votes_change_the_past_just_as_with_no_edit(tmp_path_factory, seed, nodes, end_s):
    chance, places = random.Random(seed), {f"n{at + 1}": 15 * at for at in range(nodes)}
    plain, changing = (Store(tmp_path_factory.mktemp("hub"), places) for _ in range(2))
    traffic = make_traffic(end_s - 10, 450, seed, ("forward", "backward"))
    votes = make_votes(plain.site, traffic, seed, START_S)
    chance.shuffle(votes)
    for part in range(4):
        now_s = START_S + end_s + 1000 * part
        for store in plain, changing:
            store.listen([node.id for node in plain.site.nodes[part::4]], START_S, end_s - 5)
            store.deliver(votes[part::4], now_s)
        assert changing.vehicles() == plain.vehicles()
        assert changing.observed() == plain.observed()
        past = [bins_between(store.db, 0, START_S + end_s) for store in (plain, changing)]
        assert past[0] == past[1]
        places = edited(places, chance)
        changing.restart(places, now_s, one_way=chance.random() < 0.3)
    assert plain.vehicles() and past[0]


@pytest.mark.parametrize("edit_s", [108.5, 109.5, 110.5, 111.5, 120])
@pytest.mark.parametrize("places", [THREE | {"n4": 500}, {"n2": 15, "n3": 30}])
def test_a_vehicle_that_passes_during_a_change_is_counted_once(tmp_path, edit_s, places):
    store = Store(tmp_path, THREE)
    votes = steady(store.site, START_S)
    store.deliver([vote for vote in votes if vote.offset_s < edit_s], START_S + edit_s)
    store.restart(places, START_S + edit_s)
    store.deliver(votes, START_S + 2000)
    assert len(store.vehicles()) == 10


def test_new_votes_are_fused_with_the_new_layout(tmp_path):
    store = Store(tmp_path, THREE)
    before = steady(store.site, START_S)
    store.restart({"n1": 0, "n8": 25, "n3": 50}, START_S + 205)
    store.deliver(before + steady(store.site, START_S + 205), START_S + 2000)
    assert [v.speed_kmh for v in store.vehicles()] == pytest.approx([54] * 20, rel=0.2)
    assert [v.nodes[1] for v in store.vehicles()] == ["n2"] * 10 + ["n8"] * 10


def test_a_site_that_grows_keeps_its_coverage_and_an_unknown_node_gives_none(tmp_path):
    store = Store(tmp_path, {"n1": 0})
    store.listen(["n1"], START_S, 100)
    store.listen(["n2"], START_S + 100, 100)
    store.restart(THREE, START_S + 200)
    store.listen(THREE, START_S + 200, 100)
    assert store.observed() == [[0, 100], [200, 300]]


def test_a_hub_that_starts_in_1970_does_not_put_the_new_layout_before_the_record(tmp_path):
    store = Store(tmp_path, THREE)
    store.deliver(steady(store.site, START_S), START_S + 300)
    store.restart({"n1": 0}, 50, clock_is_right=False)
    assert read_layouts(store.db, store.site)[1].from_s == START_S + 300


def test_vehicles_that_are_dated_in_the_future_outlast_an_edit(tmp_path):
    store = Store(tmp_path, THREE)
    *votes, late = steady(store.site, START_S + 86_400)
    store.deliver(votes, START_S)
    before = store.vehicles()
    store.restart({"n1": 0, "n8": 25, "n3": 50}, START_S + 10)
    store.deliver([late], START_S + 20)
    assert store.vehicles() == before != []


def test_formerly_dates_a_move_that_the_hub_hears_of_later(tmp_path):
    store, moved = Store(tmp_path / "hub", THREE), THREE | {"n3": 45}
    after = steady(Store(tmp_path / "road", moved).site, START_S + 200)
    store.deliver(steady(store.site, START_S) + after, START_S + 500)
    before = store.vehicles(end_s=START_S + 200)
    formerly = {"n3": [{"until": utc(START_S + 200), "position_m": 30}]}
    for now_s, stated in (600, formerly), (700, formerly), (800, None):
        store.restart(moved, START_S + now_s, formerly=stated)
        store.deliver([], START_S + now_s)
        assert len(read_layouts(store.db, store.site)) == 3
        assert store.vehicles(end_s=START_S + 200) == before
        assert [v.speed_kmh for v in store.vehicles()] == pytest.approx([54] * 20, rel=0.2)


def test_after_a_new_fusion_late_votes_only_add_what_they_alone_show(tmp_path):
    store = Store(tmp_path, THREE)
    votes = steady(store.site, START_S)
    late = [v for v in votes if 60 < v.offset_s < 100 or (v.node == "n3" and v.offset_s < 40)]
    store.deliver([vote for vote in votes if vote not in late], START_S + 300)
    # The older fusion missed one vehicle, and gave the others another speed.
    store.db.execute("DELETE FROM vehicles WHERE abs(time_s - ?) < 5", (START_S + 50,))
    store.db.execute("UPDATE vehicles SET payload = json_set(payload, '$.speed_kmh', 77)")
    store.db.execute("UPDATE layouts SET fusion = ?", (FUSION_VERSION + 1,))
    before = store.vehicles()
    store.restart(THREE, START_S + 400)
    store.deliver([vote for vote in late if vote.node != "n1"], START_S + 500)
    store.deliver(late, START_S + 600)
    added = store.vehicles(START_S + 60, START_S + 100)
    assert [v for v in store.vehicles() if v not in added] == before and len(before) == 7
    assert [v.votes for v in added] == [v.votes for v in fuse(store.site, votes)[3:5]]


def test_a_kept_vehicle_with_a_wrong_date_still_moves_to_its_true_time(tmp_path):
    store = Store(tmp_path, {"n1": 0})
    cold = {"boot": "b", "clock_set": False}
    votes = [v.model_copy(update=cold | {"monotonic_s": v.offset_s}) for v in steady(store.site, 0)]
    store.deliver(votes, START_S + 300)
    store.db.execute("UPDATE layouts SET fusion = ?", (FUSION_VERSION + 1,))
    store.restart({"n1": 0}, START_S + 400)
    redate(store.db, "n1", "b", START_S, 0, lambda *_: True)
    store.deliver([], START_S + 500)
    assert len(store.vehicles()) == len(store.vehicles(START_S)) == 10
