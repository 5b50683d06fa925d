import numpy as np
import pytest

from edge_node.capture.sample_clock import SampleClock


def errors_s(taken_s, arrived_s):
    """Blocks of 400 samples at a nominal 1600 Hz; `taken_s` is when each one's last was taken."""
    clock = SampleClock(1600)
    starts_s = np.array([clock.stamp(400, at_s) for at_s in np.maximum.accumulate(arrived_s)])
    assert (np.diff(starts_s) > 0.2).all()
    return starts_s - (taken_s - np.median(np.diff(taken_s)))


def jitter_s(count):
    return np.random.default_rng(4).exponential(0.015, count)


@pytest.mark.parametrize("error", [0, 50e-6, -50e-6, 0.045, -0.045])
def test_time_follows_a_drifting_device_through_jitter(error):
    taken_s = 100 + np.arange(1, 14_400) * 0.25 / (1 + error)
    errors = errors_s(taken_s, taken_s + jitter_s(len(taken_s)))
    assert np.abs(errors).max() < 0.3
    assert np.abs(errors[240:]).max() < 0.01


def test_a_backlog_read_late_keeps_its_true_time():
    taken_s = np.arange(1, 400) * 0.25
    arrived_s = np.where((taken_s > 50) & (taken_s < 58), 58, taken_s) + jitter_s(len(taken_s))
    assert np.abs(errors_s(taken_s, arrived_s)[100:]).max() < 0.02


def test_a_first_block_that_came_late_is_corrected():
    taken_s = np.arange(1, 400) * 0.25
    assert np.abs(errors_s(taken_s, np.maximum(taken_s, 1.2))[120:]).max() < 0.01


def test_samples_lost_without_notice_become_a_jump():
    taken_s = np.arange(1, 400) * 0.25
    taken_s[200:] += 1.5
    assert np.abs(errors_s(taken_s, taken_s + jitter_s(len(taken_s)))[220:]).max() < 0.02


def test_after_an_overflow_time_is_right_at_once():
    clock = SampleClock(1600)
    assert clock.stamp(400, 10.25) == 10.0
    clock.restart()
    assert clock.stamp(400, 13.25) == 13.0
