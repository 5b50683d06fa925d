import struct

import numpy as np
import pytest
import soundfile
import soxr

from edge_node.recordings.reading import Recording
from roadside.errors import UserError
from roadside.site.sensors import Sensor
from testkit.heard_votes import passes_in_recordings
from tests.inputs.street_arrays import RATE_HZ, street


def times_in(path):
    return [pass_.time_s for pass_ in passes_in_recordings({"microphone": Sensor(file=path)})]


@pytest.fixture
def plain(tmp_path):
    soundfile.write(tmp_path / "plain.wav", street()[0]["microphone"], RATE_HZ)
    return tmp_path / "plain.wav"


@pytest.mark.parametrize(
    ("rate_hz", "kind", "subtype", "change"),
    [
        (8000, "WAV", "PCM_16", np.asarray),
        (44100, "WAV", "PCM_24", np.asarray),
        (96000, "WAV", "FLOAT", np.asarray),
        (20000, "RF64", "PCM_16", np.asarray),
        (20000, "FLAC", "PCM_16", np.asarray),
        (20000, "WAV", "PCM_16", lambda sound: np.column_stack([sound, sound])),
        (20000, "WAV", "PCM_16", lambda sound: sound * 10 ** (-30 / 20)),
        (20000, "WAV", "PCM_16", lambda sound: sound + 0.3),
        (20000, "WAV", "FLOAT", lambda sound: np.append([np.nan, 1e38], sound)),
    ],
)
def test_any_form_of_a_sound_gives_the_same_passes(plain, rate_hz, kind, subtype, change):
    sound = change(soxr.resample(street()[0]["microphone"], RATE_HZ, rate_hz))
    other = plain.with_name("other")
    soundfile.write(other, sound, rate_hz, subtype, format=kind)
    assert times_in(plain) == pytest.approx(street()[1], abs=0.5)
    assert times_in(other) == pytest.approx(times_in(plain), abs=0.03)


@pytest.mark.parametrize("stated", [None, 0, 100_000, 0xFFFFFFFF])
def test_a_wav_cut_short_is_read_as_far_as_it_goes(plain, stated):
    content = bytearray(plain.read_bytes()[: 44 + 2 * 40 * RATE_HZ + 1])
    if stated is not None:
        content[4:8] = struct.pack("<I", min(stated + 36, 0xFFFFFFFF))
        content[40:44] = struct.pack("<I", stated)
    cut = plain.with_name("cut.wav")
    cut.write_bytes(content)
    with Recording(cut) as recording:
        assert recording.duration_s == pytest.approx(40, abs=0.001)
    assert times_in(cut)[:2] == times_in(plain)[:2]


def test_tags_after_the_samples_are_not_taken_for_sound(plain):
    plain.write_bytes(plain.read_bytes() + b"LIST" + struct.pack("<I", 4000) + bytes(4000))
    with Recording(plain) as recording:
        assert recording.duration_s == 60


def test_the_longer_of_two_files_goes_on_alone(plain):
    samples, times_s = street()
    ground = plain.with_name("ground.wav")
    soundfile.write(ground, soxr.resample(samples["geophone"], RATE_HZ, 1600)[:20_000], 1600)
    sensors = {"microphone": Sensor(file=plain), "geophone": Sensor(file=ground)}
    assert [pass_.time_s for pass_ in passes_in_recordings(sensors)] == pytest.approx(
        times_s, abs=0.5
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "is empty"), (b"\0\0\0\x18ftypmp42" + bytes(99), "unfinished")],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "odd.wav").write_bytes(content)
    with pytest.raises(UserError, match=rf"odd\.wav: .*{cause}"):
        Recording(tmp_path / "odd.wav")


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64"])
def test_24_bit_samples_are_those_that_libsndfile_reads(tmp_path, kind):
    path, noise = tmp_path / "a.wav", np.random.default_rng(0).uniform(-1, 1, (20_001, 3))
    soundfile.write(path, noise, 8000, "PCM_24", format=kind)
    with Recording(path) as recording:
        blocks = list(recording.blocks({"microphone": 3}, 0.7, start_s=0.5))
    expected = soundfile.read(path, dtype="float32")[0][4000:, 2]
    assert np.array_equal(np.concatenate([block.samples for block in blocks]), expected)
