"""`passby tally` and `passby verify`, on a store of made vehicles."""

import json
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from central_hub.counts.tally import Tap
from central_hub.fusion.corrections import Entry
from central_hub.store.database import open_store, transaction
from central_hub.store.tallies import put_taps, read_tallies
from central_hub.store.vehicles import put_entry
from central_hub.teaching.lessons import teach
from passby.cli.commands import tally, verify
from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.site import load_site
from testkit.hubs import write_site
from testkit.pages import a_vehicle

START_S = 1_800_000_000
TIMES_S = np.cumsum(np.random.default_rng(0).uniform(4, 10, 200)).round(1).tolist()
LABELS = ["car", "car", "car", "bus"] * 50


class Roadside:
    def __init__(self, folder, db):
        self.folder, self.db = folder, db
        self.site = load_site(folder / "made.toml")

    def count(self, labels=LABELS, times_s=TIMES_S, **fields):
        with transaction(self.db):
            for at_s, label in zip(times_s, labels, strict=True):
                if label:
                    name = str(at_s)
                    vehicle = a_vehicle(name, START_S + at_s, label=label, votes=(name,), **fields)
                    put_entry(self.db, Entry(vehicle, (), 0))

    def file(self, rows=slice(None), labels=LABELS, late_s=1):
        lines = [
            f"{utc(START_S + at_s + late_s).isoformat()},{label},forward"
            for at_s, label in zip(TIMES_S, labels, strict=True)
        ]
        (self.folder / "tally.csv").write_text("\n".join(["time,label,direction", *lines[rows]]))
        return self.folder / "tally.csv"

    def run(self, module, *arguments):
        words = map(str, (self.folder / "made.toml", *arguments))
        return CliRunner().invoke(module.command, list(words), catch_exceptions=False)

    def verify(self, *arguments):
        result = self.run(verify, *arguments, "--json")
        found = json.loads(result.stdout)
        assert result.exit_code == (0 if found["passed"] else 1)
        return found | {"failed": [c["name"] for c in found["checks"] if not c["passed"]]}


@pytest.fixture
def road(tmp_path):
    with closing(open_store(write_site(tmp_path, "")[0])) as db:
        yield Roadside(tmp_path, db)


def test_errors_are_told_apart_and_have_intervals(road):
    counted = LABELS.copy()
    counted[3], counted[7], counted[8], counted[9] = "truck", "truck", None, None
    road.count(counted)
    road.count(["car"], [TIMES_S[100] + 2])
    result = road.verify(road.file())
    assert (result["passed"], result["tallied"], result["counted"]) == (True, 200, 199)
    assert result["confusion"]["bus"] == {"bus": 48, "car": 0, "truck": 2, "(missed)": 0}
    assert result["confusion"]["car"]["(missed)"] == 2
    assert result["confusion"]["(not tallied)"]["car"] == 1
    wilson = {"value": 0.96, "low": 0.8654, "high": 0.9890}
    assert result["classes"]["bus"]["recall"] == pytest.approx(wilson, abs=1e-4)
    assert road.verify(road.file(), "--count-error", 0.1)["failed"] == ["count_error"]
    assert road.run(verify, road.file()).stdout.endswith("PASS\n")


@pytest.mark.parametrize(
    ("counted", "failed"),
    [
        ({"labels": ["car"] * 200}, ["classed"]),
        ({"labels": [None, *LABELS[1:5]] * 40}, ["count_error", "found", "classed"]),
        ({"labels": [None] * 200}, ["count_error", "found"]),
        ({"direction": "backward"}, ["direction"]),
    ],
)
def test_a_bad_site_fails(road, counted, failed):
    road.count(**counted)
    assert road.verify(road.file())["failed"] == failed


def test_a_tally_in_the_wrong_time_zone_is_corrected_and_says_so(road):
    road.count()
    result = road.run(verify, road.file(late_s=3600))
    assert result.exit_code == 0 and "1 h ahead" in result.stdout and "time zone" in result.stdout
    assert "time zone" not in road.run(verify, road.file()).stdout


def test_groups_can_be_scored_alone(road):
    road.count([{"car": "light", "bus": "heavy"}[label] for label in LABELS])
    assert road.verify(road.file())["failed"] == ["classed"]
    assert road.verify(road.file(), "--groups")["passed"]


def test_a_direction_that_was_not_tallied_is_not_scored(road):
    road.count()
    road.count(LABELS, [at_s + 2.5 for at_s in TIMES_S], direction="backward")
    assert road.verify(road.file())["counted"] == 200


def test_vehicles_that_were_trained_on_are_never_scored(road):
    road.count(LABELS[:120] + ["car"] * 80)
    road.run(tally, road.file(slice(120)))
    teach(road.db, road.site)
    with pytest.raises(UserError, match="0 vehicles that were not trained on, and 120 that were"):
        road.verify()
    result = road.verify(road.file())
    assert (result["tallied"], result["left_out"], result["failed"]) == (80, 120, ["classed"])
    road.run(tally, road.file(slice(120, None)))
    road.run(tally, road.file(slice(120, None), late_s=1.2))
    assert road.verify()["confusion"] == result["confusion"]


def test_a_file_is_added_once_however_it_is_timed_and_can_be_set_aside(road):
    road.count()
    road.run(tally, road.file())
    video = road.folder / "video.csv"
    rows = (
        f"{at_s + 1:.1f};{name.title()};Forward" for at_s, name in zip(TIMES_S, LABELS, strict=True)
    )
    video.write_text("\n".join(["Offset (s);Class;Direction", *rows]))
    with pytest.raises(UserError, match="Give --start"):
        road.run(tally, video)
    with pytest.raises(UserError, match="time zone"):
        road.run(tally, video, "--start", utc(START_S + 300).isoformat())
    listed = json.loads(
        road.run(tally, video, "--start", utc(START_S).isoformat(), "--json").stdout
    )
    [only] = listed["tallies"]
    assert (only["taps"], only["matched"]) == (200, 200)
    road.run(tally, "--set-aside", only["id"])
    with pytest.raises(UserError, match="has no tally in use"):
        teach(road.db, road.site)


def test_a_late_copy_of_a_tap_does_not_cancel_its_undoing(road):
    first, second = Tap(1, "car"), Tap(2, "bus")
    for sent in (0, first, False), (1, second, True), (1, second, False), (0, first, False):
        put_taps(road.db, "a", [sent])
    assert read_tallies(road.db)[0].taps == [first]
