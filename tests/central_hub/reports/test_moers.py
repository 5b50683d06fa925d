"""A real radar's two days, against a calculation that shares no code with the report."""

import json
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import mean, quantiles

import pytest
from python_calamine import CalamineWorkbook

QUARTER = timedelta(minutes=15)
SPANS = {"12h": (7, 19), "16h": (6, 22), "18h": (6, 24), "24h": (0, 24)}


def near(value):
    return value if value is None else pytest.approx(value, abs=0.051)


def check_speeds(group, speeds):
    cuts = quantiles(speeds, n=20, method="inclusive")
    in_pace = [sum(low <= speed < low + 15 for speed in speeds) for low in range(100)]
    fives = Counter(speed // 5 for speed in speeds)
    figures = [group[name] for name in ("count", "mean", "p15", "p50", "p85")]
    assert figures == [
        len(speeds),
        near(mean(speeds)),
        near(cuts[2]),
        near(cuts[9]),
        near(cuts[16]),
    ]
    assert group["pace_from"] == in_pace.index(max(in_pace))
    assert group["pace_share"] == round(max(in_pace) / len(speeds), 4)
    assert group["over_limit_share"] == round(mean(speed > 30 for speed in speeds), 4)
    assert group["bins"] == [fives[five] for five in range(len(group["bins"]))]


def check_volumes(found, times, observed):
    heard = Counter(time.replace(minute=time.minute // 15 * 15, second=0) for time in times)
    scaled = {
        quarter: heard[quarter] / share for quarter, share in observed.items() if share >= 0.5
    }
    week = {}
    for quarter in scaled:
        slot = quarter.weekday(), quarter.hour * 4 + quarter.minute // 15
        week.setdefault(slot, []).append(scaled[quarter])

    def check_day(day, quarters):
        def total(first, last):
            return None if None in quarters[first:last] else sum(quarters[first:last])

        assert day["hours"] == [near(total(4 * hour, 4 * hour + 4)) for hour in range(24)]
        assert day["totals"] == {name: near(total(4 * a, 4 * b)) for name, (a, b) in SPANS.items()}
        for name, starts, rush in ("morning", range(48), 28), ("evening", range(48, 93), 64):
            at = max(starts, key=lambda at: round(total(at, at + 4) or 0, 6))
            peak = {
                "local_time": f"{at // 4:02}:{at % 4 * 15:02}",
                "count": near(total(at, at + 4)),
            }
            assert day[f"{name}_peak"] == (None if total(rush, rush + 12) is None else peak)

    for day in found["days"]:
        starts = [datetime.fromisoformat(day["date"]) + n * QUARTER for n in range(96)]
        check_day(day, list(map(scaled.get, starts)))
        assert day["count"] == sum(heard[start] for start in starts)
    for name, days in ("weekday", range(5)), ("seven_day", range(7)):
        cells = [[mean(week[day, n]) for day in days if (day, n) in week] for n in range(96)]
        means = [mean(own) if name == "weekday" or len(own) == 7 else None for own in cells]
        check_day(found["averages"][name], means)
    return heard


def test_every_figure_equals_an_independent_calculation(data, passby, tmp_path):
    path, book = data / "flow" / "moers_vehicles.txt", tmp_path / "moers.xlsx"
    options = "--speed-column=3 --class-column=4 --direction-column=5 --speed-limit=30 --json"
    more = "--seasonal-factor=1.1", "--xlsx", book
    report = json.loads(passby("report", path, *options.split(), *more).stdout)
    rows = sorted(
        (datetime.fromisoformat(f"20{at[6:8]}-{at[3:5]}-{at[:2]}{at[8:]}"), int(kmh), metres, way)
        for at, _, kmh, metres, way in (line.strip().split(";") for line in path.open())
    )
    first, last = (
        row[0].replace(minute=row[0].minute // 15 * 15, second=0) for row in (rows[0], rows[-1])
    )
    observed = {first + n * QUARTER: 1 for n in range((last - first) // QUARTER + 1)}
    # The radar clearly started and stopped inside a quarter hour.
    observed[first] = round((first + QUARTER - rows[0][0]) / QUARTER, 4)
    observed[last] = round((rows[-1][0] - last) / QUARTER, 4)
    assert [bin_["coverage"] for bin_ in report["bins"]] == list(observed.values())
    assert (report["count"], len(report["gaps"])) == (len(rows), 2)
    assert report["classes"] == Counter(row[2] for row in rows)
    assert report["heavy_share"] is None  # lengths are not known classes

    for group in report["speeds"]["groups"]:
        own = [
            r[1]
            for r in rows
            if group["direction"] in (None, r[3]) and group["label"] in (None, r[2])
        ]
        if len(own) > 1:
            check_speeds(group, own)
    free = []
    for way in "01":
        own = [row for row in rows if row[3] == way]
        check_volumes(report["volumes_by_direction"][way], [row[0] for row in own], observed)
        free += [own[0][1], *(b[1] for a, b in pairwise(own) if (b[0] - a[0]).total_seconds() >= 5)]
    assert report["p85_speed_kmh"] == near(quantiles(free, n=20, method="inclusive")[16])

    heard = check_volumes(report, [row[0] for row in rows], observed)
    assert [bin_["count"] for bin_ in report["bins"]] == [heard[at] for at in sorted(observed)]
    busiest = max(([heard[at + n * QUARTER] for n in range(4)] for at in sorted(observed)), key=sum)
    assert report["peak_hour"]["count"] == sum(busiest)
    assert report["peak_hour_factor"] == round(sum(busiest) / 4 / max(busiest), 3)
    days = Counter(row[0].date() for row in rows if first.date() < row[0].date() < last.date())
    assert report["average_daily_traffic"] == near(mean(days.values()))
    average = report["averages"]["seven_day"]["totals"]["24h"] or mean(days.values())
    assert report["aadt"] == near(1.1 * average)

    sheet = (
        CalamineWorkbook.from_path(book).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    summary = {row[0]: row[1] for row in sheet}
    assert (summary["From"], summary["Vehicles"], summary["AADT"]) == (
        first,
        len(rows),
        report["aadt"],
    )
    assert summary["Over the limit of 30 km/h"] == round(mean(row[1] > 30 for row in rows), 4)
