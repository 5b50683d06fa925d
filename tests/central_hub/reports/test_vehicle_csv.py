from datetime import UTC

import numpy as np
import pytest

from central_hub.reports.exports import as_object
from central_hub.reports.report import Report
from central_hub.reports.vehicle_csv import read_vehicles
from roadside.errors import UserError
from roadside.messages.message import utc
from tests.inputs.store_rows import epoch

MONDAY = epoch("2026-06-01T00:00Z")
HOUR = 3600


@pytest.fixture
def report_of(tmp_path):
    def read(text):
        (tmp_path / "vehicles.csv").write_text(text)
        return as_object(Report("road", read_vehicles(tmp_path / "vehicles.csv", UTC), UTC))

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


def test_a_radar_s_own_titles_and_miles_are_read(report_of):
    report = report_of("Veh. No,Timestamp,Class,Speed (mph)\n1,2026-06-21 08:00:05,Car,50\n")
    assert (report["classes"], report["mean_speed_kmh"]) == ({"car": 1}, 80.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("offset_s,label\n3,car", "no time or timestamp"),
        ("time,count\n2026-06-01 08:00,210", "has a count column"),
        ("time,volume\n2026-06-01 08:00,210", "has a count column, 'volume'"),
        ("time,direction\n2026-06-01 08:00,north", "line 2: direction 'north'"),
        ("time,speed_kmh\n2026-06-01 08:00,-4", "line 2: speed_kmh '-4'"),
        ("time,Speed\n2026-06-01 08:00,30", "the unit of 'Speed'"),
        ("time\n0026-06-01 08:00", "line 2: time"),
        ("time,label\n" + "".join(f"2026-06-01 08:00,v{n}\n" for n in range(60)), "limit of 50"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(report_of, text, cause):
    with pytest.raises(UserError, match=cause):
        report_of(text)
