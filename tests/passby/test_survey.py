import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from edge_node.capture.playback import PlaybackStart, play_files
from edge_node.classification.model import Model
from passby import survey, verify
from passby.offline.survey.live import listen
from passby.offline.survey.recorded import survey_files
from passby.offline.survey.store import open_survey, read_traffic, save_counts
from roadside.errors import UserError
from roadside.site.sensors import Sensor
from roadside.system.clock import boot_s, keeps_time_while_off
from testkit.brokers import wait_until
from testkit.harness import PASSBY
from testkit.heard_votes import passes_in_recordings
from testkit.live_node import RATE_HZ
from testkit.rigs import SoundCard
from tests.inputs.street_recording import street_sound, write_street

RUN = "from passby.cli.main import main; main()"


@pytest.fixture
def street(tmp_path):
    return write_street(tmp_path / "street.wav")


def passes_of(street):
    return [heard.time_s for heard in passes_in_recordings({"microphone": Sensor(file=street)})]


def test_gaps_and_silence_are_not_observed(street, tmp_path, passby):
    soundfile.write(tmp_path / "dead.wav", np.zeros(60 * 8000), 8000)
    result = passby(
        *("survey", street, street, tmp_path / "dead.wav", street, "--json", "--bin-minutes", 1),
        *("--start", "2027-03-01T08:00", "--start", "2027-03-01T07:02Z"),
        *("--time-zone", "Europe/Berlin"),
    )
    bins, count = json.loads(result.stdout)["bins"], len(passes_of(street))
    assert count >= 3
    assert [row["count"] for row in bins] == [count, None, count, None, count]
    assert [row["coverage"] for row in bins] == [1, 0, 1, 0, 1]
    assert bins[0]["start"].startswith("2027-03-01T07:00:00")


def test_a_live_survey_saves_what_a_replay_hears(street, tmp_path):
    source = play_files({"microphone": Sensor(file=street)}, PlaybackStart(boot_s() - 100))
    with open_survey(tmp_path / "s.db") as db:
        listen(db, [source], Model.starter(), Event())
        traffic = read_traffic(db)
    [(start_s, end_s)] = traffic.observed
    assert end_s - start_s == pytest.approx(60)
    assert traffic.vehicles["time_s"] - start_s == pytest.approx(passes_of(street), abs=0.01)


def clock(boot, epoch_s, is_set):
    return SimpleNamespace(boot=boot, boot_epoch_s=epoch_s, is_set=is_set)


def test_setting_the_clock_corrects_the_dates_of_the_whole_boot(tmp_path):
    with open_survey(tmp_path / "s.db") as db:
        save_counts(db, clock("a", 0, False), [(25, "car", None)], [(20, 30)])
        save_counts(db, clock("a", 9000, True), [(35, "bus", None)], [(30, 40)])
        traffic = read_traffic(db)
    assert traffic.vehicles["time_s"].tolist() == [9025, 9035]
    assert traffic.observed.tolist() == [[9020, 9040]]
    assert survey(tmp_path / "s.db").classes == {"bus": 1, "car": 1}


def test_runs_whose_clock_was_never_set_have_no_date_until_they_are_given_one(tmp_path):
    path, march_s = tmp_path / "s.db", 1_803_859_200  # 2027-03-01
    with open_survey(path) as db:
        save_counts(db, clock("a", march_s, True), [(25, "car", None)] * 3, [(20, 1000)])
        for boot in "bc":
            save_counts(db, clock(boot, march_s + 990, False), [(25, "bus", None)], [(20, 500)])
        assert read_traffic(db).observed.tolist() == [[0, 960], [march_s + 20, march_s + 1000]]
    assert survey(path).classes == {"car": 3}
    assert survey(path, starts="2027-03-01T09:00").classes == {"car": 3, "bus": 1}
    with pytest.raises(UserError, match="overlap"):
        survey(path, starts="2027-03-01T00:10")
    with pytest.raises(UserError, match="has 2 run"):
        survey(path, starts=["2027-03-02T00:00"] * 3)


@pytest.mark.parametrize("column", ["time", "offset_s"])
def test_a_dated_survey_is_verified_with_no_start(tmp_path, column):
    march_s, times_s = 1_803_859_200, np.random.default_rng(0).uniform(5, 20, 60).cumsum().round()
    with open_survey(tmp_path / "s.db") as db:
        passes = [(20 + time_s, "car", None) for time_s in times_s]
        save_counts(db, clock("a", march_s - 20, True), passes, [(20, 1000)])
    cells = times_s + march_s * (column == "time")
    (tmp_path / "t.csv").write_text(f"{column},label\n" + "".join(f"{s:.0f},car\n" for s in cells))
    result = verify(tmp_path / "s.db", tmp_path / "t.csv")
    assert (result.passed, result.tallied, result.counted) == (True, 60, 60)


def test_a_clock_that_is_set_between_two_runs_dates_both(tmp_path):
    with open_survey(tmp_path / "s.db") as db:
        save_counts(db, clock("a", 500, False), [], [(20, 30)])
        save_counts(db, clock("a", 9000, False), [], [(50, 60)])
        assert read_traffic(db).observed.tolist() == [[9020, 9030], [9050, 9060]]


def test_only_a_small_board_with_no_working_real_time_clock_loses_the_time(tmp_path):
    assert keeps_time_while_off(tmp_path)
    (tmp_path / "firmware/devicetree/base").mkdir(parents=True)
    assert not keeps_time_while_off(tmp_path)
    (rtc := tmp_path / "class/rtc/rtc0").mkdir(parents=True)
    for rtc_s, is_kept in (40, False), (int(time.time()), True):
        (rtc / "since_epoch").write_text(f"{rtc_s}\n")
        assert keeps_time_while_off(tmp_path) == is_kept


def test_in_an_older_file_a_clock_that_fell_back_counts_no_time_twice(tmp_path, caplog):
    with open_survey(tmp_path / "s.db") as db:
        save_counts(db, clock("a", 9000, True), [(25, "car", None)], [(20, 1000)])
        save_counts(db, clock("b", 9000, False), [(25, "car", None)], [(20, 500)])
        db.execute("UPDATE boots SET undated = 0")  # as release 0.3.0 left it
        traffic = read_traffic(db)
    assert traffic.vehicles["time_s"].tolist() == [9025, 10_005]
    assert traffic.observed.tolist() == [[9020, 10_480]]
    assert "not set after restart 1" in caplog.text


@pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")
def test_a_killed_survey_continues_and_keeps_no_sound(tmp_path_factory, tmp_path, passby):
    def observed():
        with open_survey(tmp_path / "survey.db") as db:
            return read_traffic(db).observed

    folder = tmp_path_factory.mktemp("card")
    soundfile.write(folder / "long.wav", np.tile(street_sound(), (2, 1)), RATE_HZ)
    hurried = "from passby.offline.survey import live; live.SAVE_S = 0.2; " + RUN
    with SoundCard(folder) as card:
        card.play(folder / "long.wav")
        where = {"cwd": tmp_path, "env": os.environ | card.environment}
        with subprocess.Popen([PASSBY[0], "-c", hurried, "survey"], **where) as first:
            try:
                wait_until(lambda: (tmp_path / "survey.db").exists() and len(observed()))
            finally:
                first.kill()
        result = passby("survey", "--device", "pulse", "--duration", 1, "--json", **where)
    assert "Adding to" in result.stderr
    assert len(observed()) >= 2
    assert passby("survey", "survey.db", "--json", cwd=tmp_path).stdout == result.stdout
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 50_000


def test_another_database_is_not_changed(tmp_path, passby):
    with closing(sqlite3.connect(tmp_path / "hub.db")) as db:
        db.execute("CREATE TABLE votes (id)")
    before = (tmp_path / "hub.db").read_bytes()
    assert "is not a survey" in passby("survey", tmp_path / "hub.db", check=False).stderr
    assert (tmp_path / "hub.db").read_bytes() == before


def test_recordings_of_a_dead_microphone_are_named_as_such(tmp_path):
    soundfile.write(tmp_path / "dead.wav", np.zeros(8000), 8000)
    with pytest.raises(UserError, match="is a flat line"):
        survey_files([tmp_path], [], {"microphone": 1}, None)
