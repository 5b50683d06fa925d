import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_node.capture.monitor import SensorMonitor
from edge_node.classification.gate_model import load_gate
from edge_node.detection.events import Block
from edge_node.detection.listener import Listener, passes_in
from edge_node.detection.pair.movement import Movement
from passby.simulator.pair import from_fixed_place
from roadside.site.sensors import Pair
from testkit.live_node import RATE_HZ
from testkit.scoring import score
from tests.inputs.pair_street import ARRIVALS, LANES_M, pair_sound

PAIR = Pair(0.3, LANES_M)
LONE_S = [5, 12, 28, 35]


def tracks(spacing_m=0.3):
    return (pair_sound(spacing_m).T[:2] / 32768).astype(np.float32)


def blocks_of(first, second, pair=PAIR, length=12 * RATE_HZ):
    for at in range(0, len(first), length):
        part = slice(at, at + length)
        yield Block("microphone", first[part], RATE_HZ, at / RATE_HZ, second[part], pair)


def passes_of(*arguments, **options):
    return list(passes_in(blocks_of(*arguments, **options), ["microphone"], load_gate()))


def measures(passes):
    return [(one.time_s, one.movement, one.level_db, one.envelope_db) for one in passes]


def hiss(like, level=1e-5):
    return np.random.default_rng(0).normal(0, level, len(like)).astype(np.float32)


@pytest.mark.parametrize("spacing_m", [0.3, 0.5])
def test_each_vehicle_is_one_pass_with_its_direction_and_speed(spacing_m):
    passes = passes_of(*tracks(spacing_m), Pair(spacing_m, LANES_M))
    assert len(passes) == len(ARRIVALS)
    for arrival in ARRIVALS:
        near = [one.movement for one in passes if abs(one.time_s - arrival.offset_s) < 0.6]
        [movement] = [one for one in near if one.direction == arrival.direction]
        assert abs(movement.speed_kmh - arrival.speed_kmh) < 3 * movement.speed_sd_kmh
        assert movement.speed_sd_kmh < 0.13 * arrival.speed_kmh


def test_swapped_microphones_turn_every_direction_and_no_lanes_give_no_speed():
    first, second = tracks()
    passes = passes_of(second, first, Pair(0.3))
    turned = {"forward": "backward", "backward": "forward"}
    found = [
        {"offset_s": one.time_s, "direction": turned[one.movement.direction]} for one in passes
    ]
    assert score(ARRIVALS, found, direction=True).f1 == 1
    assert {one.movement.speed_kmh for one in passes} == {None}


@settings(max_examples=4)
@given(st.integers(2000, 100_000))
def test_the_size_of_the_blocks_changes_nothing(length):
    assert measures(passes_of(*tracks(), length=length)) == measures(passes_of(*tracks()))


def test_a_pass_comes_within_four_seconds_and_never_before_the_settled_time():
    listener, settled_s, delays_s = Listener(["microphone"], load_gate()), -np.inf, []
    for block in blocks_of(*tracks(), length=RATE_HZ // 4):
        for one in listener.push(block):
            assert one.time_s >= settled_s
            delays_s.append(block.start_s + 0.25 - one.time_s)
        settled_s = listener.settled_s()
    assert len(delays_s) == len(ARRIVALS)
    assert max(delays_s) < 4


@pytest.mark.parametrize("delay_s", [-6e-4, 2e-4])
def test_the_sound_of_vehicles_from_a_fixed_place_is_no_pass(delay_s):
    first, _ = tracks()
    assert passes_of(*from_fixed_place(first, delay_s, RATE_HZ).T) == []


@pytest.mark.parametrize(
    ("fault", "damage"),
    [
        ("first_silent", lambda first, second: (0 * first, second)),
        ("second_silent", lambda first, second: (first, hiss(first))),
        ("copies", lambda first, second: (first, first / 2 + hiss(first))),
    ],
)
def test_a_faulty_pair_says_so_and_counts_with_one_microphone(fault, damage):
    passes = passes_of(*damage(*tracks()))
    working = Block("microphone", tracks()[int(fault == "first_silent")], RATE_HZ, 0.0)
    alone = [one.time_s for one in passes_in([working], ["microphone"], load_gate())]
    assert [one.time_s for one in passes] == pytest.approx(alone, abs=0.1)
    assert score(LONE_S, alone).recall >= (0.75 if fault == "first_silent" else 1)
    assert {(one.pair_fault, one.movement) for one in passes} == {(fault, None)}
    assert all(one.excerpt["microphone"].std() > 1e-3 for one in passes)


def test_a_microphone_that_dies_and_comes_back_shows_in_the_status():
    first, second = tracks()
    first[8 * RATE_HZ : 24 * RATE_HZ] = 0
    monitor, faults, passes = SensorMonitor(["microphone"], load_gate()), [], []
    for block in blocks_of(first, second, length=RATE_HZ):
        passes += monitor.push(block)
        faults.append(monitor.status("microphone").fault)
        assert monitor.status("microphone").state == "ok"
    assert (faults[7], faults[30]) == (None, None)
    assert "first microphone is silent" in faults[10]
    lone = [[one for one in passes if abs(one.time_s - time_s) < 1] for time_s in (5, 20, 28, 35)]
    assert [one.movement is not None for [one] in lone] == [True, False, True, True]


def test_reversed_polarity_is_corrected_and_reported():
    first, second = tracks()
    passes = passes_of(first, -second)
    found = [{"offset_s": one.time_s, "direction": one.movement.direction} for one in passes]
    assert score(ARRIVALS, found, direction=True).f1 == 1
    assert {one.pair_fault for one in passes} == {"reversed"}


def test_a_pair_that_never_draws_a_curve_ends_by_counting_with_one():
    first, _ = tracks()
    passes = passes_of(*from_fixed_place(np.tile(first, 4), 3e-4, RATE_HZ).T)
    assert {one.pair_fault for one in passes} == {"no_curves"}
    assert score([120 + time_s for time_s in LONE_S], [one.time_s for one in passes]).recall == 1


@pytest.mark.parametrize("length", [1, 3000, 30_000])
def test_a_very_short_or_silent_stream_gives_nothing(length):
    assert passes_of(*np.zeros((2, length), np.float32)) == []


def test_a_poor_curve_or_an_impossible_speed_gives_no_speed():
    assert Movement("forward", 2.0, 5.0, 0.12).speed_sd_kmh == pytest.approx(36 * 0.13, abs=0.1)
    assert Movement("forward", None, 5.0).speed_kmh is None
    assert Movement("forward", 12.0, 10.0).speed_sd_kmh is None
