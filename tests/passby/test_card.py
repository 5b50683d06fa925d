import json
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile

import passby
from edge_node.classification.gate_model import load_gate
from edge_node.detection.listener import passes_in
from edge_node.recordings import compressed, dated_blocks, pieces, reading
from edge_node.recordings.timeline import find_recordings
from roadside.errors import UserError
from roadside.system import cores
from tests.inputs.card_files import RATE_HZ, audiomoth, encode, hiss, road, write_wav

SOUND, TIMES_S = road()


def offsets(recording, **options):
    return [vote.offset_s for vote in passby.detect(recording, **options)]


def test_a_scheduled_card_is_counted_hour_by_hour_and_explained(tmp_path, request):
    for hour in 7, 9:
        write_wav(tmp_path / "card" / f"20270301_0{hour}0000.WAV", SOUND)
    (tmp_path / "card" / "20270301_080000.WAV").touch()
    options = "--time-zone", "Europe/Berlin", "--bin-minutes", 60, "--html", "r.html", "--json"
    result = request.getfixturevalue("passby")("survey", "card", *options, cwd=tmp_path)
    report = json.loads(result.stdout)
    assert [row["count"] for row in report["bins"]] == [len(TIMES_S), None, len(TIMES_S)]
    assert report["bins"][0]["start"].startswith("2027-03-01T06:00")
    assert "20270301_080000.WAV: is empty" in result.stderr
    assert "dated by its name, in Europe/Berlin (assumed)" in (tmp_path / "r.html").read_text()
    same = passby.survey(tmp_path / "card", time_zone="Europe/Berlin", bin_minutes=60)
    assert same.count == report["count"]
    assert [file["used"] for file in same.files] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.m4a", "aac", {}),
        ("a.opus", "libopus", {}),
        ("a.mp4", "aac", {"video": True}),
        ("a.mkv", "flac", {"video": True}),
        ("a.mp3", "libmp3lame", {"options": {"write_xing": "0"}}),
    ],
)
def test_compressed_sound_gives_the_same_passes(tmp_path, name, codec, options):
    path = encode(tmp_path / name, SOUND, codec, **options)
    assert offsets(path) == pytest.approx(TIMES_S, abs=0.6)


def test_a_header_s_length_is_not_believed(tmp_path):
    first = encode(tmp_path / "a.mp3", SOUND[:RATE_HZ], "libmp3lame").read_bytes()
    rest = encode(tmp_path / "a.mp3", SOUND[RATE_HZ:], "libmp3lame").read_bytes()
    (tmp_path / "a.mp3").write_bytes(first + rest)
    report = passby.survey(tmp_path)
    assert (report.count, round(report.files[0]["observed_s"])) == (len(TIMES_S), 60)


def test_a_compressed_clip_is_opened_once_and_a_long_one_is_refused(tmp_path, monkeypatch):
    clip = encode(tmp_path / "a.mp3", SOUND[: 3 * RATE_HZ], "libmp3lame")
    monkeypatch.setattr(compressed.av, "open", Mock(wraps=compressed.av.open))
    assert len(reading.read_clip(clip)) == pytest.approx(3 * 4960, rel=0.05)
    assert compressed.av.open.call_count == 1
    monkeypatch.setattr(reading, "LONGEST_CLIP_S", 2)
    with pytest.raises(UserError, match="is longer than 2 s"):
        reading.read_clip(clip)


def test_lost_packets_are_a_gap_and_shift_no_time(tmp_path):
    whole = encode(tmp_path / "b.opus", SOUND, "libopus").read_bytes()
    (tmp_path / "a.opus").write_bytes(whole[: len(whole) // 25] + whole[len(whole) // 12 :])
    [file] = passby.survey(tmp_path / "a.opus").files
    assert file["observed_s"] < 58
    assert "missing" in file["problem"]
    assert offsets(tmp_path / "a.opus")[-1] == pytest.approx(TIMES_S[-1], abs=0.6)


_FRAGMENTED = {"movflags": "empty_moov", "frag_duration": "2000000"}


@pytest.mark.parametrize(
    ("name", "codec", "options", "kept"),
    [
        ("a.mp3", "libmp3lame", {"write_xing": "0"}, 1),
        ("a.mp3", "libmp3lame", {}, 0),
        ("a.m4a", "aac", _FRAGMENTED, 1),
    ],
    ids=["zeros in an MP3", "bytes cut from an MP3", "zeros in a fragmented MP4"],
)
def test_a_hole_in_a_file_is_named_and_is_not_observed(tmp_path, name, codec, options, kept):
    path = encode(tmp_path / name, SOUND, codec, options=options)
    assert not passby.survey(path).files[0]["problem"]
    whole = path.read_bytes()
    first, last = len(whole) // 2, len(whole) * 2 // 3
    path.write_bytes(whole[:first] + bytes(kept * (last - first)) + whole[last:])
    [file] = passby.survey(path).files
    assert "missing" in file["problem"]
    assert file["duration_s"] == pytest.approx(60, abs=3)
    assert file["observed_s"] < 51
    if name == "a.mp3" and kept:
        assert offsets(path)[-1] == pytest.approx(TIMES_S[-1], abs=0.6)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp3", "libmp3lame", {"write_xing": "0"}),
        ("a.mp3", "libmp3lame", {}),
        ("a.aac", "aac", {}),
    ],
)
def test_what_follows_bytes_that_were_cut_out_is_not_observed(tmp_path, name, codec, options):
    path = encode(tmp_path / name, SOUND, codec, options=options)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2] + whole[len(whole) * 2 // 3 + 11 :])
    report = passby.survey(path)
    assert "missing" in report.files[0]["problem"]
    assert report.files[0]["observed_s"] == pytest.approx(30, abs=2)
    assert report.count == sum(time_s < 30 for time_s in TIMES_S)


def test_a_few_overwritten_bytes_in_an_mp3_cost_only_their_frames(tmp_path):
    path = encode(tmp_path / "a.mp3", SOUND, "libmp3lame", options={"write_xing": "0"})
    content = bytearray(path.read_bytes())
    content[9000:9300] = b"x" * 300
    path.write_bytes(content)
    assert offsets(path) == pytest.approx(TIMES_S, abs=0.6)


@pytest.mark.parametrize("kind", ["RF64", "W64", "FLAC"])
def test_a_file_that_was_never_closed_is_read_to_its_end(tmp_path, kind):
    with soundfile.SoundFile(tmp_path / "open", "w", RATE_HZ, 1, format=kind) as file:
        file.write(SOUND)
        (tmp_path / "a.wav").write_bytes((tmp_path / "open").read_bytes())
    assert passby.survey(tmp_path / "a.wav").files[0]["observed_s"] == pytest.approx(60, abs=0.6)


@pytest.mark.parametrize("expanded", [False, True])
def test_a_triggered_recording_keeps_its_times(tmp_path, expanded):
    kept, skipped = [np.zeros(12, np.int16)], 0  # the header is not a whole block
    for first in range(0, len(SOUND) - 4096, 4096):
        if np.abs(np.array(TIMES_S) - (first + 2048) / RATE_HZ).min() > 2.5:
            skipped += 16
            continue
        if skipped:
            code = [1 if skipped >> bit & 1 else -1 for bit in range(32)]
            kept.append(np.zeros(256 * skipped) if expanded else np.r_[code, np.zeros(224)])
        kept.append(SOUND[first : first + 4096])
        skipped = 0
    comment = audiomoth("07:00:00 01/03/2027 (UTC)", " Amplitude threshold was 512.")
    path = write_wav(tmp_path / "a.wav", np.concatenate(kept).astype(np.int16), **comment)
    assert offsets(path) == pytest.approx(TIMES_S, abs=0.6)
    assert passby.survey(path).files[0]["observed_s"] > TIMES_S[-1]


@pytest.mark.parametrize("dead", [hiss(60, 0), hiss(60), hiss(60, 100)])
def test_a_dead_channel_is_passed_over_or_named(tmp_path, dead):
    path = write_wav(tmp_path / "a.wav", np.c_[dead, SOUND])
    report = passby.survey(path)
    assert (report.count, report.files[0]["channel"]) == (len(TIMES_S), 2)
    with pytest.raises(passby.UserError, match=r"channel 1 is dead.*--channel 2"):
        passby.survey(path, channel=1)


def test_an_array_and_a_clip_are_also_heard_on_their_live_channel(tmp_path):
    both = np.c_[hiss(60), SOUND]
    assert offsets(both, rate_hz=RATE_HZ) == offsets(SOUND, rate_hz=RATE_HZ)
    part = slice(*(round((TIMES_S[0] + side_s) * RATE_HZ) for side_s in (-2, 2)))
    write_wav(tmp_path / "right.wav", both[part])
    encode(tmp_path / "video.mkv", SOUND[part], "flac", video=True)
    right, video = passby.classify(tmp_path)
    assert right.probabilities == video.probabilities


def test_faint_hiss_is_a_gap_but_a_faint_road_is_not(tmp_path):
    write_wav(tmp_path / "1.wav", hiss(60))
    soundfile.write(tmp_path / "2.wav", SOUND / 32768 / 3000, RATE_HZ, "FLOAT")
    write_wav(tmp_path / "3.wav", np.r_[SOUND, hiss(360)])
    report = passby.survey(tmp_path)
    assert [file["observed_s"] for file in report.files] == [0, 60, 60]


def test_the_votes_do_not_depend_on_the_cores_or_the_pieces(tmp_path, monkeypatch):
    path = write_wav(tmp_path / "a.wav", SOUND)
    whole = passby.detect(path)
    monkeypatch.setattr(dated_blocks, "WORTH_PROCESSES_S", 0)
    monkeypatch.setattr(pieces, "PIECE_S", 7)
    monkeypatch.setattr(cores, "usable_cores", lambda: 1)
    alone = passby.detect(path)
    monkeypatch.setattr(cores, "usable_cores", lambda: 3)
    assert passby.detect(path) == alone
    for key in "offset_s", "level_db":
        assert [v[key] for v in alone] == pytest.approx([v[key] for v in whole], abs=0.002)


def test_a_node_that_plays_a_wav_does_not_import_pyav(tmp_path):
    script = (
        "import sys, pathlib, edge_node.daemon, edge_node.recordings.reading as reading;"
        "reading.read_clip(pathlib.Path(sys.argv[1])); sys.exit('av' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, write_wav(tmp_path / "a.wav")], check=True)


@pytest.mark.parametrize("wrong_by", [0, 1])
def test_frames_scored_in_advance_give_the_listener_s_own_passes(tmp_path, monkeypatch, wrong_by):
    for name, part in zip("ab", np.split(np.tile(SOUND, 3), [len(SOUND) + 777]), strict=True):
        write_wav(tmp_path / f"{name}.wav", part)
    monkeypatch.setattr(pieces, "PIECE_S", 70)
    monkeypatch.setattr(pieces, "PART_S", 12)
    blocks = list(dated_blocks.DatedBlocks(find_recordings([tmp_path]).recordings))
    blocks[0] = replace(blocks[0], samples=blocks[0].samples[wrong_by:])

    def heard(blocks):
        gate, scored = load_gate(), []
        scores = gate.network.scores
        gate.network = Mock(scores=lambda at, end: scored.append(at.shape[1]) or scores(at, end))
        passes = list(passes_in(blocks, ["microphone"], gate))
        return [value for one in passes for value in (one.time_s, *one.envelope_db)], sum(scored)

    ours, work = heard(blocks)
    expected, all_work = heard(replace(block, scored=None) for block in blocks)
    assert len(ours) > 100
    assert ours == pytest.approx(expected, abs=0.11)
    assert work == all_work if wrong_by else work < 0.5 * all_work
