import struct
from pathlib import Path

import pytest

from edge_node.recordings.reading import Recording
from edge_node.recordings.stamps import stamp_in_name, stamp_of
from tests.inputs.card_files import audiomoth, bext, encode, hiss, write_wav


def time_of(path):
    with Recording(path) as recording:
        return stamp_of(recording).time.isoformat().removeprefix("2027-03-01T")


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("20270301_070509.WAV", "07:05:09"),
        ("24F319045FDBC1A0_20270301_070509T.WAV", "07:05:09"),
        ("20270301/070509.WAV", "07:05:09"),
        ("6B8518A5.WAV", "07:05:09+00:00"),
        ("S4A01234_20270301_070509_250.wav", "07:05:09.250000"),
        ("SM3_0+1_20270301$070509.wav", "07:05:09"),
        ("270301-070509.WAV", "07:05:09"),
        ("2027-03-01 07.05.09.m4a", "07:05:09"),
        ("Audio 2027-03-01 at 7.05.09 PM.opus", "19:05:09"),
        ("VID20270301070509.mp4", "07:05:09"),
        ("2027_0301_070509_012.MP4", "07:05:09.012000"),
        ("PXL_20270301_070509123.mp4", "07:05:09.123000+00:00"),
        ("2027-03-01T07-05-09+0100.flac", "07:05:09+01:00"),
        ("street_20270301T0705Z.wav", "07:05:00+00:00"),
        ("20270301_070509-0001.wav", "07:05:09"),
        ("ZOOM0001.WAV", None),
        ("270301_0012.wav", None),
        ("AUD-20270301-WA0001.opus", None),
        ("20271301_070509.wav", None),
    ],
)
def test_a_name_gives_its_time(name, time):
    stamp = stamp_in_name(Path(name))
    assert (stamp and stamp.time.isoformat().removeprefix("2027-03-01T")) == time


WAMD = struct.pack("<HI3sHI", 1, 3, b"SM4", 5, 25) + b"2027-03-01 07:05:09-05:00"


@pytest.mark.parametrize(
    ("name", "chunks", "time"),
    [
        ("20270301_070509.WAV", audiomoth("07:05:09 01/03/2027 (UTC)"), "07:05:09+00:00"),
        ("a.wav", audiomoth("07:05:09 01/03/2027 (UTC-3:30)"), "07:05:09-03:30"),
        ("a.wav", audiomoth("07:05:09 01/03/2027 (UTC+10)"), "07:05:09+10:00"),
        (
            "a.wav",
            {"guan": b"GUANO|Version: 1.0\nTimestamp: 2027-03-01T07:05:09Z"},
            "07:05:09+00:00",
        ),
        ("a.wav", {"guan": b"Timestamp:2027-03-01 07:05:09-4:00\n"}, "07:05:09-04:00"),
        ("a.wav", {"wamd": WAMD}, "07:05:09-05:00"),
        ("ZOOM0001.WAV", bext("2027-03-0107:05:09"), "07:05:09"),
        ("20270301_0001.wav", bext("2027:03:0107-05-09"), "07:05:09"),
        ("20270301_070509.wav", bext("2027-06-0612:00:00"), "07:05:09"),
    ],
)
def test_a_wav_s_metadata_gives_its_time(tmp_path, name, chunks, time):
    assert time_of(write_wav(tmp_path / name, **chunks)) == time


@pytest.mark.parametrize(
    ("name", "tags", "time"),
    [
        ("memo.m4a", {}, "06:00:10+00:00"),
        ("memo.m4a", {"com.android.version": "14"}, "06:00:00+00:00"),
        ("VID_20270301_070000.mp4", {"com.android.version": "14"}, "07:00:00+01:00"),
        (
            "a.mov",
            {"com.apple.quicktime.creationdate": "2027-03-01T00:00:10-0600"},
            "00:00:10-06:00",
        ),
    ],
)
def test_a_phone_s_creation_time_gives_its_start(tmp_path, name, tags, time):
    tags = {"creation_time": "2027-03-01T06:00:10Z", **tags}
    options = {"movflags": "use_metadata_tags"}
    assert time_of(encode(tmp_path / name, hiss(10), "aac", tags=tags, options=options)) == time
