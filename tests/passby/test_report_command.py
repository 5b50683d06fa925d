import csv
import json
import zipfile
from datetime import date, time

import pytest
from python_calamine import CalamineWorkbook

from testkit.hubs import write_site
from testkit.pages import chromium
from testkit.year_store import year_store
from tests.inputs.store_rows import epoch

HOSTILE = "=<img src=x onerror=alert(1)>"


def test_a_store_and_a_csv_of_its_vehicles_give_one_report(passby, tmp_path):
    site, site_file = write_site(tmp_path, "port = 1", nodes=2)
    year_store(site, 20_000, days=3, end_s=epoch("2026-06-04T12:00Z"))
    passby("report", site_file, "--vehicles", tmp_path / "made.csv")
    options = "--json", "--from=2026-06-02", "--to=2026-06-03", "--time-zone=Asia/Kolkata"
    stored, read = (
        json.loads(passby("report", source, *options).stdout)
        for source in (site_file, tmp_path / "made.csv")
    )
    assert stored | {"name": "made.csv", "title": "made.csv"} == read
    assert len(stored["bins"]) == 192 and stored["bins"][0]["start"] == "2026-06-01T18:30:00Z"
    assert sum(bin_["count"] for bin_ in stored["bins"]) == stored["count"] > 10_000


def test_the_page_fetches_nothing_fits_a_phone_and_keeps_labels_as_text(passby, tmp_path):
    source, page_file, bins_file = (tmp_path / name for name in ("v.csv", "v.html", "bins.csv"))
    rows = (f"2026-06-01 08:{minute:02},{HOSTILE},{40 + minute}\n" for minute in range(60))
    source.write_text("time,label,speed_kmh\n" + "".join(rows))
    printed = passby("report", source, "--html", page_file, "--csv", bins_file).stdout
    assert "Peak hour factor" in printed and HOSTILE in printed
    with bins_file.open() as file:
        assert [row[f"class_{HOSTILE}"] for row in csv.DictReader(file)] == ["15"] * 4
    with chromium() as browser:
        page, requests = browser.new_page(viewport={"width": 380, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(page_file.as_uri())
        assert requests == [page_file.as_uri()]
        assert page.locator(".mix span").first.inner_text() == HOSTILE
        assert page.locator("svg").count() == 3 and page.locator("img, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_site_file_names_the_report_in_every_form(passby, tmp_path):
    site, site_file = write_site(tmp_path, "port = 1", nodes=2)
    names = f"title = '{HOSTILE}'\ndirections = ['=North/[x]', 'South']\n"
    site_file.write_text(f"{site_file.read_text()}\n[report]\n{names}speed_limit = 64.37376")
    year_store(site, 3000, days=7, end_s=epoch("2026-06-08T12:00Z"))
    book_file, page_file = tmp_path / "r.xlsx", tmp_path / "r.html"
    options = "--units=mph", "--xlsx", book_file, "--html", page_file, "--json"
    report = json.loads(passby("report", site_file, *options).stdout)
    assert report["direction_names"] == {"forward": "=North/[x]", "backward": "South"}
    assert report["speeds"]["limit"] == pytest.approx(40)

    book = CalamineWorkbook.from_path(book_file)
    summary, _, _, south = (
        book.get_sheet_by_index(n, load_merged_cells=False).to_python() for n in range(4)
    )
    assert summary[0][0] == HOSTILE
    assert ["Over the limit of 40 mph", report["over_limit_share"]] in [r[:2] for r in summary]
    tuesday = report["volumes_by_direction"]["backward"]["days"][1]
    column = south[2].index(date(2026, 6, 2))
    assert (south[3 + 8][0], [row[column] for row in south[3:27]]) == (time(8), tuesday["hours"])
    with zipfile.ZipFile(book_file) as parts:
        assert sum("charts/chart" in name for name in parts.namelist()) == 3
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist())

    # The page's area on paper: A4 is the narrower, and Letter the shorter.
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 687, "height": 942})
        page.goto(page_file.as_uri())
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 687
        cut = "all => all.filter(e => e.scrollWidth > e.clientWidth || e.offsetHeight > 942).length"
        assert page.locator("section, td, th").evaluate_all(cut) == 0
        assert page.locator("table.hours").count() == 3


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--from=yesterday", "not a date"),
        ("--time-zone=Mars", "not a time zone"),
        ("--bin-minutes=7", "does not divide a day"),
        ("--csv=out --html=out", "both --csv and --html"),
        ("--csv=r.xlsx", "is not the kind of file that --csv writes"),
        ("--speed-column=9", "has no column '9'"),
        ("--csv=v.csv", "is the file to report on"),
    ],
)
def test_a_bad_option_gets_one_line_and_harms_nothing(passby, tmp_path, option, cause):
    text = "time\n2026-06-01 08:00\n"
    (tmp_path / "v.csv").write_text(text)
    result = passby("report", "v.csv", *option.split(), check=False, cwd=tmp_path)
    assert result.returncode and cause in result.stderr and result.stderr.count("\n") == 1
    assert (tmp_path / "v.csv").read_text() == text
