import random
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from central_hub.fusion import fuse
from passby.simulator import Simulation, Traffic
from roadside.messages.message import utc
from roadside.messages.vote import Vote
from roadside.site import Site
from testkit.heard_sites import without_geophones
from testkit.heard_votes import heard_votes
from testkit.made_votes import MadeVehicle, make_traffic, make_votes, site_at
from testkit.scoring import score
from testkit.vote_faults import with_clock_offset, with_random_voters
from tests.inputs.camera_nodes import with_cameras

SITE = site_at()
BOTH_WAYS = ("forward", "backward")


def bare_vote(node, time_s, **fields):
    fields = {"id": f"{time_s}", "label": "unknown", "probabilities": {}, **fields}
    return Vote(node=node, time=utc(time_s), **fields)


@given(
    time_s=st.floats(30, 400),
    speed_kmh=st.floats(10, 130),
    direction=st.sampled_from(BOTH_WAYS),
    braking=st.floats(-0.5, 0.5),
)
def test_a_lone_vehicle_is_counted_once_at_any_speed_and_time(
    time_s, speed_kmh, direction, braking
):
    made = MadeVehicle(time_s, speed_kmh, direction, braking=braking)
    [vehicle] = fuse(SITE, make_votes(SITE, [made]))
    assert vehicle.offset_s == pytest.approx(time_s, abs=0.4)
    assert vehicle.speed_kmh == pytest.approx(speed_kmh, rel=0.06)
    assert vehicle.direction == direction
    assert vehicle.nodes[0] == ("n1" if direction == "forward" else "n8")
    assert sorted(vehicle.passed_s) == list(vehicle.passed_s)


@given(
    places_m=st.lists(st.sampled_from([0, 1, 10, 25, 25.5, 60, 300]), min_size=1, max_size=8),
    casts=st.lists(st.tuples(st.integers(0, 8), st.floats(100, 140)), max_size=60),
    envelope_db=st.lists(st.floats(-400, 400), max_size=30),
    level_db=st.none() | st.floats(-400, 400),
    width_s=st.floats(0.01, 600),
)
def test_any_votes_in_any_order_give_the_same_vehicles_and_none_counts_twice(
    places_m, casts, **shape
):
    site = site_at(places_m)
    votes = [bare_vote(f"n{node}", round(at_s, 3), **shape) for node, at_s in casts]
    vehicles = fuse(site, votes)
    random.Random(0).shuffle(votes)
    assert fuse(site, votes + votes[:5]) == vehicles
    alone = [
        (node, vote)
        for vehicle in vehicles
        for node, vote in zip(vehicle.nodes, vehicle.votes, strict=True)
        if node not in vehicle.mixed
    ]
    assert len(set(alone)) == len(alone)
    assert len({vehicle.id for vehicle in vehicles}) == len(vehicles)


@pytest.mark.parametrize(
    "places_m",
    [
        [0, 45],
        [0, 0, 30, 30],
        [0, 0, 20, 20, 40, 40, 60, 60],
        [-9, 0, 31, 40, 88],
        range(0, 640, 10),
    ],
)
def test_any_layout_gives_speed_and_direction(places_m):
    site, traffic = site_at(places_m), make_traffic(200, 400, seed=1)
    result = score(traffic, fuse(site, make_votes(site, traffic)), direction=True)
    assert result.f1 > 0.95
    assert result.speed_error_kmh < 5


@pytest.mark.parametrize("places_m", [[0], [5, 5]])
def test_nodes_at_one_place_count_with_no_speed(places_m):
    site, traffic = site_at(places_m), make_traffic(300, 500, seed=2)
    vehicles = fuse(site, make_votes(site, traffic))
    assert score(traffic, vehicles).f1 == 1
    assert {(v.speed_kmh, v.direction, len(v.nodes)) for v in vehicles} == {
        (None, None, len(places_m))
    }


def test_vehicles_that_meet_or_overtake_share_a_vote():
    traffic = [MadeVehicle(20, 40), MadeVehicle(20.2, 90), MadeVehicle(22, 50, "backward")]
    vehicles = fuse(SITE, make_votes(SITE, traffic))
    assert score(traffic, vehicles, direction=True).f1 == 1
    assert all(vehicle.mixed for vehicle in vehicles)


def test_a_vehicle_that_stops_between_nodes_is_one_vehicle():
    times_s = [20, 21.1, 22.4, 24, 40, 41.7, 42.9, 44]
    [vehicle] = fuse(SITE, [bare_vote(f"n{at + 1}", t) for at, t in enumerate(times_s)])
    assert vehicle.passed_s[4] - vehicle.passed_s[3] == pytest.approx(16)


def test_a_sound_that_does_not_travel_is_no_vehicle():
    thunder = [bare_vote(node.id, 50 + node.position_m / 343) for node in SITE.nodes]
    dog = [bare_vote("n3", 70 + 3 * bark) for bark in range(30)]
    assert fuse(SITE, thunder + dog) == []


@pytest.mark.parametrize("working", ["13468", "456", "27"])
def test_dead_nodes_are_no_evidence(working):
    traffic = make_traffic(300, 300, seed=3)
    votes = [vote for vote in make_votes(SITE, traffic) if vote.node[1] in working]
    assert score(traffic, fuse(SITE, votes), direction=True).f1 > 0.93


@pytest.mark.parametrize("in_time", [False, True])
def test_two_random_voters_change_little(in_time):
    traffic = make_traffic(600, 500, seed=4)
    votes = with_random_voters(make_votes(SITE, traffic), ["n2", "n8"], 0, in_time=in_time)
    result = score(traffic, fuse(SITE, votes), direction=True)
    assert result.f1 > 0.98
    assert result.class_accuracy > 0.95


@pytest.mark.parametrize("offset_s", [0.5, -2.0])
def test_a_wrong_clock_is_corrected_in_the_passing_times(offset_s):
    votes = make_votes(SITE, [*make_traffic(500, 400, seed=5), MadeVehicle(550, 54)])
    last = fuse(SITE, with_clock_offset(votes, "n3", offset_s))[-1]
    assert last.passed_s == pytest.approx([at - 3.5 for at in range(8)], abs=0.25)


def test_votes_are_fused_with_the_positions_of_their_time():
    before, after = site_at([0, 10, 20, 30]), site_at([0, 20, 40, 60])
    until = datetime.fromtimestamp(60, UTC)
    nodes = [
        {"id": now.id, "position_m": now.position_m}
        | {"formerly": [{"until": until, "position_m": then.position_m}]}
        for then, now in zip(before.nodes, after.nodes, strict=True)
    ]
    votes = make_votes(before, [MadeVehicle(40, 36)]) + make_votes(after, [MadeVehicle(80, 36)])
    vehicles = fuse(Site.model_validate({"id": "moved", "nodes": nodes}), votes)
    assert [vehicle.speed_kmh for vehicle in vehicles] == pytest.approx([36, 36], abs=3)


def test_a_wrong_way_vehicle_is_still_found_on_a_one_way_site():
    site = site_at(one_way=True)
    traffic = [MadeVehicle(20), MadeVehicle(26, direction="backward"), MadeVehicle(30)]
    assert score(traffic, fuse(site, make_votes(site, traffic)), direction=True).f1 == 1


def test_envelopes_recover_vehicles_that_cast_too_few_votes():
    simulation = without_geophones(Simulation(150, 1, Traffic(2000, headway_s=1.0)))
    votes = heard_votes(simulation)
    bare = [vote.model_copy(update={"envelope_db": ()}) for vote in votes]
    full, plain = (
        score(simulation.truth, fuse(simulation.site, each), direction=True)
        for each in (votes, bare)
    )
    assert full.f1 > max(0.9, plain.f1)


@pytest.mark.parametrize(("certainty", "count"), [(1.0, 1), (0.3, 0)])
def test_two_votes_are_a_vehicle_only_if_their_nodes_do_not_doubt_them(certainty, count):
    site = site_at([0, 15, 30])
    votes = make_votes(site, make_traffic(300, 300, seed=1))
    doubt = {"certainty": certainty}
    pair = [bare_vote("n1", 400, **doubt), bare_vote("n2", 401, **doubt)]
    assert len(fuse(site, votes + pair)) - len(fuse(site, votes)) == count


@pytest.mark.parametrize(("label", "count"), [("truck", 1), ("car", 2)])
def test_a_trailer_that_some_nodes_hear_apart_is_no_second_vehicle(label, count):
    sure = {"label": label, "probabilities": {label: 1.0}, "certainty": 1.0}
    behind = make_votes(SITE, [MadeVehicle(21.1)], seed=1)[2:6]
    votes = make_votes(SITE, [MadeVehicle(20)]) + behind
    votes = [each.model_copy(update={**sure, "id": str(at)}) for at, each in enumerate(votes)]
    assert len(fuse(SITE, votes)) == count


@pytest.mark.parametrize("positions_m", [[0], [0, 15], range(0, 120, 15)])
def test_nodes_with_only_a_camera_change_no_vehicle(positions_m):
    site = site_at(positions_m)
    votes = make_votes(site, make_traffic(200, 500, seed=1))
    assert fuse(with_cameras(site, [-200, 7]), votes) == fuse(site, votes) != []


@pytest.mark.filterwarnings("error")
def test_many_nodes_at_one_place_are_not_searched_for_a_stop():
    site = site_at([0] * 8)
    votes = [bare_vote(node.id, 10 + 0.9 * at) for at, node in enumerate(site.nodes)]
    assert not any(vehicle.speed_kmh for vehicle in fuse(site, votes))


@pytest.mark.parametrize("positions_m", [[5, 5, 5], [0, 0, 1, 1], [0] * 8])
def test_three_or_more_nodes_at_one_place_count_without_speed(positions_m):
    site = site_at(positions_m)
    made = [MadeVehicle(time_s, 50, "forward") for time_s in range(10, 200, 10)]
    vehicles = fuse(site, make_votes(site, made))
    assert [round(vehicle.offset_s, -1) for vehicle in vehicles] == list(range(10, 200, 10))
    assert not any(vehicle.speed_kmh for vehicle in vehicles)
