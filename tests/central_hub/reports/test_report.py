from dataclasses import replace
from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from central_hub.counts.coverage import merge_intervals
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.exports import as_csv, as_object
from central_hub.reports.page import as_html
from central_hub.reports.period import parse_period
from central_hub.reports.report import Report
from roadside.errors import UserError
from tests.inputs.store_rows import epoch

MONDAY = epoch("2026-06-01T00:00Z")
DAY = 86_400


def steady(intervals, every_s=60):
    times_s = [at for start, end in intervals for at in np.arange(start + 1, end, every_s).tolist()]
    return ObservedTraffic.of([(at, "car", "forward", 50.0, False) for at in times_s], intervals)


def report_of(traffic, zone=UTC, *more):
    return as_object(Report("road", traffic, zone, *more))


@pytest.mark.parametrize(
    ("zone", "day", "hours", "first"),
    [
        ("Europe/Berlin", "2026-03-29", 23, "2026-03-28T23:00:00Z"),
        ("Europe/Berlin", "2026-10-25", 25, "2026-10-24T22:00:00Z"),
        ("Australia/Adelaide", "2026-04-05", 25, "2026-04-04T13:30:00Z"),
        ("Australia/Lord_Howe", "2026-10-04", 23.5, "2026-10-03T13:30:00Z"),
        ("Asia/Kathmandu", "2026-06-01", 24, "2026-05-31T18:15:00Z"),
        ("America/Havana", "2026-03-08", 23, "2026-03-08T05:00:00Z"),  # it has no midnight
        ("America/Havana", "2026-11-01", 25, "2026-11-01T04:00:00Z"),  # it has two
    ],
)
def test_a_local_day_has_its_true_hours(zone, day, hours, first):
    zone, noon_s = ZoneInfo(zone), epoch(f"{day}T12:00Z")
    traffic = steady([(noon_s - 2 * DAY, noon_s + 2 * DAY)])
    report = report_of(traffic, zone, 60, parse_period(day, day, zone))
    assert (report["bins"][0]["start"], len(report["bins"])) == (first, np.ceil(hours))
    assert {bin_["coverage"] for bin_ in report["bins"]} == {1}
    assert [(row["date"], row["count"]) for row in report["days"]] == [(day, 60 * hours)]
    assert set(report["daily_profile"]["all"]) - {None} == {60}
    [whole_day] = report_of(traffic, zone, 1440, parse_period(day, day, zone))["bins"]
    assert whole_day["count"] == 60 * hours


def test_gaps_and_parts_of_bins_do_not_look_like_low_traffic():
    holes = (MONDAY + 8 * 3600, 300), (MONDAY + DAY + 9 * 3600 + 120, 6 * 3600)
    edges_s = [MONDAY, *(at for start, length in holes for at in (start, start + length))]
    report = report_of(steady(np.reshape([*edges_s, MONDAY + 3 * DAY], (-1, 2))))
    assert (report["bins"][32]["count"], report["bins"][32]["coverage"]) == (10, 0.6667)
    assert (report["bins"][140]["count"], report["bins"][140]["coverage"]) == (None, 0)
    assert set(report["daily_profile"]["all"]) == {60}
    assert (report["average_daily_traffic"], report["whole_days"]) == (1440, 2)
    assert (report["peak_hour_factor"], report["mean_headway_s"]) == (1, 60)


def test_no_peak_hour_or_daily_traffic_is_claimed_from_too_little():
    report = report_of(steady([(MONDAY, MONDAY + 1000), (MONDAY + 1500, MONDAY + 4400)]))
    assert report["peak_hour_factor"] is report["average_daily_traffic"] is None


def test_noon_to_noon_gives_daily_traffic():
    report = report_of(steady([(MONDAY + DAY / 2, MONDAY + 1.5 * DAY)]))
    assert (report["average_daily_traffic"], report["whole_days"]) == (1440, 0)


def test_aadt_needs_every_weekday_of_every_month_and_weighs_them_alike():
    months_s = [epoch(f"2026-{month:02}-01T00:00Z") for month in range(1, 13)]
    weeks = [(start_s, start_s + 7 * DAY) for start_s in months_s]
    quiet_january = [(months_s[0], months_s[0] + 28 * DAY)]
    busy = steady(weeks[1:], 900)
    report = report_of(replace(busy, observed=merge_intervals([*quiet_january, *weeks])))
    assert (report["is_aadt"], report["average_daily_traffic"]) == (True, 96 * 11 / 12)
    assert not report_of(busy)["is_aadt"]


def test_speeds_of_each_bin_are_those_of_numpy():
    chance = np.random.default_rng(1)
    times_s, speeds = np.sort(chance.uniform(0, 9000, 700)), chance.uniform(20, 90, 700).round(1)
    rows = [(at, "car", None, kmh, False) for at, kmh in zip(times_s, speeds, strict=True)]
    free = np.diff(times_s, prepend=-9) >= 5
    for at, bin_ in enumerate(report_of(ObservedTraffic.of(rows, [(0, 9000)]))["bins"]):
        inside = times_s // 900 == at
        assert bin_["mean_speed_kmh"] == pytest.approx(speeds[inside].mean(), abs=0.051)
        expected = np.percentile(speeds[inside & free], 85)
        assert bin_["p85_speed_kmh"] == pytest.approx(expected, abs=0.051)


def test_crowded_and_jammed_bins_show():
    traffic = replace(
        steady([(MONDAY, MONDAY + 3600)]), jams=merge_intervals([(MONDAY, MONDAY + 60)])
    )
    traffic = replace(traffic, no_jams=merge_intervals([(MONDAY + 60, MONDAY + 1000)]))
    traffic.vehicles["crowded"][-2:] = True
    report = Report("road", traffic, UTC)
    flags = [(bin_["congested"], bin_["crowded"]) for bin_ in as_object(report)["bins"]]
    assert flags == [(True, False), (False, False), (None, False), (None, True)]
    assert as_object(report)["peak_hour"]["less_certain"]
    assert as_html(report).count("<td>less certain") == 2


def test_a_period_with_nothing_in_it_is_a_gap_in_every_form():
    period = parse_period("2026-07-01", "2026-07-01T00:30", UTC)
    report = Report("road", steady([(MONDAY, MONDAY + 900)]), UTC, 15, period)
    assert [bin_["count"] for bin_ in as_object(report)["bins"]] == [None, None]
    assert as_csv(report).splitlines()[1] == "2026-07-01T00:00:00+00:00,0.0,,,,,,,"
    assert "<td>not observed" in as_html(report)


def test_a_source_s_notes_reach_the_report():
    report = Report("road", steady([(MONDAY, MONDAY + 900)]).noting("<b>.wav is empty."), UTC)
    assert "<b>.wav is empty." in as_object(report)["notes"]
    assert "&lt;b&gt;.wav is empty." in as_html(report)


def test_decades_are_refused_with_the_remedy():
    with pytest.raises(UserError, match=r"1970-01-01 to 2026-06-01.*--from"):
        Report("road", steady([(0, 900), (MONDAY, MONDAY + 900)]), UTC)
