"""`passby verify` on a recording, and its page."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import soundfile

import passby
from passby.simulator import SimulatedNode, Simulation, Traffic
from testkit.live_node import RATE_HZ, sound_of
from testkit.pages import chromium
from tests.commands import run

STREET = Simulation(300, 2, Traffic(450, headway_s=4.0), (SimulatedNode("n1", 0.0),))
START = datetime(2027, 3, 1, 8, tzinfo=UTC)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """The recording, and when passby hears each vehicle."""
    path = tmp_path_factory.mktemp("verify") / "street.wav"
    soundfile.write(path, sound_of(STREET), RATE_HZ)
    return path, [vote.offset_s for vote in passby.detect(path)]


def test_a_tally_by_offset_shows_the_extra_vehicles(street, tmp_path):
    path, heard_s = street
    rows = "".join(f"{at_s + 1:.1f},unknown\n" for at_s in heard_s[:5] + heard_s[8:])
    (tmp_path / "tally.csv").write_text("offset_s,label\n" + rows)
    result = run("verify", path, tmp_path / "tally.csv", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["tallied"], found["counted"]) == (
        1,
        len(heard_s) - 3,
        len(heard_s),
    )
    assert passby.verify(path, tmp_path / "tally.csv", count_error=20).passed
    with pytest.raises(passby.UserError, match="Write to another"):
        passby.verify(path, tmp_path / "tally.csv", html=tmp_path / "tally.csv")


def test_an_undated_recording_is_found_in_an_export_and_its_page_keeps_text(street, tmp_path):
    path, heard_s = street
    times = [START + timedelta(seconds=at_s) for at_s in (-900, *heard_s, 1500)]
    rows = "".join(f"{time:%F %T.%f},50\n" for time in times)
    (tmp_path / "radar.csv").write_text("time,speed_kmh\n" + rows)
    page_file, title = tmp_path / "check.html", "<b>Station</b> & Road"
    result = passby.verify(path, tmp_path / "radar.csv", html=page_file, title=title)
    assert result.passed and result.counted == len(heard_s)
    assert abs((result.start - START).total_seconds()) < 20
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 380, "height": 700})
        page.goto(page_file.as_uri())
        assert page.inner_text("h1") == title and page.inner_text(".pass") == "PASS"
        assert page.locator("path.bar").first.bounding_box()["height"] > 50
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_tolerance_that_is_not_a_number_is_refused(passby):
    result = passby("verify", "street.wav", "tally.csv", "--count-error", "nan", check=False)
    assert "not a number" in result.stderr
