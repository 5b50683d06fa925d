from datetime import UTC

import numpy as np
import pytest

from central_hub.counts.files.choices import Choices
from central_hub.counts.files.reading import read_traffic_file
from central_hub.reports.exports import as_object
from central_hub.reports.report import Report
from roadside.errors import UserError
from roadside.messages.message import utc
from tests.inputs.store_rows import epoch

MONDAY = epoch("2026-06-01T00:00Z")
HOUR = 3600


@pytest.fixture
def report_of(tmp_path):
    def read(text, **choices):
        (tmp_path / "vehicles.csv").write_text(text)
        traffic = read_traffic_file(tmp_path / "vehicles.csv", UTC, Choices(**choices))
        return as_object(Report("road", traffic, UTC))

    return read


def times_only(after_s):
    return "time\n" + "".join(f"{utc(MONDAY + at).isoformat()}\n" for at in after_s)


@pytest.mark.parametrize("spacing_s", [None, 1, 3.4])
def test_the_worked_example_however_its_vehicles_are_spread(report_of, spacing_s):
    chance = np.random.default_rng(1)
    times_s = [
        900 * quarter + (number * spacing_s if spacing_s else chance.uniform(0, 899))
        for quarter, count in enumerate([210, 260, 240, 190])
        for number in range(count)
    ]
    report = report_of(times_only(chance.permutation(times_s)))
    bins = [(bin_["count"], bin_["coverage"]) for bin_ in report["bins"]]
    assert bins == [(210, 1), (260, 1), (240, 1), (190, 1)]
    assert report["peak_hour_factor"] == 0.865


def test_a_quiet_night_is_zero_and_an_outage_is_a_gap(report_of):
    chance = np.random.default_rng(2)
    hourly = np.tile([2, 0, 0, 0, 0, 6, *[200] * 16, 30, 6], 3)
    hourly[24 + 5 : 24 + 9] = 0  # it starts in the night, so only other days can tell
    hourly[48 + 14] = 0
    times_s = np.repeat(np.arange(72) * HOUR, hourly) + chance.uniform(0, HOUR, hourly.sum())
    counts = {bin_["start"][8:16]: bin_["count"] for bin_ in report_of(times_only(times_s))["bins"]}
    assert counts["01T02:00"] == counts["03T03:00"] == 0
    assert counts["02T07:00"] is counts["03T14:15"] is None


@pytest.mark.parametrize("holes", [[(3000, 28)], [(3700, 6)], [(2000, 9), (4000, 12)], [(500, 28)]])
def test_a_silence_that_the_flow_makes_impossible_is_a_gap(report_of, holes):
    times_s = np.random.default_rng(3).uniform(0, 3 * HOUR, 3000)
    for start_s, minutes in holes:
        times_s = times_s[(times_s < start_s) | (times_s > start_s + 60 * minutes)]
    report = report_of(times_only(times_s))
    assert len(report["gaps"]) == len(holes)
    missing = sum(minutes for _, minutes in holes)
    assert (1 - report["coverage"]) * 180 == pytest.approx(missing, abs=2)


@pytest.mark.parametrize("an_hour", [10, 40, 150, 600])
def test_chance_makes_no_gap(report_of, an_hour):
    times_s = np.random.default_rng(an_hour).uniform(0, 48 * HOUR, 48 * an_hour)
    assert report_of(times_only(times_s))["gaps"] == []


def test_a_camera_s_people_and_bicycles_are_kept_apart(report_of):
    kinds = ["car", "person", "truck", "bicycle", "Pedestrian"]
    rows = (
        f"{n * 600},{utc(MONDAY + 60 * n):%FT%TZ},{kinds[n % 5]},{n},{('up', 'down')[n % 2]}\n"
        for n in range(50)
    )
    report = report_of("frameId,timestamp,name,id,countingDirection\n" + "".join(rows))
    assert (report["classes"], report["heavy_share"]) == ({"car": 10, "truck": 10}, 0.5)
    assert report["not_motor"] == {"person": 10, "bicycle": 10, "Pedestrian": 10}
    assert {way: flow["count"] for way, flow in report["directions"].items()} == {
        "up": 10,
        "down": 10,
    }
    assert "Columns that were ignored: 'frameId', 'id'." in report["notes"]


def test_the_usual_names_of_classes_give_the_heavy_share_and_others_are_named(report_of):
    def of(*labels):
        rows = (f"2026-06-01 08:00:{n:02},{label},N\n" for n, label in enumerate(labels))
        return report_of("Time,Type,Dir\n" + "".join(rows))

    report = of("Car", "HGV", "Lorries", "van", "LGV", "tractor")
    assert (report["heavy_share"], report["labels_left_out"]) == (0.4, ["tractor"])
    assert report["bins"][0]["directions"]["N"]["heavy_share"] == 0.4
    assert of("car", "car", "")["heavy_share"] == 0
    assert of("car", "", "")["heavy_share"] is None


def test_options_name_the_columns_of_a_file_with_no_header(report_of):
    text = "24.10.16 08:37:29;00;032;01;0 \n24.10.16 08:37:42;00;036;02;1 \n"
    assert "'column 3'" in " ".join(report_of(text)["notes"])
    report = report_of(text, speed_column="3", direction_column="5", class_column="4")
    assert (report["mean_speed_kmh"], list(report["directions"])) == (34, ["0", "1"])
    assert report["classes"] == {"01": 1, "02": 1}
    assert report_of(text, speed_column="3", units="mph")["mean_speed_kmh"] == 54.7
    two = "saved,passed\n2026-06-02 09:00:01,2026-06-01 08:00:01\n"
    assert report_of(two, time_columns=["passed"])["start"] == "2026-06-01T08:00:00Z"


def test_a_count_that_clearly_starts_within_a_quarter_covers_only_part(report_of):
    report = report_of(times_only(range(450, 2 * HOUR, 5)))
    assert [bin_["coverage"] for bin_ in report["bins"]] == [0.5, *[1] * 7]


def test_a_spreadsheet_copy_gives_the_same_report(report_of):
    clean = report_of(
        "time,label,speed_kmh,direction\n2026-06-21T08:00:05Z,car,50.5,forward\n"
        "2026-06-21T08:20:00Z,unknown,,\n2026-06-21T08:21:00Z,background,,\n"
    )
    assert clean["classes"] == {"car": 1, "unknown": 1}
    assert clean == report_of(
        "Main Street\n\nDirection;Time;Speed (km/h);Label\n;21.06.2026 08:20;;\n;;;\n"
        "Forward;21.06.2026 08:00:05;50,5;Car\n"
    )


def test_a_row_of_units_and_a_spreadsheet_s_day_numbers_are_read(report_of):
    report = report_of("Time,Speed,Class\n,[mph],-\n46174.33341435,50,Car\n")
    assert (report["start"], report["mean_speed_kmh"]) == ("2026-06-01T08:00:00Z", 80.5)


def test_a_german_radar_s_titles_and_a_count_that_is_always_one(report_of):
    rows = (f"21.06.2026;08:00:{at};47;ankommend;1\n" for at in (11, 14, 52))
    report = report_of("Datum;Uhrzeit;Geschwindigkeit [km/h];Richtung;count\n" + "".join(rows))
    assert (report["count"], report["directions"]["ankommend"]["mean_speed_kmh"]) == (3, 47)


def test_evenly_spaced_vehicles_are_not_taken_for_counts(report_of):
    rows = (f"2026-06-01 08:{minute:02},car,7\n" for minute in range(0, 60, 5))
    assert report_of("time,label,weight\n" + "".join(rows))["count"] == 12


def test_a_radar_s_own_titles_and_miles_are_read(report_of):
    report = report_of("Veh. No,Timestamp,Class,Speed (mph)\n1,2026-06-21 08:00:05,Car,50\n")
    assert (report["classes"], report["mean_speed_kmh"]) == ({"car": 1}, 80.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("offset_s,label\n3,car", "no column of dates"),
        ("time,count\n2026-06-01 08:00,210", "has counts, but not at even steps"),
        ("time,volume\n2026-06-01 08:00,210", "has counts, but not at even steps"),
        ("time,speed_kmh\n2026-06-01 08:00,-4", "line 2: speed_kmh '-4'"),
        ("time,Speed\n2026-06-01 08:00,30", "the unit of 'Speed'"),
        ("time\n0026-06-01 08:00", "line 2: time"),
        ("time,label\n" + "".join(f"2026-06-01 08:00,v{n}\n" for n in range(60)), "limit of 50"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(report_of, text, cause):
    with pytest.raises(UserError, match=cause):
        report_of(text)
