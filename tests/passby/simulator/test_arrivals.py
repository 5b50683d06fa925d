import csv

import numpy as np
import pytest

from passby.simulator import Arrival, Simulation, Traffic, read_arrivals, row_of_posts
from roadside.errors import UserError
from roadside.labels import ROLL_UP
from roadside.site import load_site
from testkit.scenes import arrival_scene


def truth_in(folder):
    return list(csv.DictReader((folder / "truth.csv").read_text().splitlines()))


def test_a_truth_file_gives_the_same_vehicles_again(passby, tmp_path):
    first, again = tmp_path / "first", tmp_path / "again"
    passby("simulate", first, "--nodes", 1, "--minutes", 0.7, "--backward-flow", 500)
    passby("simulate", again, "--nodes", 1, "--arrivals", first / "truth.csv", "--seed", 9)
    assert len(truth_in(first)) > 5
    assert truth_in(again) == truth_in(first)
    assert not load_site(again / "site.toml").one_way


def test_close_followers_keep_their_times_and_stay_behind():
    listed = [(20, 30), (20.3, 90), (21.5, 20), (23, 120), (60, 100)]
    arrivals = tuple(Arrival(offset_s, label="car", speed_kmh=kmh) for offset_s, kmh in listed)
    trips = Simulation(90, traffic=Traffic(arrivals=arrivals)).truth
    assert [trip.time_at(52.5) for trip in trips] == [offset_s for offset_s, _ in listed]
    times_s = [[trip.time_at(node.position_m) for node in row_of_posts()] for trip in trips]
    assert np.diff(times_s, axis=0).min() == pytest.approx(0.3)
    assert [round(trips[index].speed_kmh) for index in (0, 1, 4)] == [30, 30, 100]


def test_lanes_and_sizes_stand_for_directions_and_classes(tmp_path):
    rows = "Time;Lane;Size\n2022-09-22 10:00:02.5;2;large\n2022-09-22 10:00:01;1;small\n"
    (tmp_path / "list.csv").write_text(rows)
    arrivals = read_arrivals(tmp_path / "list.csv")
    assert arrivals == (Arrival(30, "forward", "light"), Arrival(31.5, "backward", "heavy"))
    trips = Simulation(60, traffic=Traffic(arrivals=arrivals)).truth
    assert [ROLL_UP[trip.label] for trip in trips] == ["light", "heavy"]
    assert all(35 <= trip.speed_kmh <= 70 for trip in trips)


def test_a_class_with_no_sound_is_refused():
    with pytest.raises(UserError, match="no sound for the class 'tram'"):
        _ = Simulation(60, traffic=Traffic(arrivals=(Arrival(9, label="tram"),))).truth


def test_the_radar_file_gives_speeds_and_directions(data):
    arrivals = read_arrivals(data / "flow" / "moers_vehicles.txt")
    assert len(arrivals) == 14152
    assert arrivals[:2] == (
        Arrival(30, "forward", "light", 32),
        Arrival(43, "backward", "light", 35),
    )


@pytest.mark.parametrize("flow", [450, 1800])
def test_a_scene_on_real_arrivals_has_the_flow_and_close_pairs(data, flow):
    trips = arrival_scene(1, flow=flow, minutes=30).truth
    assert 2 * len(trips) == pytest.approx(flow, rel=0.1)
    assert 0.3 < np.mean([trip.direction == "forward" for trip in trips]) < 0.7
    assert np.mean(np.diff([trip.offset_s for trip in trips]) < 2) > 0.1


def test_other_counters_names_are_understood_and_counts_are_refused(tmp_path):
    path = tmp_path / "list.csv"
    rows = ["08:00:01,Lorry,North,25", "08:00:04,Bicycle,North,9", "08:00:09,Van,South,"]
    path.write_text(
        "Date,Time,Class,Direction,Speed (mph)" + "".join(f"\n2024-05-31,{row}" for row in rows)
    )
    lorry, van = Simulation(60, traffic=Traffic(arrivals=read_arrivals(path))).truth
    assert (ROLL_UP[lorry.label], round(lorry.speed_kmh), lorry.direction) == (
        "heavy",
        40,
        "forward",
    )
    assert (van.label, van.offset_s, van.direction) == ("car", 38, "backward")
    path.write_text("time,count\n2024-05-31 08:00,5\n2024-05-31 08:15,7\n")
    with pytest.raises(UserError, match="holds counts"):
        read_arrivals(path)
