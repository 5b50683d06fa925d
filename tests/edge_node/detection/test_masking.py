import numpy as np
import pytest

import passby
from edge_node.detection.counting_rule import CountingRule
from edge_node.detection.events import Block
from edge_node.detection.gate import Decision
from edge_node.detection.masking import MaskingFinder
from edge_node.detection.spectra import RATE_HZ, band_power
from passby.simulator import SimulatedNode, SimulatedPair, Simulation, Traffic
from passby.simulator.mixing import CAR_PEAK_DB, LEVEL_BAND_HZ, amplitude, frequencies_hz, noise
from testkit.heard_sites import without_geophones
from testkit.queue_scenes import blocks_of, joined, road_sound, uncounted_in
from testkit.real_clips import clip_at

CLEAR, DOUBTFUL = Decision(0, True, 0.99, -40), Decision(0, False, 0.6, -40)


def masked_by(stretches):
    finder = MaskingFinder()
    return [
        start_s
        for at, decisions in enumerate(stretches)
        for start_s, _ in finder.judge((10 * at, 10 * at + 10), decisions, False)
    ]


def in_noise(clip, level_db, flow=100):
    """Eight minutes of a road. The noise lasts from 200 to 400 s."""
    sound = road_sound(480, flow=flow).copy()
    gain = amplitude(CAR_PEAK_DB + level_db) / np.sqrt(band_power(clip, LEVEL_BAND_HZ).mean())
    sound[200 * RATE_HZ : 400 * RATE_HZ] += gain * joined([clip], 200)
    return sound


def hiss():
    return np.random.default_rng(0).normal(size=60 * RATE_HZ).astype(np.float32)


def test_lasting_doubt_is_masked_from_its_start_to_its_end():
    stretches = [[CLEAR]] * 10 + [[CLEAR, DOUBTFUL]] * 30 + [[CLEAR]] * 40
    assert masked_by(stretches) == list(range(100, 400, 10))


@pytest.mark.parametrize(
    "stretches",
    [
        [[CLEAR]] * 10 + [[DOUBTFUL]] * 4 + [[CLEAR]] * 10,
        [[CLEAR]] * 10 + ([[DOUBTFUL]] + [[]] * 15) * 200,
        [[DOUBTFUL]] * 100,
    ],
    ids=["a brief noise", "a quiet night", "no road"],
)
def test_doubt_that_is_brief_or_rare_or_far_from_any_traffic_masks_nothing(stretches):
    assert not masked_by(stretches)


def test_noise_that_drowns_a_quiet_road_masks_it_with_blocks_of_any_size():
    sound = in_noise(hiss(), 10)
    uncounted = uncounted_in(blocks_of(sound))
    [[start_s, end_s]] = uncounted.all
    assert (185 < start_s < 215, 385 < end_s < 425, len(uncounted.queues)) == (True, True, 0)
    assert uncounted_in(blocks_of(sound, 7001)).all.tolist() == [[start_s, end_s]]


@pytest.mark.parametrize("rule", [None, CountingRule()], ids=["untaught", "taught"])
def test_noise_that_leaves_the_passes_clear_masks_nothing(rule):
    assert not len(uncounted_in(blocks_of(in_noise(hiss(), -15)), rule=rule).all)


@pytest.mark.parametrize(("level_db", "masked_s"), [(40, 300), (10, 0)])
def test_wind_on_the_microphone_from_the_start_masks_only_a_road_that_it_hides(level_db, masked_s):
    sound = road_sound(300, flow=200)
    density = 1 / (1 + (frequencies_hz(len(sound), RATE_HZ) / 80) ** 4)
    wind = noise(density, RATE_HZ, np.random.default_rng(0))
    wind *= amplitude(CAR_PEAK_DB + level_db) / wind.std()
    masked = uncounted_in(blocks_of(sound + wind)).all
    assert np.diff(masked).sum() == pytest.approx(masked_s, abs=15)


def test_a_geophone_counts_on_in_noise_that_drowns_the_microphone():
    sound = in_noise(hiss(), 10)
    ground = Block("geophone", np.resize(hiss(), len(sound) // 10), RATE_HZ / 10, 0.0)
    assert not len(uncounted_in([ground, *blocks_of(sound)], ("geophone", "microphone")).all)


def test_real_gusts_mask_a_lone_node_but_not_one_of_a_site(data):
    sound = in_noise(clip_at(data / "ambience" / "wind-2.ogg"), 6)
    [[start_s, end_s]] = uncounted_in(blocks_of(sound)).all
    assert (180 < start_s < 260, 340 < end_s < 430) == (True, True)
    assert not len(uncounted_in(blocks_of(sound), is_alone=False).all)


def test_a_pair_counts_on_in_strong_wind():
    posts, pair = (SimulatedNode("n1", 0.0),), SimulatedPair(0.3, wind_db=25)
    scene = without_geophones(Simulation(240, 5, Traffic(300), posts, pair=pair))
    [block] = scene.blocks("n1", 240)
    paired = passby.detect(np.column_stack(block.tracks), rate_hz=block.rate_hz, pair_m=0.3)
    assert (len(paired), paired.spells) == (pytest.approx(len(scene.truth), abs=2), [])
