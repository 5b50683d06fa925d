import numpy as np
import pytest

import passby
from central_hub.counts.interruptions import Uncounted
from edge_node.detection.spectra import RATE_HZ
from passby.simulator.mixing import frequencies_hz, noise
from testkit.queue_scenes import (
    VALIDATION,
    assembled_queue,
    blocks_of,
    idling_clips,
    joined,
    road_sound,
    uncounted_in,
)
from testkit.real_clips import clip_at, listed
from testkit.stereo_clips import SPACING_M, city_street


def queue_sound():
    return road_sound(200, flow=900, queue_s=(0, 900))[20 * RATE_HZ : -20 * RATE_HZ]


def queues_in(blocks):
    uncounted = uncounted_in(blocks)
    assert uncounted.queues.tolist() == uncounted.all.tolist()
    return uncounted.queues.tolist()


@pytest.mark.parametrize("gain", [0.03, 3])
def test_a_recording_that_is_all_queue_is_flagged_from_end_to_end_at_any_gain(gain):
    assert queues_in(blocks_of(gain * queue_sound())) == [[0, 160]]


def test_a_queue_amid_free_flow_is_found_alike_with_blocks_of_any_size():
    free = road_sound(120, flow=900)
    sound = np.r_[free, queue_sound(), free]
    [[start_s, end_s]] = found = queues_in(blocks_of(sound, len(sound)))
    assert 85 <= start_s <= 120
    assert 280 <= end_s <= 315
    assert queues_in(blocks_of(sound, 3001)) == found


def test_a_wait_of_a_minute_is_no_queue():
    free = road_sound(120, flow=900)
    assert not queues_in(blocks_of(np.r_[free, queue_sound()[: 55 * RATE_HZ], free]))


def test_a_queue_heard_in_short_files_does_not_cover_the_time_between_them():
    files = queue_sound()[: 159 * RATE_HZ].reshape(3, -1)
    blocks = (block for at, file in enumerate(files) for block in blocks_of(file, start_s=300 * at))
    assert queues_in(blocks) == [[0, 53], [300, 353], [600, 653]]


def test_dense_free_flow_is_no_queue():
    assert not queues_in(blocks_of(road_sound(150, flow=1200, backward_flow=1200)))


@pytest.mark.parametrize("mains_hz", [0, 50, 60])
def test_a_slowly_changing_rumble_is_no_queue_with_or_without_mains_hum(mains_hz):
    times_s = np.arange(150 * RATE_HZ) / RATE_HZ
    rumble = noise(
        (frequencies_hz(len(times_s), RATE_HZ) + 30) ** -2, RATE_HZ, np.random.default_rng(0)
    )
    rumble *= (1 + 0.4 * np.sin(times_s / 5)) / rumble.std()
    hum = sum(np.sin(2 * np.pi * order * mains_hz * times_s) / order for order in range(1, 6))
    assert not queues_in(blocks_of(0.01 * rumble + 0.005 * hum))


def test_real_engines_are_a_queue(data):
    [[start_s, end_s]] = queues_in(blocks_of(assembled_queue(1, 150, speed_kmh=4)))
    assert end_s - start_s > 135


@pytest.mark.parametrize("seed", [8, 18], ids=["a line near the mains'", "weak lines"])
def test_real_engines_that_stand_still_are_a_queue_from_a_cold_start(data, seed):
    assert queues_in(blocks_of(assembled_queue(seed, 150, 0, VALIDATION))) == [[0, 150]]


def test_an_engine_that_idles_by_a_quiet_road_masks_it_but_is_no_queue(data):
    quiet, engine = road_sound(360, flow=60).copy(), joined(idling_clips(VALIDATION)[:1], 140)
    quiet[-len(engine) :] += 0.02 * engine
    uncounted = uncounted_in(blocks_of(quiet))
    [[start_s, end_s]] = uncounted.all
    assert (180 < start_s < 240, end_s, len(uncounted.queues)) == (True, 360, 0)


def test_a_queue_that_moves_is_a_queue_on_a_quiet_road_too():
    quiet = road_sound(360, flow=60)[: 220 * RATE_HZ]
    [[start_s, end_s]] = queues_in(blocks_of(np.r_[quiet, queue_sound()]))
    assert (180 < start_s < 240, end_s) == (True, 380)


def test_real_rain_and_wind_beside_a_quiet_road_are_no_queue(data):
    quiet = road_sound(120, flow=60)
    for row in listed("ambience"):
        if row["sound"] in ("rain", "wind", "crickets"):
            weather = joined([clip_at(row["path"])], 120)
            sound = quiet + weather * quiet.std() / weather.std()
            votes = passby.detect(sound, rate_hz=RATE_HZ)
            uncounted = Uncounted.of(votes.spells)
            assert not len(uncounted.queues), row
            assert len(uncounted.all) <= (len(votes) != 1), "only a wrong count may be masked"


def test_an_engine_that_idles_while_traffic_goes_on_passing_is_no_queue(data):
    busy, engine = road_sound(480, flow=300).copy(), joined(idling_clips(VALIDATION)[:1], 240)
    busy[-len(engine) :] += 0.01 * engine
    uncounted = uncounted_in(blocks_of(busy))
    assert (len(uncounted.all), len(uncounted.queues)) == (1, 0)


@pytest.mark.parametrize("pair_m", [None, SPACING_M])
def test_real_city_streets_are_no_queue(data, pair_m):
    street = city_street("validation", 1, 300)
    votes = passby.detect(street if pair_m else street[:, 0], rate_hz=RATE_HZ, pair_m=pair_m)
    assert not len(Uncounted.of(votes.spells).queues)
