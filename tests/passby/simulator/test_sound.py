from dataclasses import replace

import numpy as np
import pytest

from edge_node.classification.gate_model import load_gate
from edge_node.detection.listener import passes_in
from passby.simulator import SimulatedNode, Simulation, Traffic
from passby.simulator.mixing import RATES_HZ
from testkit.scenes import TEST, VALIDATION, node_scene, site_scene, tampere_voice
from testkit.scoring import score

RATE_HZ = RATES_HZ["microphone"]
CARS = Traffic(flow=300, headway_s=8, mix=(("car", 1),))


def track(simulation, node_id="n1", channel="microphone", seconds=10.0):
    blocks = simulation.blocks(node_id, seconds)
    return np.concatenate([block.samples for block in blocks if block.channel == channel])


def around(samples, time_s, half_s=0.25):
    return samples[round((time_s - half_s) * RATE_HZ) : round((time_s + half_s) * RATE_HZ)]


def level_db(samples):
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE_HZ)
    spectrum = np.fft.rfft(samples, norm="forward")[(hertz > 200) & (hertz < 2300)]
    return 10 * np.log10(2 * np.sum(np.abs(spectrum) ** 2))


def heard_s(simulation, node_id="n1"):
    return [
        p.time_s
        for p in passes_in(simulation.blocks(node_id), simulation.voice.channels, load_gate())
    ]


@pytest.mark.parametrize("channel", RATES_HZ)
def test_sound_depends_on_the_seed_and_not_on_block_size(channel):
    whole = track(Simulation(30, 1), channel=channel)
    assert len(whole) == 30 * RATES_HZ[channel]
    assert np.array_equal(whole, track(Simulation(30, 1), channel=channel, seconds=0.37))
    assert not np.array_equal(whole, track(Simulation(30, 2), channel=channel))


def test_gains_differ_between_nodes_and_not_between_seeds():
    first, second = (
        [level_db(track(Simulation(10, seed, Traffic(0)), f"n{n}")) for n in range(1, 9)]
        for seed in (1, 2)
    )
    assert np.ptp(first) > 3
    assert first == pytest.approx(second, abs=0.3)


def test_a_node_hears_each_vehicle_as_it_passes():
    simulation = Simulation(180, 1, Traffic(300, headway_s=5))
    passing_s = [trip.time_at(90) for trip in simulation.truth]
    assert score(passing_s, heard_s(simulation, "n7")).f1 == 1


def test_engine_note_drops_by_the_doppler_shift():
    traffic = Traffic(300, speeds_kmh=(90, 90), mix=(("bus", 1),))
    simulation = Simulation(200, 1, traffic, (SimulatedNode("n1", 0),))
    ratios = np.arange(0.8, 1.3, 0.005)
    hertz = np.arange(40, 200, 0.25)
    fits = np.zeros(len(ratios))
    for trip in simulation.truth:
        sound = simulation.voice.sound(trip, simulation.posts[0], 0, "microphone")
        samples, peak_s = sound.render(), trip.offset_s - sound.start_s
        coming, going = (
            np.abs(np.fft.rfft(around(samples, peak_s + shift_s, 0.7), 4 * RATE_HZ))
            for shift_s in (-2, 2)
        )
        for index, ratio in enumerate(ratios):
            pair = coming[(4 * hertz * ratio).astype(int)], going[(4 * hertz).astype(int)]
            fits[index] += np.corrcoef(*pair)[0, 1]
    assert ratios[fits.argmax()] == pytest.approx((343 + 25) / (343 - 25), abs=0.015)


def test_ground_vibration_is_low_and_grows_with_weight():
    powers = {}
    for label in ("car", "container_truck"):
        felt = track(Simulation(120, 1, replace(CARS, mix=((label, 1),))), channel="geophone")
        spectrum = np.abs(np.fft.rfft(felt)) ** 2
        assert spectrum[: 100 * 120].sum() > 0.95 * spectrum.sum()
        powers[label] = spectrum.sum()
    assert powers["container_truck"] > 5 * powers["car"]


def test_node_faults():
    def with_node(**fault):
        return Simulation(60, 1, CARS, (SimulatedNode("n1", 0, **fault),))

    healthy = with_node()
    assert len(heard_s(healthy)) == len(healthy.truth) > 2
    noise_only = replace(healthy, traffic=Traffic(0))
    assert np.array_equal(track(with_node(deaf=True)), track(noise_only))
    late_s = np.subtract(heard_s(with_node(clock_offset_s=0.5)), heard_s(healthy))
    assert late_s == pytest.approx(0.5, abs=0.186)  # one FFT hop
    changed = track(with_node(gain_change_db=-20, gain_change_s=25))
    gains = np.where(np.arange(len(changed)) < 25 * RATE_HZ, 1, 0.1)
    assert np.allclose(changed, track(healthy) * gains)


def test_other_carriageway_is_heard_but_not_in_the_truth():
    quiet, far, near = (
        Simulation(60, 1, Traffic(0, far_flow=flow, far_separation_m=metres))
        for flow, metres in ((0, 10), (2000, 40), (2000, 10))
    )
    assert near.truth == []
    assert np.diff([level_db(track(each, "n2")) for each in (quiet, far, near)]).min() > 3


def test_a_disturbance_peaks_at_all_nodes_together():
    simulation = Simulation(120, 1, Traffic(0, disturbances_per_hour=200))
    powers = [
        (track(simulation, node_id).reshape(-1, RATE_HZ // 4) ** 2).sum(axis=1)
        for node_id in ("n2", "n6")
    ]
    lag = np.correlate(*np.log(powers / np.median(powers, axis=1)[:, None]), "full").argmax() - (
        len(powers[0]) - 1
    )
    assert simulation.truth == []
    assert powers[0].max() > 10 * np.median(powers[0])
    assert abs(lag) <= 1


def test_scene_has_peaks_at_one_level_20_db_over_the_noise(data):
    scene = node_scene(1, minutes=4)
    samples = track(scene)
    noise_db = level_db(track(replace(scene, traffic=Traffic(0))))
    rises_db = [level_db(around(samples, trip.offset_s)) - noise_db for trip in scene.truth]
    assert rises_db == pytest.approx([20] * len(rises_db), abs=5)
    assert np.diff([trip.offset_s for trip in scene.truth]).min() >= 3


def test_a_site_of_real_clips_has_a_clip_for_each_node_and_a_quieter_far_lane(data):
    scene = site_scene(1, Traffic(), TEST)
    sounds = [
        [
            scene.voice.sound(trip, post, i, "microphone").render()
            for i, post in enumerate(scene.posts)
        ]
        for trip in scene.truth
    ]
    assert len({round(float(each.std() / each.max()), 6) for each in sounds[0]}) == 8
    levels_db = np.array([[20 * np.log10(each.std()) for each in row] for row in sounds])
    assert levels_db[:, 1::2].mean() - levels_db[:, ::2].mean() == pytest.approx(4, abs=0.7)
    assert not set(TEST) & set(VALIDATION)
    assert len(tampere_voice(TEST).clips["car"]) > 30
