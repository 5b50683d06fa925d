import numpy as np
import pytest

from central_hub.counts.coverage import merge_intervals
from edge_node.capture.monitor import SensorMonitor
from edge_node.capture.source import Lost
from edge_node.classification.gate_model import load_gate
from edge_node.detection.events import Block
from roadside.errors import UserError
from testkit.live_node import RATE_HZ
from tests.inputs.street_recording import street_sound

BOTH = ("microphone", "geophone")
UNPLUGGED = UserError("adc", "is gone", "Plug it in")


def play(monitor, from_s, until_s, channels=("microphone",), change=lambda samples: samples):
    passes = []
    for second in range(from_s, until_s):
        for channel in channels:
            samples = street_sound()[second * RATE_HZ :][:RATE_HZ, BOTH.index(channel)] / 32768
            passes += monitor.push(Block(channel, change(samples.astype("f")), RATE_HZ, second))
    return passes


def test_a_gap_is_recorded_and_not_observed():
    monitor = SensorMonitor(["microphone"], load_gate())
    play(monitor, 0, 20)
    monitor.push(Lost("microphone", UNPLUGGED))
    assert monitor.listening_since_s is None
    assert monitor.status("microphone").fault == str(UNPLUGGED)
    play(monitor, 30, 40)
    play(monitor, 45, 60)
    monitor.finish()
    status = monitor.status("microphone")
    assert (status.state, status.fault, status.gaps, status.gap_s) == ("ok", None, 2, 15)
    assert monitor.observed() == [(0, 20), (30, 40), (45, 60)]
    assert monitor.observed() == []


@pytest.mark.parametrize(("lost", "left"), [BOTH, BOTH[::-1]])
def test_one_sensor_goes_on_without_the_other(lost, left):
    monitor = SensorMonitor(BOTH, load_gate())
    play(monitor, 0, 10, BOTH)
    monitor.push(Lost(lost, UNPLUGGED))
    assert len([pass_ for pass_ in play(monitor, 10, 60, [left]) if pass_.time_s > 15]) >= 3
    monitor.finish()
    assert monitor.observed() == [(0, 60)]


def test_a_flat_line_is_reported_and_not_observed():
    monitor = SensorMonitor(["microphone"], load_gate())
    play(monitor, 0, 10)
    play(monitor, 10, 40, change=lambda samples: np.full_like(samples, 0.1))
    assert monitor.status("microphone").state == "flat"
    play(monitor, 40, 60)
    monitor.finish()
    assert monitor.status("microphone").state == "ok"
    assert monitor.observed() == [(0, 10), (40, 60)]


def hiss(level_db):
    random = np.random.default_rng(0)
    return lambda samples: random.normal(0, 10 ** (level_db / 20), len(samples)).astype("f")


def listen_to(monitor, from_s, until_s, sound):
    for second in range(from_s, until_s):
        monitor.push(Block("microphone", sound(np.empty(RATE_HZ)), RATE_HZ, second))


@pytest.mark.parametrize(("level_db", "state"), [(-85, "flat"), (-50, "ok")])
def test_an_input_with_no_microphone_from_the_start_is_not_observed(level_db, state):
    monitor = SensorMonitor(["microphone"], load_gate())
    listen_to(monitor, 0, 100, hiss(level_db))
    assert monitor.status("microphone").state == state
    assert (monitor.observed()[-1][1] <= 31) == (state == "flat")


@pytest.mark.parametrize(("fall_db", "state"), [(15, "flat"), (3, "ok")])
def test_a_microphone_that_leaves_only_hiss_is_told_from_a_quiet_road(fall_db, state):
    monitor, quietest_db = SensorMonitor(["microphone"], load_gate()), 0.0
    for second in range(60):
        play(monitor, second, second + 1)
        quietest_db = min(quietest_db, monitor.status("microphone").level_db)
    listen_to(monitor, 60, 160, hiss(quietest_db - fall_db))
    assert monitor.status("microphone").state == state
    assert (monitor.observed()[-1][1] <= 91) == (state == "flat")
    listen_to(monitor, 160, 163, hiss(quietest_db))
    assert monitor.status("microphone").state == "ok"


def test_a_clipping_sensor_counts_but_is_kept_from_the_model():
    monitor = SensorMonitor(BOTH, load_gate())
    passes = play(monitor, 0, 20, BOTH)
    passes += play(monitor, 20, 60, BOTH, lambda samples: (samples * 100).clip(-1, 1))
    assert len(passes) == len(play(SensorMonitor(BOTH, load_gate()), 0, 60, BOTH))
    status = monitor.status("microphone")
    assert status.state == "clipping"
    assert status.clipped_share > 0.01
    assert "microphone" in passes[0].excerpt
    assert "microphone" not in passes[-1].excerpt


@pytest.mark.parametrize("patched", [False, True])
@pytest.mark.parametrize(
    ("lost_s", "state", "words", "observed_s"),
    [
        (0.005, "ok", "None", 59.7),
        (0.04, "ok", "over 1%", 57.6),
        (0.09, "lost", "over 5%", 2),
        (0.2, "lost", "over 5%", 2),
    ],
)
def test_short_losses_show_in_health_and_coverage(patched, lost_s, state, words, observed_s):
    monitor = SensorMonitor(["microphone"], load_gate())
    for second in range(60):
        samples = (street_sound()[second * RATE_HZ :][:RATE_HZ, 0] / 32768).astype("f")
        block = Block("microphone", samples, RATE_HZ, second, patched_s=lost_s)
        if not patched:
            kept = samples[round(lost_s * RATE_HZ) :]
            block = Block("microphone", kept, RATE_HZ, second + lost_s, follows=False)
        monitor.push(block)
    monitor.finish()
    status = monitor.status("microphone")
    assert (status.state, words in str(status.fault)) == (state, True)
    assert status.lost_share == pytest.approx(lost_s, rel=0.05)
    assert status.gap_s + status.patched_s == pytest.approx(60 * lost_s, rel=0.05)
    assert np.diff(merge_intervals(monitor.observed())).sum() == pytest.approx(observed_s, abs=1.1)


def test_a_sensor_that_stops_losing_samples_is_observed_again():
    monitor = SensorMonitor(["microphone"], load_gate())
    for second in range(10):
        monitor.push(
            Block(
                "microphone", np.arange(RATE_HZ, dtype="f") % 2 / 9, RATE_HZ, second, patched_s=0.5
            )
        )
    assert monitor.listening_since_s is None
    play(monitor, 10, 60)
    monitor.finish()
    assert monitor.status("microphone").fault is None
    assert monitor.observed()[-1] == pytest.approx((36, 60), abs=1)


def test_the_level_and_the_noise_floor_follow_the_gain():
    loud, quiet = (
        SensorMonitor(["microphone"], load_gate()),
        SensorMonitor(["microphone"], load_gate()),
    )
    play(loud, 0, 30)
    play(quiet, 0, 30, change=lambda samples: samples / 10 + 0.3)
    one, other = loud.status("microphone"), quiet.status("microphone")
    assert one.level_db - other.level_db == pytest.approx(20, abs=0.2)
    assert one.floor_db - other.floor_db == pytest.approx(20, abs=0.2)
