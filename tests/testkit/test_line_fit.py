import pytest

from testkit.line_fit import line_fit
from testkit.made_votes import MadeVehicle, make_votes, site_at
from testkit.scoring import score

TRAFFIC = [MadeVehicle(10, 40), MadeVehicle(30, 65, "backward"), MadeVehicle(50, 90)]


def fitted(site, votes):
    times_s = {n.id: [vote.offset_s for vote in votes if vote.node == n.id] for n in site.nodes}
    return line_fit(times_s, {node.id: node.position_m for node in site.nodes})


@pytest.mark.parametrize(
    "positions_m", [range(0, 120, 15), (0, 60), (100, 106, 130, 175, 190), (0, 0, 50, 50)]
)
def test_time_direction_and_speed_are_found_in_any_layout(positions_m):
    site = site_at(positions_m)
    result = score(TRAFFIC, fitted(site, make_votes(site, TRAFFIC)), 0.2, direction=True)
    assert result.f1 == 1
    assert result.speed_error_kmh < 3


def test_a_silent_node_and_a_lone_false_vote_change_no_count():
    site = site_at()
    votes = [vote for vote in make_votes(site, TRAFFIC) if vote.node != "n1"]
    votes.append(votes[0].model_copy(update={"offset_s": 80.0}))
    assert score(TRAFFIC, fitted(site, votes), direction=True).f1 == 1
    assert fitted(site, votes[:1]) == []
