import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_node.detection.events import Block
from edge_node.detection.ground_decimator import FLAT_HZ
from edge_node.detection.resampling import Resampler
from edge_node.detection.spectra import RATE_HZ, resample


def ground(samples, rate_hz, cuts=()):
    parts = np.split(np.float32(samples), sorted(cuts))
    blocks = [Block("geophone", part, rate_hz, 0.0) for part in parts if len(part)]
    resampler = Resampler(blocks[0])
    return np.concatenate([resampler.push(block)[0] for block in blocks] + resampler.finish())


def tone(hertz, rate_hz, seconds=2.3):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate_hz)) / rate_hz)


@pytest.mark.parametrize("rate_hz", [1000, 5000, 8000, 20_000, 22_050, 48_000, 96_000, 20_001])
def test_a_geophone_s_band_is_as_in_a_clip(rate_hz):
    top_hz = min(FLAT_HZ, 0.4 * rate_hz)
    samples = 0.3 + tone(11, rate_hz) + tone(97, rate_hz) + tone(top_hz, rate_hz)
    heard, clip = ground(samples, rate_hz), resample(np.float32(samples), rate_hz)
    assert len(heard) == len(clip)
    assert heard[500:-500] == pytest.approx(clip[500:-500], abs=1e-3)


@pytest.mark.parametrize("hertz", [RATE_HZ - FLAT_HZ, 4400, RATE_HZ - 30, RATE_HZ + 60, 9900])
def test_nothing_folds_back_into_a_geophone_s_band(hertz):
    assert np.abs(ground(tone(hertz, 20_000), 20_000)[500:-500]).max() < 10 ** (-110 / 20)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 130_000), max_size=12), st.sampled_from([8000, 20_000, 44_100]))
def test_a_geophone_s_samples_do_not_depend_on_the_blocks(cuts, rate_hz):
    samples = np.random.default_rng(0).normal(size=130_000)
    assert np.array_equal(ground(samples, rate_hz, cuts), ground(samples, rate_hz))
