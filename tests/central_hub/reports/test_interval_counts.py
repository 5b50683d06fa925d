from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from central_hub.counts.files.choices import Choices
from central_hub.counts.files.reading import read_traffic_file
from central_hub.reports.exports import as_csv, as_object
from central_hub.reports.page import as_html
from central_hub.reports.period import ALL_TIME, parse_period
from central_hub.reports.report import Report
from roadside.errors import UserError


@pytest.fixture
def read(tmp_path):
    def report(*lines, zone=UTC, minutes=None, period=ALL_TIME, **choices):
        (tmp_path / "counts.csv").write_text("\n".join(lines))
        traffic = read_traffic_file(tmp_path / "counts.csv", zone, Choices(**choices))
        return Report("road", traffic, zone, minutes, period)

    return report


def counts(report):
    return [bin_["count"] for bin_ in as_object(report)["bins"]]


@pytest.mark.parametrize(
    ("header", "row", "first"),
    [
        ("time,count", "2024-02-13 {:02}:00,{}", 0),
        ("Datum;Stunde;KFZ_R1", "20240213;{:02};{}", 1),
        ("time,count", "2024-02-13 {:02}:00,{}", 1),
        ("Date,Hour ending,Volume", "13/02/2024,{}:00,{}", 1),
    ],
)
def test_an_hour_is_named_by_its_start_or_its_end(read, header, row, first):
    rows = (row.format(first + hour, 900 if hour == 7 else 10) for hour in range(24))
    report = as_object(read(header, *rows))
    assert report["peak_hour"]["start"] == "2024-02-13T07:00:00Z"
    assert (report["bin_minutes"], report["average_daily_traffic"]) == (60, 1130)
    assert report["peak_hour_factor"] is report["mean_headway_s"] is None


def test_a_missing_row_and_a_blank_are_gaps_and_a_repeat_counts_once(read):
    rows = ["09:00,7", "08:00,5", "08:15,0", "08:00,5", "08:45,"]
    report = read("time,count", *(f"2024-03-01 {row}" for row in rows))
    assert counts(report) == [5, 0, None, None, 7]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("time,Northbound,Southbound,Total", ["{},3,4,7"]),
        ("time,direction,count", ["{},Southbound,4", "{},Northbound,3"]),
        ("time,dir,lane,count", ["{},Southbound,1,2", "{},Southbound,2,2", "{},Northbound,1,3"]),
    ],
)
def test_directions_come_as_columns_or_as_rows(read, header, rows):
    lines = (row.format(f"2024-03-01 0{hour}:00") for hour in (7, 8) for row in rows)
    flows = read(header, *lines).directions
    assert {way: flow.count for way, flow in flows.items()} == {"Northbound": 6, "Southbound": 8}


def test_an_interval_that_lacks_a_direction_is_a_gap(read):
    rows = ["07:00,N,3", "07:00,S,4", "08:00,N,3", "09:00,N,1", "09:00,S,1"]
    assert counts(read("time,dir,count", *(f"2024-03-01 {row}" for row in rows))) == [7, None, 2]


def test_one_misspelt_direction_costs_only_its_interval(read):
    rows = [f"2024-03-01 0{hour}:00,{way},2" for hour in range(4) for way in "NS"]
    rows[2] = rows[2].replace("N", "Nn")
    assert counts(read("time,dir,count", *rows)) == [4, None, 4, 4]


def test_classes_come_as_columns_with_bicycles_apart(read):
    rows = (f"2024-03-01 0{hour}:00,9,1,5" for hour in (7, 8))
    report = read("time,Cars,HGV,Bicycles", *rows)
    assert (report.road.count, report.road.heavy_share) == (20, 0.1)
    assert report.not_motor == {"Bicycles": 10}


def test_two_sites_are_not_mixed(read):
    rows = [f"2024-03-01 0{hour}:00,{site},{ord(site)}" for hour in range(3) for site in "ab"]
    with pytest.raises(UserError, match=r"line 3.*--where, such as 'site=a'"):
        read("time,site,count", *rows)
    assert counts(read("time,site,count", *rows, where=[("site", "b")])) == [98] * 3


def test_an_interval_is_never_shared_out(read):
    table = ["time,count", *(f"2024-03-01 0{hour}:00,10" for hour in range(4))]
    with pytest.raises(UserError, match="every 60 minutes"):
        read(*table, minutes=15)
    period = parse_period("2024-03-01T00:30", "2024-03-01T03:30", UTC)
    assert counts(read(*table, period=period)) == [10, 10]


def test_daily_counts_give_daily_traffic_and_no_hours_across_a_clock_change(read):
    rows = (f"2024-10-{day},{day}00" for day in (26, 27, 28))
    report = read("date,count", *rows, zone=ZoneInfo("Europe/Berlin"))
    found = as_object(report)
    assert (found["average_daily_traffic"], found["coverage"]) == (2700, 1)
    assert found["peak_hour"] is None and "Vehicles by hour" not in as_html(report)


def test_the_repeated_hour_keeps_both_its_counts(read):
    rows = (f"2024-10-27 0{hour}:00,{n}" for n, hour in enumerate((1, 2, 2, 3), 1))
    assert counts(read("time,count", *rows, zone=ZoneInfo("Europe/Berlin"))) == [1, 2, 3, 4]


def test_passby_s_own_bins_keep_their_coverage_directions_and_classes(read):
    rows = (
        f"2024-03-01 07:{7 + n // 20:02}:{n % 20 * 3:02},{('car', 'bus')[n % 5 == 0]},{'EW'[n % 2]}"
        for n in range(300)
    )
    listed = read("time,label,direction", *rows)

    def figures(report):
        bins = as_object(report)["bins"]
        return [(b["coverage"], b["classes"], b["directions"]["E"]["count"]) for b in bins]

    assert figures(read(as_csv(listed))) == figures(listed)
    assert figures(listed)[0][0] < 0.6
