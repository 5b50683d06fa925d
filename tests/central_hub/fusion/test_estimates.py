"""Directions and speeds: from pairs, and left out where they would be a guess."""

from statistics import fmean

import pytest

from central_hub.fusion import fuse
from roadside.messages.message import utc
from roadside.messages.vote import Vote
from testkit.made_votes import MadeVehicle, make_traffic, make_votes, site_at
from testkit.scoring import score
from testkit.vote_faults import with_clock_offset, with_timing_noise


def vote(node, time_s, direction=None, speed_kmh=None):
    return Vote(
        id=f"{time_s}{direction}",
        node=node,
        time=utc(time_s),
        label="unknown",
        probabilities={},
        direction=direction,
        speed_kmh=speed_kmh,
        speed_sd_kmh=speed_kmh and 3.0,
    )


def motions(site, votes):
    return [(each.direction, each.speed_kmh) for each in fuse(site, votes)]


def test_one_pair_gives_its_directions_and_speeds_even_to_vehicles_that_meet():
    votes = [
        vote("n1", 10, "forward", 48.0),
        vote("n1", 10.1, "backward", 61.5),
        vote("n1", 20, "backward"),
        vote("n1", 30),
    ]
    expected = [("forward", 48.0), ("backward", 61.5), ("backward", None), (None, None)]
    assert motions(site_at([0]), votes) == expected
    assert len({each.id for each in fuse(site_at([0]), votes)}) == 4


@pytest.mark.parametrize(
    ("first", "speeds_kmh"), [(("forward", 54.0), (54, 54)), (("forward", 18.0), (18, 54))]
)
def test_a_pair_decides_between_two_ways_to_join_the_votes(first, speeds_kmh):
    second = ("backward", 54.0) if first[1] == 18 else ("forward", 54.0)
    votes = [vote("n1", 10, *first), vote("n1", 12, *second), vote("n2", 11), vote("n2", 13)]
    directions, speeds = zip(*motions(site_at([0, 15]), votes), strict=True)
    assert sorted(directions) == sorted((first[0], second[0]))
    assert sorted(speeds) == pytest.approx(speeds_kmh, abs=1)


def test_many_nodes_overrule_a_pair_that_is_mounted_backwards():
    site = site_at()
    votes = [
        each.model_copy(update={"direction": "backward"}) if each.node == "n3" else each
        for each in make_votes(site, [MadeVehicle(20)])
    ]
    assert motions(site, votes) == [("forward", pytest.approx(54, abs=2))]


@pytest.mark.parametrize("boots", [("a", "b"), ("a", "a")])
def test_two_boards_give_no_speed_while_a_clock_is_not_synchronised(boots):
    site, traffic = site_at([0, 40]), make_traffic(300, 300, seed=1)
    votes = [
        each.model_copy(
            update={"boot": boots[each.node == "n2"], "clock_synchronised": each.node == "n1"}
        )
        for each in with_clock_offset(make_votes(site, traffic), "n2", 0.6 * (boots[1] == "b"))
    ]
    vehicles = fuse(site, votes)
    assert score(traffic, vehicles, direction=True).f1 == 1
    assert any(each.speed_kmh for each in vehicles) == (boots == ("a", "a"))


def test_two_close_nodes_give_a_speed_only_where_the_widths_of_the_passes_confirm_it():
    site, traffic = site_at([0, 15]), make_traffic(600, 300, seed=1)
    votes = make_votes(site, traffic)
    vehicles = fuse(site, votes)
    assert score(traffic, vehicles, direction=True).f1 == 1
    assert fmean(bool(each.speed_kmh) for each in vehicles) < 0.05

    def width_s(heard):
        return 50 / min(traffic, key=lambda made: abs(made.offset_s - heard.offset_s)).speed_kmh

    result = score(
        traffic, fuse(site, [v.model_copy(update={"width_s": width_s(v)}) for v in votes])
    )
    assert fmean(bool(each.speed_kmh) for each in result.found) > 0.5
    assert result.speed_error_kmh < 3


def test_an_impact_that_reaches_two_nodes_at_once_has_no_speed_or_direction():
    assert set(motions(site_at([0, 19]), [vote("n1", 10), vote("n2", 10.35)])) == {(None, None)}


def test_noisy_timing_costs_speeds_and_not_vehicles():
    site, traffic = site_at([0, 15, 30, 45]), make_traffic(900, 400, seed=2)
    votes = make_votes(site, traffic)
    clean, noisy = (fuse(site, each) for each in (votes, with_timing_noise(votes, 0.4, seed=0)))
    assert score(traffic, noisy, direction=True).f1 > 0.97
    assert fmean(bool(each.speed_kmh) for each in clean) > 0.95
    assert fmean(bool(each.speed_kmh) for each in noisy) < 0.3


@pytest.mark.filterwarnings("error")
def test_vehicles_that_pass_a_pair_almost_a_second_apart_each_keep_their_vote():
    votes = [vote("n1", 10, "forward", 48.0), vote("n1", 10.9, "backward", 61.5)]
    assert motions(site_at([0]), votes) == [("forward", 48.0), ("backward", 61.5)]


def lanes_and_a_quick_vehicle(clock_error_s, **fields):
    """Two facing nodes learn their lanes. The last vehicle goes forward, at 110 km/h."""
    site = site_at([0, 15])
    traffic = [MadeVehicle(9 * n, 50, ("forward", "backward")[n % 2]) for n in range(1, 28)]
    votes = []
    for made in *traffic, MadeVehicle(260, 110):
        own = make_votes(site, [made], round(made.offset_s))
        own = with_clock_offset(own, "n2", clock_error_s * (made.speed_kmh == 110))
        for each in own:
            is_beside = (each.node == "n2") == (made.direction == "forward")
            update = {"id": f"{made.offset_s}", "level_db": -30.0 - 4 * (not is_beside), **fields}
            votes.append(each.model_copy(update=update))
    return motions(site, votes)[-1]


def test_peaks_too_close_for_a_speed_take_their_direction_from_the_lane():
    assert lanes_and_a_quick_vehicle(-0.5) == ("forward", None)


def test_a_clock_that_is_not_synchronised_reverses_no_vehicle():
    assert lanes_and_a_quick_vehicle(-0.95)[0] == "backward"
    assert lanes_and_a_quick_vehicle(-0.95, clock_synchronised=False)[0] != "backward"
