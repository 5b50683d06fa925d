import csv
import io
import json
from datetime import UTC, datetime
from urllib.request import urlopen

import pytest
from python_calamine import CalamineWorkbook

from testkit.brokers import wait_until
from testkit.pages import a_vehicle, fetch

NOON_S = int(datetime(2026, 3, 10, 12, tzinfo=UTC).timestamp())
FORMULA = '=HYPERLINK("x"),<b>'


@pytest.mark.parametrize("first", ["2026-03-10", "2026-02-01"], ids=["short", "long"])
def test_downloads_agree_with_the_report_command(served, passby, tmp_path, first):
    served.listened(NOON_S, NOON_S + 1800)
    served.store(
        a_vehicle("a", NOON_S + 1.25),
        a_vehicle("b", NOON_S + 9, label=FORMULA, speed_kmh=None, direction=None),
        a_vehicle("withdrawn", NOON_S + 20, withdrawn=True),
        a_vehicle("next day", NOON_S + 12 * 3600),
    )

    def download(file):
        status, _, text = fetch(f"{served.url}download/{file}?first={first}&last=2026-03-10")
        assert status == 200
        return text

    (listed := tmp_path / "vehicles.csv").write_text(download("vehicles.csv"))
    assert [row[:4] for row in csv.reader(io.StringIO(listed.read_text()))] == [
        ["time", "label", "speed_kmh", "direction"],
        ["2026-03-10T12:00:01.250Z", "car", "50.0", "forward"],
        ["2026-03-10T12:00:09.000Z", f"'{FORMULA}", "", ""],
    ]
    table, page = tmp_path / "counts.csv", tmp_path / "report.html"
    period = "--from", first, "--to", "2026-03-10"
    passby("report", tmp_path / f"{served.site.id}.toml", *period, "--csv", table, "--html", page)
    assert download("counts.csv") == table.read_bytes().decode()
    assert download("report.html") == page.read_text()
    passby("report", listed, *period, "--csv", table)
    assert download("counts.csv") == table.read_bytes().decode()
    with urlopen(f"{served.url}download/report.xlsx?first={first}&last=2026-03-10") as reply:
        book = CalamineWorkbook.from_filelike(io.BytesIO(reply.read()))
    assert ["Vehicles", 2] in [
        row[:2] for row in book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    ]


def test_vehicles_are_in_the_sites_time_across_a_clock_change(serve, passby, tmp_path):
    change_s = int(datetime(2026, 10, 25, 1, tzinfo=UTC).timestamp())
    with serve(zone="Europe/Berlin") as served:
        served.listened(change_s - 2700, change_s + 2700)
        served.store(a_vehicle("a", change_s - 1800), a_vehicle("b", change_s + 1800))
        listed, counts = (
            fetch(f"{served.url}download/{file}?first=2026-10-25&last=2026-10-25")[2]
            for file in ("vehicles.csv", "counts.csv")
        )
    times = [row["time"] for row in csv.DictReader(io.StringIO(listed))]
    assert times == ["2026-10-25T02:30:00.000+02:00", "2026-10-25T02:30:00.000+01:00"]
    (file := tmp_path / "vehicles.csv").write_text(listed)
    day = "--from", "2026-10-25", "--to", "2026-10-25", "--time-zone", "Europe/Berlin"
    table, again = tmp_path / "counts.csv", tmp_path / "again.csv"
    passby("report", file, *day, "--csv", table, "--vehicles", again)
    assert table.read_bytes().decode() == counts
    assert [row["time"] for row in csv.DictReader(again.read_text().splitlines())] == times


def test_a_period_that_cannot_be_given_is_refused(served):
    for query, words in [
        ("first=2026-03-10", "last"),
        ("first=2026-03-10&last=10.3.2026", "last"),
        ("first=2026-03-10&last=2026-03-01", "does not end after"),
        ("first=2020-01-01&last=2026-03-01", "at most 400 days"),
    ]:
        status, _, text = fetch(f"{served.url}download/report.html?{query}")
        assert status == 400 and words in json.loads(text)["error"]


def test_an_abandoned_download_lets_the_next_one_begin(served):
    url = f"{served.url}download/vehicles.csv?first=2026-01-01&last=2026-12-31"
    urlopen(url).close()
    wait_until(lambda: fetch(url)[0] == 200)
