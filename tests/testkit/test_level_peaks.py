import numpy as np
import pytest

from testkit.level_peaks import level_peaks


def street(passes_s, rate_hz):
    """Noise that rises by 20 dB as each vehicle passes."""
    time_s = np.arange(40 * rate_hz) / rate_hz
    power = 1 + sum(100 / (1 + ((time_s - at_s) / 0.3) ** 2) for at_s in passes_s)
    return np.random.default_rng(0).normal(size=len(time_s)) * np.sqrt(power)


@pytest.mark.parametrize("rate_hz", [4960, 20_000])
def test_each_pass_is_found_once_even_close_behind_another(rate_hz):
    passes_s = [5, 20, 21.5, 33]
    assert level_peaks(street(passes_s, rate_hz), rate_hz) == pytest.approx(passes_s, abs=0.1)


def test_steady_noise_and_a_loud_rumble_are_not_counted():
    time_s = np.arange(40 * 8000) / 8000
    rumble = 30 * np.sin(2 * np.pi * 40 * time_s) * np.exp(-((time_s - 20) ** 2))
    assert level_peaks(street([], 8000) + rumble, 8000) == []
