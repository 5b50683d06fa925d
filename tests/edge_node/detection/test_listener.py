import csv

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt

from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.detection.events import Block
from edge_node.detection.gate import Gate
from edge_node.detection.listener import Listener, passes_in
from edge_node.detection.spectra import RATE_HZ as ANALYSIS_HZ
from edge_node.detection.spectra import power_spectra, resample
from passby.offline.node_replay import votes_on
from testkit import noises
from testkit.level_peaks import ROAD_PROMINENCE_DB, level_peaks
from testkit.scenes import node_scene
from testkit.scoring import score
from tests.inputs.street_arrays import RATE_HZ, hiss, street


def blocks(channel, samples, size=RATE_HZ, start_s=0.0):
    return [
        Block(channel, samples[at : at + size], RATE_HZ, start_s + at / RATE_HZ)
        for at in range(0, len(samples), size)
    ]


def detect(**channels):
    stream = [block for name, samples in channels.items() for block in blocks(name, samples)]
    return list(passes_in(sorted(stream, key=lambda block: block.start_s), channels, load_gate()))


def times_of(passes):
    return [pass_.time_s for pass_ in passes]


def content(pass_):
    excerpt = {channel: samples.tobytes() for channel, samples in pass_.excerpt.items()}
    return pass_.time_s, pass_.level_db, pass_.ground_db, pass_.envelope_db, excerpt


def test_a_tone_keeps_its_frequency_and_power():
    tone = 0.5 * np.sin(2 * np.pi * 1001 * np.arange(RATE_HZ) / RATE_HZ, dtype="f")
    spectrum = power_spectra(resample(tone, RATE_HZ))[2]
    assert spectrum.argmax() * ANALYSIS_HZ / 1024 == pytest.approx(1001, abs=2.5)
    assert spectrum.sum() == pytest.approx(0.125, rel=0.01)


def test_two_channels_give_one_pass_for_each_vehicle():
    samples, times_s = street()
    passes = detect(**samples)
    assert times_of(passes) == pytest.approx(times_s, abs=0.5)
    assert all(set(pass_.excerpt) == {"microphone", "geophone"} for pass_ in passes)


@settings(max_examples=8)
@given(st.integers(500, 1_500_000), st.integers(500, 1_500_000), st.floats(-20, 20))
def test_passes_depend_on_neither_block_size_nor_order(sound_size, ground_size, lag_s):
    samples, _ = street()
    stream = blocks("microphone", samples["microphone"], sound_size)
    stream += blocks("geophone", samples["geophone"], ground_size)
    stream.sort(key=lambda block: block.start_s + lag_s * (block.channel == "geophone"))
    assert [*map(content, passes_in(stream, samples, load_gate()))] == [
        *map(content, detect(**samples))
    ]


@pytest.mark.parametrize("microphone", [np.zeros(60 * RATE_HZ, "f"), hiss(60)])
def test_the_geophone_finds_what_a_dead_microphone_misses(microphone):
    samples, times_s = street()
    passes = detect(microphone=microphone, geophone=samples["geophone"])
    assert times_of(passes) == pytest.approx(times_s, abs=1)
    assert all(set(pass_.excerpt) == {"geophone"} for pass_ in passes)


def test_a_geophone_that_flickers_by_one_count_makes_no_pass():
    busy = np.repeat(np.arange(20) % 3 == 1, 3 * RATE_HZ)
    assert detect(geophone=np.round(hiss(60, 0.3) * busy) / 32768) == []


def test_passes_wait_for_a_silent_channel_until_it_is_lost():
    samples, times_s = street()
    listener = Listener(samples, load_gate())
    assert listener.push(Block("microphone", samples["microphone"], RATE_HZ, 0.0)) == []
    assert times_of(listener.lose("geophone")) == pytest.approx(times_s, abs=0.5)


def pairs(gap_s, quieter_db=0):
    """Ten pairs of passes on a fast road, made by other code than the training scenes."""
    seconds = np.arange(150 * RATE_HZ, dtype="f") / RATE_HZ
    times_s = [first_s + later_s for first_s in range(8, 148, 14) for later_s in (0, gap_s)]
    powers = [1, 10 ** (-quieter_db / 10)] * 10
    swell = sum(p / (1 + ((seconds - t) / 0.4) ** 2) for t, p in zip(times_s, powers, strict=True))
    tyres = sosfilt(
        butter(1, (300, 1400), "band", fs=RATE_HZ, output="sos"), hiss(150, 0.1, seed=3)
    )
    return np.float32(tyres * np.sqrt(swell)) + hiss(150), times_s


@pytest.mark.parametrize(("gap_s", "quieter_db"), [(1.2, 0), (1.5, 5), (2.5, 8)])
def test_both_vehicles_of_a_close_pair_are_found_from_the_start(gap_s, quieter_db):
    sound, times_s = pairs(gap_s, quieter_db)
    assert times_of(detect(microphone=sound)) == pytest.approx(times_s, abs=0.3)


def test_the_gain_changes_no_pass_even_when_it_is_turned_midway():
    sound, times_s = pairs(2)
    sound[round(72.5 * RATE_HZ) :] *= 0.05
    assert times_of(detect(microphone=sound)) == pytest.approx(times_s, abs=0.3)


def test_a_pass_is_given_out_within_three_seconds():
    samples, times_s = street()
    listener = Listener(["microphone"], load_gate())
    delays_s = [
        block.start_s + 0.1 - pass_.time_s
        for block in blocks("microphone", samples["microphone"], RATE_HZ // 10)
        for pass_ in listener.push(block)
    ]
    assert len(delays_s) == len(times_s)
    assert max(delays_s) < 2.9


def test_time_is_kept_across_a_gap():
    samples, times_s = street()
    sound = samples["microphone"]
    stream = blocks("microphone", sound) + blocks("microphone", sound, start_s=1000.0)
    expected_s = [*times_s, *(times_s + 1000)]
    assert times_of(passes_in(stream, ["microphone"], load_gate())) == pytest.approx(
        expected_s, abs=0.5
    )


def test_noise_that_sets_in_is_no_pass_and_hides_none():
    samples, times_s = street()
    rain = hiss(60, 6e-3)
    sound = np.concatenate([hiss(30, seed=1), rain[::-1], rain + samples["microphone"]])
    assert times_of(detect(microphone=sound)) == pytest.approx(times_s + 90, abs=0.7)


@pytest.mark.parametrize("kind", [noises.bells, noises.knocks, noises.thunder])
def test_other_sounds_are_no_passes(kind):
    random = np.random.default_rng(99)
    sounds = [np.pad(kind(random), 3 * ANALYSIS_HZ) for _ in range(10)]
    sound = np.concatenate([each / each.std() for each in sounds])
    block = Block("microphone", random.normal(sound, 0.05).astype("f"), ANALYSIS_HZ, 0.0)
    assert len(level_peaks(block.samples, ANALYSIS_HZ)) >= 8
    assert len(list(passes_in([block], ["microphone"], load_gate()))) <= 1


PIECES = st.tuples(
    st.sampled_from(["microphone", "geophone"]),
    st.floats(0.001, 4),
    st.sampled_from([0, 1e-9, 1e-3, 1, 1e9]),
    st.sampled_from([0, 0, 0, 0.1, 7]),
)


@settings(max_examples=60)
@given(st.lists(PIECES, min_size=8, max_size=30))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_bursts_silences_and_gaps_give_valid_votes_in_order(pieces):
    stream, ends_s = [], {"microphone": 0.0, "geophone": 0.0}
    for channel, seconds, level, gap_s in pieces:
        samples = hiss(seconds / 4, level)
        stream.append(Block(channel, samples, RATE_HZ / 4, ends_s[channel] + gap_s))
        ends_s[channel] += gap_s + len(samples) / (RATE_HZ / 4)
    gate = load_gate()
    gate.decide = lambda *candidate: Gate.decide(gate, *candidate)._replace(is_pass=True)
    passes = passes_in(stream, ends_s, gate)
    times_s = [vote.offset_s for vote in votes_on(passes, "n1", Model.starter())]
    assert times_s == sorted(times_s)
    assert all(0 <= time_s <= max(ends_s.values()) for time_s in times_s)


def test_real_passes_are_counted(data):
    scene = node_scene(seed=11)
    assert (
        score(scene.truth, times_of(passes_in(scene.blocks("n1"), ["microphone"], load_gate()))).f1
        >= 0.97
    )


def test_a_real_road_is_counted_better_than_by_level_peaks(data):
    with (data / "road" / "hour08.csv").open(newline="") as file:
        truth = list(csv.DictReader(file))
    sound, rate_hz = soundfile.read(data / "road" / "hour08.ogg", dtype="float32")
    assert rate_hz == RATE_HZ
    ours = score(truth, times_of(detect(microphone=sound)))
    assert ours.f1 > max(0.94, score(truth, level_peaks(sound, rate_hz, ROAD_PROMINENCE_DB)).f1)
