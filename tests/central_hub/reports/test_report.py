import io
import json
from dataclasses import replace
from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from central_hub.counts.classing import Classing
from central_hub.counts.coverage import merge_intervals
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.exports import as_csv, as_object
from central_hub.reports.page import as_html
from central_hub.reports.period import ALL_TIME, parse_period
from central_hub.reports.report import Report
from central_hub.reports.study import Study
from central_hub.reports.workbook import as_workbook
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


def test_vehicles_heard_in_seconds_of_lost_samples_are_not_scaled_up_again():
    heard = steady([(MONDAY, MONDAY + DAY)], every_s=7)
    starts_s = np.arange(MONDAY, MONDAY + DAY, 25)
    report = report_of(replace(heard, observed=np.c_[starts_s, starts_s + 24] + 0.5))
    assert report["coverage"] == 0.96
    assert report["average_daily_traffic"] == pytest.approx(report["count"], rel=0.005)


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
    assert as_csv(report).splitlines()[1] == "2026-07-01T00:00:00+00:00,0.0,,,,,,,,,0.0,,,,1"
    assert "<td>not observed" in as_html(report)


def test_a_source_s_notes_reach_the_report():
    report = Report("road", steady([(MONDAY, MONDAY + 900)]).noting("<b>.wav is empty."), UTC)
    assert "<b>.wav is empty." in as_object(report)["notes"]
    assert "&lt;b&gt;.wav is empty." in as_html(report)


def test_too_many_bins_are_refused_with_the_remedy():
    traffic = ObservedTraffic.of([], [(MONDAY, MONDAY + 730 * DAY)])
    with pytest.raises(UserError, match=r"2026-06-01 to 2028-05-31.*--from"):
        Report("road", traffic, UTC, 1)


def test_a_vehicle_dated_1970_is_named_and_left_out_unless_it_is_asked_for():
    traffic = steady([(0, 30), (MONDAY, MONDAY + 900)])
    report = report_of(traffic)
    assert (report["count"], len(report["bins"])) == (15, 1)
    assert "such as 1970-01-01" in report["notes"][0]
    assert report_of(traffic, UTC, 15, parse_period("1970-01-01", None, UTC))["count"] == 16


def test_each_long_gap_of_a_sparse_record_is_one_bin():
    starts_s = MONDAY + np.array([0, 2000, 4000, 5840]) * DAY
    report = report_of(steady(np.c_[starts_s, starts_s + 900], 900))
    assert [bin_["count"] for bin_ in report["bins"]] == [1, None, 1, None, 1, None, 1]
    assert (len(report["gaps"]), report["days"][-1]["date"]) == (3, "2042-05-28")


def with_rush_hours(days, holes=()):
    """One vehicle a minute, and two from 08:00 and from 17:00; on Saturday, three from 12:00."""
    edges_s = [MONDAY, *(MONDAY + 3600 * hour for hole in holes for hour in hole)]
    observed = np.reshape([*edges_s, MONDAY + days * DAY], (-1, 2))
    busy = [
        h for day in range(days) for h in 24 * day + np.array([8, 17] if day != 5 else [12, 12])
    ]
    times_s = np.r_[: days * 1440, *(hour * 60 + np.arange(60) for hour in busy)] * 60 + MONDAY + 1
    heard_s = times_s[np.searchsorted(observed.ravel(), times_s) % 2 == 1]
    return ObservedTraffic.of([(at, "car", None, None, False) for at in heard_s], observed)


def test_a_day_that_missed_its_peak_has_none():
    first, missed, late = report_of(with_rush_hours(3, [(31.5, 33), (50, 51)]))["days"]
    assert first["morning_peak"] == {"local_time": "08:00", "count": 120} == late["morning_peak"]
    assert missed["morning_peak"] is missed["peak_hour"] is missed["totals"]["12h"] is None
    assert missed["evening_peak"] == {"local_time": "17:00", "count": 120}
    assert late["totals"] == {"12h": 840, "16h": 1080, "18h": 1200, "24h": None}


def test_each_day_of_the_week_weighs_the_same_and_a_factor_gives_aadt():
    traffic = with_rush_hours(10)
    traffic = replace(
        traffic, vehicles=traffic.vehicles[traffic.vehicles["time_s"] < MONDAY + 7 * DAY]
    )
    report = report_of(traffic, UTC, 15, ALL_TIME, Study(seasonal_factor=1.1))
    totals = {name: day["totals"]["24h"] for name, day in report["averages"].items()}
    assert totals == {"weekday": 1560 * 3.5 / 5, "seven_day": round(1560 * 5.5 / 7, 1)}
    assert report["aadt"] == pytest.approx(1.1 * 1560 * 5.5 / 7, abs=0.1)
    assert (
        report_of(with_rush_hours(7, [(55, 58)]))["averages"]["seven_day"]["totals"]["24h"] == 1560
    )
    assert report_of(with_rush_hours(6))["averages"]["seven_day"]["totals"]["24h"] is None


def test_a_model_s_heavy_share_needs_enough_vehicles_that_it_can_class():
    labels = ["heavy", "light", "light", "light"] * 15
    rows = [(MONDAY + 30 * n, label, None, None, False) for n, label in enumerate(labels)]
    traffic = ObservedTraffic.of(rows, [(MONDAY, MONDAY + 1800)])

    def shares(classing, minutes=15):
        report = report_of(replace(traffic, classing=classing), UTC, minutes)
        return [report["heavy_share"], *(bin_["heavy_share"] for bin_ in report["bins"][:2])]

    assert shares(Classing("m")) == [0.25, 0.2667, 0.2333]
    assert shares(Classing("m"), 5) == [0.25, None, None]
    assert shares(Classing("m", trusted_from_s=MONDAY + 600)) == [0.25, None, 0.2333]
    assert shares(Classing("m", trusted_from_s=np.inf)) == [None, None, None]


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [("bicycle", "forward", 20.0)],
        [("car", None, 0.0)],
        [("<r>x</r>", "backward", 1000.0), ("car", None, None), ("bus", "forward", 3.0)],
    ],
)
@pytest.mark.parametrize("days", [0.01, 3])
def test_every_form_can_be_made_of_very_little(rows, days):
    vehicles = [(MONDAY + n, *row, False) for n, row in enumerate(rows)]
    traffic = ObservedTraffic.of(vehicles, [(MONDAY, MONDAY + days * DAY)])
    report = Report("road", traffic, UTC, study=Study(speed_limit=30, seasonal_factor=1.2))
    motor = sum(label != "bicycle" for label, _, _ in rows)
    assert json.loads(json.dumps(as_object(report), allow_nan=False))["count"] == motor
    assert f"<b>{motor}</b>" in as_html(report)
    book = CalamineWorkbook.from_filelike(io.BytesIO(as_workbook(report)))
    summary = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert ["Vehicles", motor] in [row[:2] for row in summary]


def test_speeds_in_miles_are_exact_at_the_limit():
    rows = [
        (MONDAY + n, "car", None, mph * 1.609344, False) for n, mph in enumerate([20, 30, 31, 45])
    ]
    study = Study(speed_limit=30, units="mph")
    report = report_of(ObservedTraffic.of(rows, []), UTC, 15, ALL_TIME, study)
    [group] = report["speeds"]["groups"]
    assert (report["over_limit_share"], group["p50"], group["pace_share"]) == (0.5, 30.5, 0.5)
    assert group["bins"] == [0, 0, 0, 0, 1, 0, 2, 0, 0, 1]
