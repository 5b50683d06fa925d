import shutil
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from edge_node.recordings.timeline import find_recordings
from roadside.errors import UserError
from tests.inputs.card_files import audiomoth, bext, hiss, road, write_wav

SEVEN_S = datetime(2027, 3, 1, 7, tzinfo=UTC).timestamp()
BERLIN = ZoneInfo("Europe/Berlin")


def laid_out(folder, *starts, origin_s=0, **options):
    """When each used file starts, and the names of the others."""
    timeline = find_recordings([folder], starts, **options)
    used = {one.path.name: one.start_epoch_s - origin_s for one in timeline.recordings}
    return used, {Path(fault.subject).name for fault in timeline.unused}


def test_a_card_is_searched_to_any_depth_and_every_other_file_is_named(tmp_path):
    for name in "b/c/20270301_070000.WAV", "a/20270301_080000.WAV", ".Trashes/1.wav", "TRASH/2.wav":
        write_wav(tmp_path / name)
    shutil.copytree(tmp_path / "a", tmp_path / "backup")
    for name in "CONFIG.TXT", "._20270301_070000.WAV", "20270301_090000.WAV":
        (tmp_path / name).write_text("no sound")
    write_wav(tmp_path / "19700101_000000.WAV")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    used, unused = laid_out(tmp_path, origin_s=SEVEN_S)
    assert used == {"20270301_070000.WAV": 0, "20270301_080000.WAV": 3600}
    assert unused == {
        *(".Trashes", "TRASH", "CONFIG.TXT", "._20270301_070000.WAV", "up"),
        *("19700101_000000.WAV", "20270301_080000.WAV", "20270301_090000.WAV"),
    }


def test_a_start_corrects_the_clock_and_keeps_the_schedule(tmp_path):
    (tmp_path / "20000101_000000.WAV").touch()
    write_wav(tmp_path / "20000101_010000.WAV")
    write_wav(tmp_path / "20000101_030000.WAV")
    assert list(laid_out(tmp_path, SEVEN_S, origin_s=SEVEN_S)[0].values()) == [3600, 10_800]


def test_the_zone_is_assumed_only_where_a_file_gives_none(tmp_path):
    write_wav(tmp_path / "20270301_070000.WAV")
    write_wav(tmp_path / "20270301_090000.WAV", **audiomoth("09:00:00 01/03/2027 (UTC)"))
    recordings = find_recordings([tmp_path], zone=BERLIN).recordings
    assert [(one.start_epoch_s - SEVEN_S, one.zone, one.zone_assumed) for one in recordings] == [
        (-3600, "Europe/Berlin", True),
        (7200, "UTC", False),
    ]


@pytest.mark.parametrize("hours", [(1, 2, 3), (1, 3, 4)])
def test_a_clock_may_or_may_not_go_forward_in_spring(tmp_path, hours):
    for hour in hours:
        write_wav(tmp_path / f"20270328_0{hour}0000.wav")
    assert np.diff(list(laid_out(tmp_path, zone=BERLIN)[0].values())).tolist() == [3600, 3600]


@pytest.mark.parametrize(
    ("names", "chunks"),
    [
        (("ZOOM0001_LR.WAV", "ZOOM0001_Tr1.WAV", "ZOOM0001_Tr3_4.WAV"), {}),
        (("TASCAM_0001S12.wav", "TASCAM_0001S34.wav"), {}),
        (("4CH000I.wav", "4CH000M.wav"), {}),
        (("kerb.wav", "wall.wav"), bext("2027-03-0107:00:00")),
    ],
)
def test_the_tracks_of_a_take_count_once(tmp_path, names, chunks):
    for counts, name in enumerate(names, 300):
        write_wav(tmp_path / name, hiss(2, counts), **chunks)
    used, unused = laid_out(tmp_path)
    assert (list(used), unused) == ([names[0]], set(names[1:]))


def test_a_dead_track_is_passed_over(tmp_path):
    write_wav(tmp_path / "ZOOM0001_LR.WAV", hiss(60, 30))
    write_wav(tmp_path / "ZOOM0001_Tr1.WAV", road()[0])
    assert list(laid_out(tmp_path)[0]) == ["ZOOM0001_Tr1.WAV"]


def test_the_parts_of_a_split_take_follow_each_other(tmp_path):
    for track in "Tr1", "Tr2":
        for part, seconds in ("", 4), ("-0001", 4), ("-0002", 1):
            sound = hiss(seconds, 300 + len(part) + int(track[2]))
            write_wav(tmp_path / f"Z1_{track}{part}.WAV", sound, **bext("2027-03-0107:00:00"))
    used, _ = laid_out(tmp_path, origin_s=SEVEN_S)
    assert used == {"Z1_Tr1.WAV": 0, "Z1_Tr1-0001.WAV": 4, "Z1_Tr1-0002.WAV": 8}


def test_a_file_number_is_not_taken_for_a_time(tmp_path):
    for number in 1, 2:
        write_wav(tmp_path / f"20270301_000{number}.wav")
    assert list(laid_out(tmp_path)[0].values()) == [0, 2]


def test_an_undated_damaged_file_leaves_a_gap_of_its_size(tmp_path):
    size = write_wav(tmp_path / "1.wav").stat().st_size
    (tmp_path / "2.wav").write_bytes(bytes(3 * size))
    write_wav(tmp_path / "3.wav")
    assert laid_out(tmp_path) == ({"1.wav": 0, "3.wav": 8}, {"2.wav"})


def test_an_undated_file_stays_beside_the_dated_ones(tmp_path):
    write_wav(tmp_path / "a.wav")
    write_wav(tmp_path / "b_20270301_070000.wav")
    assert list(laid_out(tmp_path, origin_s=SEVEN_S)[0].values()) == [-2, 0]


def test_two_recorders_are_not_added_up(tmp_path):
    write_wav(tmp_path / "north" / "20270301_070000.WAV", hiss(2, 100))
    write_wav(tmp_path / "south" / "20270301_070000.WAV", hiss(2, 200))
    with pytest.raises(UserError, match="one recorder's files"):
        find_recordings([tmp_path])
