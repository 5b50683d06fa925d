import json
import re
from threading import Event

import numpy as np
import pytest
import soundfile

import passby
from central_hub.delivery.health import node_health
from edge_node.capture.capture import sources_for
from edge_node.capture.playback import PlaybackStart, play_files
from edge_node.classification.model import Model
from edge_node.recordings import dated_blocks, pieces
from edge_node.recordings.reading import recorded_blocks
from edge_node.recordings.recorder import Recorder
from passby.checks.pair import check_recorded_pair
from passby.offline.survey.live import listen
from passby.offline.survey.store import open_survey, read_survey
from roadside.messages.node_status import NodeStatus, SensorStatus
from roadside.site import Node
from roadside.site.sensors import Sensor
from roadside.system.clock import boot_s
from testkit import stereo_clips
from testkit.live_node import RATE_HZ
from testkit.rigs import Digitiser, frames_of
from testkit.scoring import score
from tests.commands import run
from tests.inputs.pair_street import ARRIVALS, LANES_M, pair_sound

OPTIONS = ("--pair", 0.3, "--lanes", *LANES_M)


def write(path, sound):
    soundfile.write(path, sound, RATE_HZ)
    return path


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    return write(tmp_path_factory.mktemp("pair") / "street.wav", pair_sound())


@pytest.fixture(scope="module")
def votes(street):
    return passby.detect(street, pair_m=0.3, lanes_m=LANES_M)


def assert_alike(found, votes):
    match = score(votes, found, 0.2, direction=True)
    assert match.f1 == 1
    assert match.speed_error_kmh < 2


def test_replay_gives_directions_and_speeds_beside_the_geophone(street):
    printed = run("replay", street, *OPTIONS, "--geophone-channel", 3, "--json").stdout
    found = list(map(json.loads, printed.splitlines()))
    match = score(ARRIVALS, found, direction=True)
    assert (match.f1, match.speed_error_kmh < 4) == (1, True)
    assert all(vote["ground_db"] for vote in found)


def test_an_array_and_a_file_in_pieces_give_the_same(street, votes, monkeypatch):
    assert_alike(passby.detect(pair_sound(), rate_hz=RATE_HZ, pair_m=0.3, lanes_m=LANES_M), votes)
    monkeypatch.setattr(dated_blocks, "WORTH_PROCESSES_S", 1)
    monkeypatch.setattr(pieces, "PIECE_S", 12)
    assert_alike(passby.detect(street, pair_m=0.3, lanes_m=LANES_M), votes)


def test_what_is_recorded_replays_as_a_pair(street, votes, tmp_path):
    with Recorder(tmp_path, 10**9, 15, 0.0) as recorder:
        for block in recorded_blocks({"microphone": Sensor(file=street, pair_m=0.3)}, 1):
            if len(block.samples):
                recorder.write(block)
    assert_alike(passby.detect(tmp_path, pair_m=0.3, lanes_m=LANES_M), votes)


def test_serial_frames_carry_both_microphones(tmp_path):
    with Digitiser(tmp_path / "adc") as digitiser:
        [source] = sources_for({"microphone": Sensor(serial=digitiser.path, channel=2, pair_m=0.3)})
        digitiser.send(frames_of(np.tile(np.int16([1, 2, 3]), (80_000, 1)), 8000))
        block = next(source.blocks(Event()))
    assert [set(track * 32768) for track in block.tracks] == [{2}, {3}]


def test_a_survey_gives_volumes_by_direction_and_says_what_speeds_rest_on(street):
    report = passby.survey(street, pair_m=0.3, lanes_m=LANES_M)
    assert [report.directions[way].count for way in ("forward", "backward")] == [3, 3]
    assert report.mean_speed_kmh == pytest.approx(50, abs=3)
    assert "6 m forward, 9.5 m backward" in " ".join(run("survey", street, *OPTIONS).stdout.split())


def test_a_survey_of_copies_warns_and_counts(tmp_path):
    result = run("survey", write(tmp_path / "a.wav", pair_sound()[:, [0, 0]]), *OPTIONS, "--json")
    assert "channels are copies" in " ".join(result.stderr.split())
    assert json.loads(result.stdout)["count"] >= 4


def test_a_live_survey_is_calibrated_afterwards(street, votes, tmp_path):
    sensor = Sensor(file=street, pair_m=0.3, lanes_m=(3, 4.75))
    with open_survey(path := tmp_path / "s.db") as db:
        source = play_files({"microphone": sensor}, PlaybackStart(boot_s() - 100))
        listen(db, [source], Model.starter(), Event())
    speeds_kmh = np.array([vote.speed_kmh for vote in votes])
    assert read_survey(path).vehicles["speed_kmh"] == pytest.approx(speeds_kmh / 2, abs=0.1)
    assert read_survey(path, LANES_M).vehicles["speed_kmh"] == pytest.approx(speeds_kmh)
    (known := tmp_path / "known.csv").write_text("offset_s,speed_kmh\n6,50\n13,40\n")
    assert [lane.lane_m for lane in passby.calibrate(path, known)] == pytest.approx(
        LANES_M, rel=0.15
    )


def test_calibration_skips_a_time_that_fits_two_vehicles(street, tmp_path):
    known = tmp_path / "known.csv"
    known.write_text("time,speed_mph\n2027-03-01 08:00:04,31\n2027-03-01 08:00:20,99\n")
    forward, backward = passby.calibrate(street, known, pair_m=0.3, start="2027-03-01T08:00")
    assert (forward.vehicles, backward.lane_m) == (1, None)
    assert abs(forward.lane_m - LANES_M[0]) < 2 * forward.lane_sd_m
    with pytest.raises(passby.UserError, match="no vehicle within 3 s"):
        passby.calibrate(street, known, pair_m=0.3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lanes_m": (4, 7)}, "need a pair"),
        ({"pair_m": 30}, "0.1 to 1 metres"),
        ({"pair_m": float("nan")}, "0.1 to 1 metres"),
        ({"pair_m": 0.3, "lanes_m": (0, 7)}, "1 to 40 metres"),
        ({"pair_m": 0.3, "geophone_channel": 2}, "the pair's second microphone"),
        ({"pair_m": 0.3, "channel": 3}, "no channel 4"),
    ],
)
def test_wrong_options_are_refused_with_the_cause(street, options, cause):
    with pytest.raises(passby.UserError, match=cause):
        passby.detect(street, **options)


@pytest.mark.parametrize(
    ("sound", "spacing_m", "result", "words"),
    [
        (pair_sound, 0.3, "ok", "along the road"),
        (pair_sound, 0.22, "failed", "spacing sounds like 0.[23]"),
        (pair_sound, 0.5, "failed", "spacing sounds like 0.[23]"),
        (lambda: pair_sound() * np.int16([1, -1, 1]), 0.3, "failed", "reversed polarity"),
        (lambda: pair_sound()[:, [1, 1]], 0.3, "failed", "copies"),
        (lambda: pair_sound(turned_deg=40), 0.3, "failed", "not lie along the road"),
        (lambda: pair_sound(turned_deg=90), 0.3, "failed", "not lie along the road"),
        (lambda: pair_sound()[: 8 * RATE_HZ], 0.3, "warning", "too few"),
    ],
)
def test_check_finds_each_mistake(tmp_path, sound, spacing_m, result, words):
    sensor = Sensor(file=write(tmp_path / "a.wav", sound()), pair_m=spacing_m)
    [found] = check_recorded_pair(Node(id="n1", microphone=sensor))
    assert (found.result, found.remedy is None) == (result, result == "ok")
    assert re.search(words, found.detail)


def test_the_hub_shows_the_fault_of_a_pair_that_still_counts():
    sensors = {"microphone": SensorStatus(state="ok", fault="the pair: its channels are copies")}
    [fault] = node_health(NodeStatus(node="n1", online=True, sensors=sensors), 0, 0, None).faults
    assert (fault.reason, "copies" in fault.detail) == ("sensor", True)


def test_real_city_vehicles_are_found_with_their_directions(data):
    counts = stereo_clips.score_clips(
        "test", lambda sound, rate_hz: passby.detect(sound, rate_hz=rate_hz, pair_m=0.24)
    )
    assert counts["found"] >= 0.8 * counts["vehicles"]
    assert counts["right"] >= 0.95 * counts["found"]
    assert counts["stray"] <= 0.1 * counts["votes"]
