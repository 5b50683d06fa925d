import json
import time
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

from central_hub.store.bins import put_bin
from central_hub.store.database import open_store, transaction
from central_hub.store.forecast import latest_forecast, site_counts
from roadside.messages.bin import Bin
from roadside.messages.forecast import Forecast
from roadside.messages.message import utc
from roadside.site import load_site
from testkit.brokers import Mosquitto, free_port, wait_until
from testkit.hubs import hub_thread


def site_with_bins(folder, bins, settings=""):
    """Each bin is its start, length, count and coverage."""
    path = folder / "site.toml"
    path.write_text(f'id = "s"\ntime_zone = "Asia/Kolkata"\n{settings}\n[[nodes]]\nid = "n1"\n')
    site = load_site(path)
    with closing(open_store(site)) as db, transaction(db):
        for start_s, length_s, count, coverage in bins:
            start, end = utc(start_s), utc(start_s + length_s)
            put_bin(db, Bin(start=start, end=end, count=count, coverage=coverage, final=True))
    return site


def steady_hours():
    now_s = time.time() // 900 * 900
    return [(now_s - 900 * ago, 900, 100, 1.0) for ago in range(2, 14)]


def test_unheard_bins_are_gaps_and_bins_of_another_width_are_shared_out(tmp_path):
    start_s = 1_800_000_000
    bins = [(0, 1800, 40, 1), (1800, 900, 0, 1), (2700, 900, None, 0), (3600, 900, 3, 0.1)]
    bins += [(5400, 900, 18, 0.9), (6300, 900, 1, 1)]
    site = site_with_bins(tmp_path, [(start_s + at_s, *rest) for at_s, *rest in bins])
    with closing(open_store(site)) as db:
        counts = site_counts(site, db, start_s + 6400, 100)
    np.testing.assert_allclose(counts.values, [20, 20, 0, np.nan, np.nan, np.nan, 20])
    assert counts.time(0) == utc(start_s)


def test_the_hub_publishes_the_next_hour_and_keeps_it_for_the_page(tmp_path):
    with Mosquitto() as broker, broker.collect("s", Forecast) as forecasts:
        settings = f"[broker]\n{broker.toml}[hub.web]\nport = {free_port()}"
        site = site_with_bins(tmp_path, steady_hours(), settings)
        with hub_thread(site) as db:
            forecast = wait_until(lambda: forecasts)[0]
            assert latest_forecast(db, time.time()) is not None
            assert latest_forecast(db, time.time() + 7200) is None
    assert [step.forecast for step in forecast.steps] == pytest.approx([100] * 4, rel=0.01)
    assert 0 <= time.time() - forecast.steps[0].time.timestamp() < 1100


def test_the_command_forecasts_a_site_in_utc(tmp_path, passby):
    site_with_bins(tmp_path, steady_hours())
    lines = passby("forecast", tmp_path / "site.toml", "--json").stdout.splitlines()
    rows = [json.loads(line) for line in lines]
    assert [row["forecast"] for row in rows] == pytest.approx([100] * 4, rel=0.01)
    assert rows[0]["time"].endswith("Z")
    assert 0 <= time.time() - datetime.fromisoformat(rows[0]["time"]).timestamp() < 1100


def test_a_site_with_no_bins_yet_is_told_so(tmp_path, passby):
    site_with_bins(tmp_path, [])
    result = passby("forecast", tmp_path / "site.toml", check=False)
    assert result.returncode == 1
    assert "fewer than 2 counts" in result.stderr
