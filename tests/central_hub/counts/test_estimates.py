from contextlib import closing
from dataclasses import replace
from datetime import UTC

import numpy as np
import pytest

from central_hub.counts.files.choices import NO_CHOICES
from central_hub.counts.files.reading import read_traffic_file
from central_hub.counts.files.writing import vehicle_csv
from central_hub.counts.resolution import ONE_BOARD, Resolution, gap_of_layout
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.exports import as_object
from central_hub.reports.report import Report
from central_hub.store.database import open_store, transaction
from passby.offline.reporting import make_report
from testkit.hubs import write_site
from tests.commands import run
from tests.inputs.store_rows import epoch, store_listening, store_vehicle

NOON = epoch("2026-06-01T12:00Z")


def arrivals(flow, hours=1):
    count = flow * hours
    return NOON + np.sort(np.random.default_rng(flow).uniform(1, 3600 * hours - 1, count)).round(3)


def heard(times_s):
    """By a counter that takes vehicles under 0.9 s apart for one."""
    return times_s[np.diff(times_s, prepend=0) > 0.9]


def traffic_of(times_s, *resolutions, hours=1, way=None):
    rows = [(time_s, "car", way, None, False) for time_s in times_s]
    return replace(ObservedTraffic.of(rows, [(NOON, NOON + 3600 * hours)]), resolutions=resolutions)


def report_of(traffic):
    return as_object(Report("road", traffic, UTC))


def width(estimate):
    return estimate["high"] - estimate["low"]


@pytest.mark.parametrize("flow", [100, 400, 900])
def test_the_range_holds_the_vehicles_that_hid_and_volumes_rest_on_the_estimate(flow):
    times_s = heard(arrivals(flow, 24))
    report = report_of(traffic_of(times_s, ONE_BOARD, hours=24))
    estimate = report["estimate"]
    assert report["count"] == len(times_s) == sum(day["count"] for day in report["days"])
    assert estimate["low"] <= 24 * flow <= estimate["high"]
    assert report["count"] < estimate["count"]
    assert report["average_daily_traffic"] == pytest.approx(estimate["count"], abs=1)
    quarters = [bin_["estimate"]["count"] for bin_ in report["bins"]]
    assert report["peak_hour"]["count"] == pytest.approx(
        np.convolve(quarters, [1] * 4).max(), abs=2
    )


def test_more_nodes_or_a_pair_hide_fewer_and_another_counter_none():
    times_s = heard(arrivals(600))
    traffics = [traffic_of(times_s, Resolution(gap_of_layout(nodes))) for nodes in (1, 2, 8)]
    traffics += [traffic_of(times_s, ONE_BOARD, way="forward"), traffic_of(times_s)]
    estimates = [report_of(traffic)["estimate"] for traffic in traffics]
    assert (np.diff([estimate["count"] for estimate in estimates]) < 0).all()
    assert set(estimates[-1].values()) == {len(times_s)}


def test_drivers_who_keep_their_distance_hide_almost_none():
    times_s = NOON + np.cumsum(2 + np.random.default_rng(0).exponential(4, 550))
    assert report_of(traffic_of(times_s, ONE_BOARD))["estimate"]["count"] < 1.01 * 550


def test_a_tally_far_from_the_estimate_is_believed():
    times_s = heard(arrivals(300))
    plain = report_of(traffic_of(times_s, ONE_BOARD))["estimate"]
    checked = ONE_BOARD._replace(tallied=260, estimated=200)
    estimate = report_of(traffic_of(times_s, checked))["estimate"]
    assert estimate["low"] < 1.3 * plain["count"] < estimate["high"]


def test_time_of_unknown_resolution_has_no_estimate_and_a_vehicle_list_keeps_that(tmp_path):
    later = Resolution(0.5, NOON + 1800, 110, 100.0)
    traffic = traffic_of(heard(arrivals(600)), Resolution(None), later)
    report = report_of(traffic)
    assert [bool(bin_["estimate"]) for bin_ in report["bins"]] == [False, False, True, True]
    assert report["estimate"] is None
    (path := tmp_path / "vehicles.csv").write_bytes(b"".join(vehicle_csv([traffic], UTC)))
    assert report_of(read_traffic_file(path, UTC, NO_CHOICES))["bins"] == report["bins"]


def test_verifying_a_hub_narrows_its_range_around_the_tally(tmp_path):
    site, path = write_site(tmp_path, "port = 1", nodes=1)
    truth_s = arrivals(500, 2)
    with closing(open_store(site)) as db, transaction(db):
        for start_s in range(int(NOON), int(NOON) + 7200, 900):
            store_listening(db, "n1", start_s, start_s + 900)
        for time_s in heard(truth_s):
            store_vehicle(db, time_s, direction=None, speed_kmh=None)
    stamps = np.datetime_as_string((1000 * truth_s[:300]).astype("M8[ms]"), timezone="UTC")
    (tally := tmp_path / "tally.csv").write_text("time,label\n" + ",car\n".join([*stamps, ""]))

    before = as_object(make_report(path, None, None, None, None))
    run("verify", path, tally)
    after = as_object(make_report(path, None, None, None, None))
    assert after["count"] == before["count"]
    assert width(after["estimate"]) < 0.7 * width(before["estimate"])
    assert after["estimate"]["low"] <= 1000 <= after["estimate"]["high"]
    assert any("A tally of 300 vehicles" in note for note in after["notes"])


def test_each_quarter_hour_is_estimated_for_the_nodes_that_worked_in_it(tmp_path):
    reports = {}
    for nodes in 1, 8:
        (folder := tmp_path / str(nodes)).mkdir()
        site, path = write_site(folder, "port = 1", nodes=nodes)
        with closing(open_store(site)) as db, transaction(db):
            for node in site.nodes:
                store_listening(db, node.id, NOON, NOON + (3600 if node.id == "n1" else 1800))
            for time_s in heard(arrivals(900)):
                store_vehicle(db, time_s, direction=None, speed_kmh=None)
        reports[nodes] = as_object(make_report(path, None, None, None, None))["bins"]
    alone, with_failures = ([bin_["estimate"] for bin_ in reports[nodes]] for nodes in (1, 8))
    assert with_failures[2:] == alone[2:]
    assert all(with_failures[at]["count"] < 0.95 * alone[at]["count"] for at in (0, 1))


def paired(times_s, speed_kmh):
    rows = [
        (time_s, "car", "forward", kmh, False) for time_s, kmh in np.broadcast(times_s, speed_kmh)
    ]
    traffic = ObservedTraffic.of(rows, [(NOON, NOON + 3600)])
    return report_of(replace(traffic, resolutions=[ONE_BOARD]))["estimate"]


def test_a_pair_hides_more_of_a_crawl_and_may_take_a_tram_for_three():
    times_s = heard(arrivals(300))
    speeds_kmh = np.resize([12, 18], len(times_s))
    assert paired(times_s, speeds_kmh)["count"] > 1.04 * paired(times_s, 4 * speeds_kmh)["count"]
    trams = paired(np.ravel(NOON + np.arange(10, 3600, 60)[:, None] + [0, 1.2, 2.4]), 36)
    assert trams["low"] <= 60 < trams["count"] < 120
