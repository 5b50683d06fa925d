import numpy as np
import pytest

from passby.simulator import Simulation, Traffic, row_of_posts
from roadside.errors import UserError

POSITIONS_M = [post.position_m for post in row_of_posts()]


def trips(seconds=3600, **traffic):
    return Simulation(seconds, 1, Traffic(**traffic)).truth


def node_times(some):
    return np.array([[trip.time_at(position_m) for position_m in POSITIONS_M] for trip in some])


@pytest.mark.parametrize(
    "traffic",
    [{}, {"flow": 1200}, {"flow": 1800}, {"platoon_share": 0.6}, {"acceleration_m_s2": 1.5}],
    ids=str,
)
def test_flow_is_as_asked_and_headway_holds_at_every_node(traffic):
    some = trips(**traffic)
    assert len(some) == pytest.approx(traffic.get("flow", 500), rel=0.12)
    assert np.diff(node_times(some), axis=0).min() >= 1.998


def test_truth_is_the_time_mid_site_and_the_mean_speed():
    for trip in trips(300, backward_flow=400, acceleration_m_s2=1, stopping_share=0.2):
        assert trip.time_at(52.5) == pytest.approx(trip.offset_s)
        speed_kmh = 3.6 * 105 / (trip.time_at(105) - trip.time_at(0))
        assert speed_kmh == pytest.approx(trip.speed_kmh * trip.heading)


def test_default_is_one_way_within_35_to_70():
    some = trips()
    assert {trip.direction for trip in some} == {"forward"}
    assert {trip.label for trip in some} == {"car", "bus", "truck", "container_truck"}
    assert all(35 <= trip.speed_kmh <= 70 for trip in some)


def test_platoons_follow_closely():
    gaps_s = np.diff([trip.offset_s for trip in trips(platoon_share=0.6)])
    assert 0.5 < np.mean(gaps_s < 3) < 0.7


def test_overtakers_change_lane_and_order():
    some = trips(600, flow=900, speeds_kmh=(10, 130), overtaking=True)
    assert np.diff(node_times(some), axis=0).min() < 0
    assert all((trip.lateral_m < 0) == (trip.manoeuvre == "overtaking") for trip in some)


def test_a_queue_is_slow_and_then_clears():
    some = trips(900, queue_s=(200, 500))
    assert all(trip.speed_kmh < 16 for trip in some if 350 < trip.offset_s < 480)
    assert all(trip.speed_kmh >= 35 for trip in some if not 200 < trip.offset_s < 650)
    assert sum(trip.manoeuvre == "queueing" for trip in some) > 30


def test_abnormal_drivers_match_their_manoeuvre():
    some = trips(wrong_way_share=0.1, stopping_share=0.1, hard_braking_share=0.1)
    for trip, steps_s in zip(some, np.abs(np.diff(node_times(some))), strict=True):
        assert (trip.direction == "backward") == (trip.manoeuvre == "wrong_way")
        assert (steps_s.max() > 7) == (trip.manoeuvre == "stopping")
        assert (steps_s.max() > 2 * steps_s.min()) == (
            trip.manoeuvre in ("stopping", "hard_braking")
        )
    assert len({trip.manoeuvre for trip in some}) == 4


def test_impossible_flow_is_refused():
    with pytest.raises(UserError, match="at most 1800"):
        Traffic(flow=2000)
