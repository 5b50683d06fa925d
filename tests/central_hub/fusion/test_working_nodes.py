"""Counting goes on with the nodes that work, and nothing learnt outlasts its cause."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from central_hub.fusion import fuse
from testkit.made_votes import MadeVehicle, make_traffic, make_votes, site_at
from testkit.scoring import score
from testkit.vote_faults import with_clock_offset, with_clutter

BOTH_WAYS = ("forward", "backward")


def f1_from(from_s, traffic, vehicles, tolerance_s=1.0, **options):
    later = ([each for each in some if each.offset_s > from_s] for some in (traffic, vehicles))
    return score(*later, tolerance_s, **options).f1


@settings(max_examples=12)
@given(
    steps_m=st.lists(st.sampled_from([0, 10, 15, 25]), min_size=1, max_size=7),
    which=st.integers(0, 7),
    death_s=st.floats(0, 240),
    says_so=st.booleans(),
    seed=st.integers(0, 99),
)
def test_after_any_node_dies_the_others_count_as_they_would_alone(
    steps_m, which, death_s, says_so, seed
):
    site = site_at([sum(steps_m[:at]) for at in range(len(steps_m) + 1)])
    dead = site.nodes[which % len(site.nodes)].id
    end_s = death_s + 360
    votes = make_votes(site, make_traffic(end_s, 220, seed, BOTH_WAYS), seed)
    votes = [vote for vote in votes if vote.node != dead or vote.offset_s < death_s]
    listening = {node.id: [(0, end_s + 60)] for node in site.nodes}
    if says_so:
        listening[dead] = [(0, death_s)]
    others = site.model_copy(update={"nodes": tuple(n for n in site.nodes if n.id != dead)})

    later = {(vote.node, vote.id) for vote in votes if vote.offset_s > death_s + 120}
    counted, alone = (
        sum(later.issuperset(zip(each.nodes, each.votes, strict=True)) for each in vehicles)
        for vehicles in (fuse(site, votes, listening), fuse(others, votes))
    )
    assert counted == pytest.approx(alone, abs=2)


@pytest.mark.parametrize("listening", [None, {"n1": [(0, 9000)], "n2": [(0, 500)]}])
def test_the_survivor_of_two_counts_on_a_quiet_road_too(listening):
    site = site_at([0, 15])
    traffic = [MadeVehicle(50 + 200 * n) for n in range(40)]
    votes = [v for v in make_votes(site, traffic) if v.node == "n1" or v.offset_s < 500]
    assert f1_from(500 if listening else 2000, traffic, fuse(site, votes, listening)) == 1


def test_a_lone_node_counts_its_doubtful_votes_too():
    votes = make_votes(site_at([0]), make_traffic(300, 400, seed=1))
    doubtful = [vote.model_copy(update={"certainty": 0.37}) for vote in votes]
    assert len(fuse(site_at([0]), doubtful)) == len(votes)


def test_a_lone_survivor_gives_no_direction_even_on_a_one_way_road():
    site, traffic = site_at([0, 15, 30], one_way=True), make_traffic(600, 400, seed=1)
    votes = [v for v in make_votes(site, traffic) if v.node == "n2" or v.offset_s < 300]
    listening = {"n1": [(0, 300)], "n2": [(0, 600)], "n3": [(0, 300)]}
    vehicles = [each for each in fuse(site, votes, listening) if each.offset_s > 330]
    assert f1_from(330, traffic, vehicles) == 1
    assert {(each.direction, each.speed_kmh) for each in vehicles} == {(None, None)}


@pytest.mark.parametrize("count", [2, 3, 8])
@pytest.mark.parametrize("trouble", ["clutter", "silence", "clock", "crawl", "oncoming"])
def test_nothing_learnt_in_a_time_of_trouble_stops_the_counting_afterwards(count, trouble):
    site = site_at(range(0, 20 * count, 20))
    made = make_traffic(600, 400, seed=2)
    usual = make_votes(site, made)
    before = {
        "clutter": lambda: [v for v in with_clutter(usual, 1, 0) if v.id.endswith("+")],
        "silence": lambda: [vote for vote in usual if vote.node == "n1"],
        "clock": lambda: with_clock_offset(usual, "n2", 3),
        "crawl": lambda: make_votes(site, [MadeVehicle(v.offset_s, 12) for v in made]),
        "oncoming": lambda: make_votes(site, make_traffic(600, 400, 2, ["backward"])),
    }[trouble]()
    traffic = [each for each in make_traffic(1200, 400, seed=3) if each.offset_s > 660]
    votes = make_votes(site, traffic, start_s=0.001)
    after, afresh = (
        f1_from(780, traffic, fuse(site, each), direction=True) for each in (before + votes, votes)
    )
    assert after > max(afresh - 0.08, 0.9)
