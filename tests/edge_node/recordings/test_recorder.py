import shutil

import numpy as np
import pytest
import soundfile

from edge_node.classification.gate_model import load_gate
from edge_node.detection.events import Block
from edge_node.detection.listener import passes_in
from edge_node.recordings.dated_blocks import DatedBlocks
from edge_node.recordings.recorder import Recorder
from edge_node.recordings.timeline import find_recordings
from roadside.errors import UserError
from testkit.live_node import RATE_HZ
from tests.inputs.street_recording import street_sound

EPOCH_S = 1.8e9
BOTH = ("microphone", "geophone")


def street_blocks(time_scale=1.0, gap=range(0)):
    for second in range(60):
        for number, channel in enumerate(BOTH):
            samples = street_sound()[second * RATE_HZ :][:RATE_HZ, number].astype("f") / 32768
            if second not in gap:
                yield Block(channel, samples, RATE_HZ, second * time_scale)


def record(folder, blocks, quota_bytes=10**9):
    with Recorder(folder, quota_bytes, 7, EPOCH_S) as recorder:
        for block in blocks:
            recorder.write(block)
            assert sum(path.stat().st_size for path in folder.glob("2*")) <= quota_bytes


@pytest.mark.parametrize("fault", [{}, {"time_scale": 1.045}, {"gap": range(25, 33)}])
def test_rotated_files_give_the_passes_that_were_heard_live(tmp_path, fault):
    record(tmp_path, street_blocks(**fault))
    recordings = find_recordings([tmp_path]).recordings
    live = [pass_.time_s for pass_ in passes_in(street_blocks(**fault), BOTH, load_gate())]
    again = [pass_.time_s for pass_ in passes_in(DatedBlocks(recordings), BOTH, load_gate())]
    assert len(recordings) >= 16
    assert recordings[0].start_epoch_s == EPOCH_S
    assert len(live) >= 3
    assert again == pytest.approx(live, abs=0.1)


def test_only_the_oldest_recordings_are_deleted(tmp_path):
    (tmp_path / "interview.wav").write_bytes(b"mine")
    record(tmp_path, street_blocks(), quota_bytes=3_000_000)
    (tmp_path / "interview.wav").unlink()
    recordings = find_recordings([tmp_path]).recordings
    assert recordings[0].start_epoch_s > EPOCH_S + 30
    assert recordings[-1].end_epoch_s == EPOCH_S + 60
    with pytest.raises(UserError, match="already holds 3 MB"):
        Recorder(tmp_path, 10**6, 7, EPOCH_S)


def test_files_left_open_by_a_power_cut_are_read(tmp_path):
    with Recorder(tmp_path / "card", 10**9, 600, EPOCH_S) as recorder:
        for block in street_blocks():
            recorder.write(block)
        for path in (tmp_path / "card").iterdir():
            (tmp_path / path.name).write_bytes(path.read_bytes())
    shutil.rmtree(tmp_path / "card")
    (tmp_path / "20300101T000000.000Z_geophone.wav").touch()
    assert [dated.duration_s for dated in find_recordings([tmp_path]).recordings] == [60, 60]


@pytest.fixture
def parts(tmp_path):
    paths = [tmp_path / name for name in ("part9.WAV", "part10.wav", "part11.flac")]
    for path in paths:
        soundfile.write(path, np.zeros(100 * 200), 200)
    return paths


def test_a_file_with_no_date_follows_the_one_before(parts, tmp_path):
    recordings = find_recordings([tmp_path], [1000, 5000]).recordings
    assert [dated.path for dated in recordings] == parts
    assert [dated.start_epoch_s for dated in recordings] == [1000, 5000, 5100]


def test_a_start_typed_to_the_minute_may_overlap_a_little(parts):
    assert [dated.start_epoch_s for dated in find_recordings(parts[:2], [0, 60]).recordings] == [
        0,
        100,
    ]


@pytest.mark.parametrize(("starts", "words"), [([0, 10], "before .*part9"), ([0] * 4, "4 times")])
def test_starts_that_cannot_be_are_refused(parts, starts, words):
    with pytest.raises(UserError, match=words):
        find_recordings(parts, starts)


def test_a_start_corrects_the_clock_of_a_whole_recorded_folder(tmp_path):
    record(tmp_path, street_blocks())
    recordings = find_recordings([tmp_path], [500]).recordings
    assert (recordings[0].start_epoch_s, recordings[-1].end_epoch_s) == (500, 560)


def test_each_folder_takes_one_start(tmp_path):
    days = [tmp_path / "monday", tmp_path / "tuesday"]
    for day in days:
        day.mkdir()
        for name in "a.wav", "b.wav":
            soundfile.write(day / name, np.zeros(100 * 200), 200)
    assert [dated.start_epoch_s for dated in find_recordings(days, [0, 9000]).recordings] == [
        0,
        100,
        9000,
        9100,
    ]


def test_the_nodes_of_a_site_are_not_played_end_to_end(tmp_path):
    for name in ("n1.wav", "n2.wav"):
        soundfile.write(tmp_path / name, np.zeros(8000), 8000)
    (tmp_path / "site.toml").touch()
    with pytest.raises(UserError, match="holds a whole site"):
        find_recordings([tmp_path])
    assert len(find_recordings([tmp_path / "n1.wav", tmp_path / "n2.wav"]).recordings) == 2
