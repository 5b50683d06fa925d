"""Made traffic with known mistakes, against a counter whose clock is out."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from central_hub.counts.files.choices import NO_CHOICES, Choices
from central_hub.counts.files.reading import read_traffic_file
from central_hub.counts.traffic import ObservedTraffic
from central_hub.verification.clock import REACH_S, ahead_at, clock_of_list
from central_hub.verification.comparison import Counted, Terms, compare
from central_hub.verification.reference import read_reference
from central_hub.verification.results import Tolerances
from roadside.errors import UserError

START_S, HOURS = 1_800_000_000, 4
TERMS = Terms(Tolerances(0.05, 0.9, 0.9, 0.95))
RANDOM = np.random.default_rng(0)
TIMES_S = START_S + np.cumsum(3 + RANDOM.exponential(9, 1300))
TIMES_S = TIMES_S[TIMES_S < START_S + HOURS * 3600]
NORTH, TRUCK = RANDOM.random(len(TIMES_S)) < 0.6, RANDOM.random(len(TIMES_S)) < 0.1
SPEEDS_KMH = RANDOM.normal(50, 8, len(TIMES_S)).round()
HEARD = ~(NORTH & (np.arange(len(TIMES_S)) % 10 == 0))  # it misses only northbound vehicles
MISSED = int((~HEARD).sum())


def counted(observed=((START_S, START_S + HOURS * 3600),)):
    """Its `forward` is south, and its speeds are 2 km/h low."""
    rows = [
        (at_s, "heavy" if truck else "light", "backward" if north else "forward", kmh - 2, False)
        for at_s, truck, north, kmh, heard in zip(
            TIMES_S, TRUCK, NORTH, SPEEDS_KMH, HEARD, strict=True
        )
        if heard and any(start_s <= at_s < end_s for start_s, end_s in observed)
    ]
    return Counted("card", ObservedTraffic.of(rows, observed), UTC)


def stamp(time_s):
    return f"{datetime.fromtimestamp(time_s, UTC):%d.%m.%Y %H:%M:%S}"


def read(folder, header, lines):
    (folder / "tube.csv").write_text("\n".join([header, *lines]))
    return read_reference(folder / "tube.csv", UTC, NO_CHOICES, START_S)


def tube(folder, times_s):
    lines = (
        f"{stamp(at_s + 0.5)};{'Lkw' if truck else 'Pkw'};{'North' if north else 'South'};{kmh}"
        for at_s, truck, north, kmh in zip(times_s, TRUCK, NORTH, SPEEDS_KMH, strict=True)
    )
    return read(folder, "Time;Class;Direction;Speed (km/h)", lines)


def quarter_hours(folder, ahead_s):
    edges_s = np.arange(START_S - 6 * 3600, START_S + 12 * 3600, 900)
    outside_s = np.random.default_rng(1).uniform(edges_s[0], edges_s[-1], 5000)
    outside_s = outside_s[abs(outside_s - START_S - HOURS * 1800) > HOURS * 1800]
    north, south = (
        np.histogram(np.r_[TIMES_S[own], outside_s[half::2]] + ahead_s, edges_s)[0]
        for half, own in enumerate((NORTH, ~NORTH))
    )
    lines = (f"{stamp(at_s)},{n},{s}" for at_s, n, s in zip(edges_s, north, south, strict=False))
    return read(folder, "Time,Northbound,Southbound", lines)


@pytest.mark.parametrize(
    ("ahead_s", "drift"), [(0, 0), (-7, 0), (312, 1e-4), (-9 * 3600 + 41, -1e-3), (86_400, 0)]
)
def test_a_clock_that_is_out_changes_no_error(tmp_path, ahead_s, drift):
    reference = tube(tmp_path, TIMES_S + ahead_s + drift * (TIMES_S - START_S))
    result = compare(counted(), [reference], TERMS).result
    assert result.clock.ahead_s == pytest.approx(ahead_s, abs=0.5)
    assert result.clock.ahead_at_end_s == pytest.approx(ahead_s + drift * HOURS * 3600, abs=0.5)
    assert (result.tallied, result.counted) == (len(TIMES_S), len(TIMES_S) - MISSED)
    assert result.directions["South"].count_error.value == 0
    assert result.directions["North"].count_error.value == pytest.approx(-MISSED / NORTH.sum())
    assert result.classes["heavy"].counted == (TRUCK & HEARD).sum()
    assert result.speed.mean_error_kmh.value == pytest.approx(-2)
    assert [check.name for check in result.checks if not check.passed] == ["count_error"]
    edges_s = START_S + 900 * np.arange(4 * HOURS + 1)
    assert [each.counted for each in result.bins] == np.histogram(TIMES_S[HEARD], edges_s)[
        0
    ].tolist()


def test_a_clock_that_is_reset_is_followed(tmp_path):
    reference = tube(tmp_path, TIMES_S + 3600 * (TIMES_S > START_S + 7000))
    result = compare(counted(), [reference], TERMS).result
    assert (result.tallied, result.counted) == (len(TIMES_S), len(TIMES_S) - MISSED)
    assert result.checks[1].estimate.value == pytest.approx(HEARD.mean())


def test_another_days_list_fails(tmp_path):
    other_s = START_S + np.cumsum(
        np.random.default_rng(5).permutation(np.diff(TIMES_S, prepend=START_S))
    )
    result = compare(counted(), [tube(tmp_path, other_s)], TERMS).result
    assert (result.clock.set_by, result.passed) == ("nothing", False)


def test_time_that_was_not_observed_is_left_out(tmp_path):
    observed = (START_S, START_S + 1800), (START_S + 3600, START_S + 5400)
    result = compare(counted(observed), [tube(tmp_path, TIMES_S + 100)], TERMS).result
    inside = (TIMES_S - START_S < 5400) & ((TIMES_S - START_S) % 3600 < 1800)
    assert (result.tallied, result.left_out) == (inside.sum(), (~inside).sum())
    assert len(result.bins) == 4


@pytest.mark.parametrize("ahead_s", [0, 7200, -200])
def test_interval_counts_give_the_error_of_each_bin_and_direction(tmp_path, ahead_s):
    result = compare(counted(), [quarter_hours(tmp_path, ahead_s)], TERMS).result
    assert result.clock.ahead_s == pytest.approx(ahead_s, abs=30)  # about three vehicles
    assert len(result.bins) == 4 * HOURS - bool(ahead_s % 900)
    errors = {name.lower(): each.count_error.value for name, each in result.directions.items()}
    assert errors == pytest.approx({"northbound": -MISSED / NORTH.sum(), "southbound": 0}, abs=0.01)
    assert [check.name for check in result.checks] == ["count_error"]
    with pytest.raises(UserError, match="not a multiple"):
        compare(counted(), [quarter_hours(tmp_path, 0)], replace(TERMS, bin_minutes=20))


def test_only_reviewed_time_counts(tmp_path):
    """Ten vehicles, one that was missed, and one false pass. All other passes are not judged."""
    heard_s, missed_s = TIMES_S[HEARD][::20][:11] - START_S, TIMES_S[~HEARD][40] - START_S
    rows = zip([*heard_s, missed_s], ["background"] + ["unknown"] * 11, strict=True)
    lines = (f"{at_s},{label},{at_s - 1},{at_s + 1}" for at_s, label in rows)
    reference = read(tmp_path, "offset_s,label,reviewed_from_s,reviewed_to_s", lines)
    result = compare(counted(), [reference], TERMS).result
    assert (result.tallied, result.counted, result.compared_s) == (11, 11, 24)
    assert result.checks[1].estimate.value == pytest.approx(10 / 11)


def test_real_traffic_sets_a_clock_and_other_days_do_not(data):
    choices = Choices(date_order="dmy")
    real_s = read_traffic_file(data / "flow/moers_vehicles.txt", UTC, choices).vehicles["time_s"]
    random, half_s = np.random.default_rng(0), np.median(real_s)
    heard_s = real_s[random.random(len(real_s)) < 0.85]
    heard_s = np.sort(heard_s + random.normal(0, 0.4, len(heard_s)))
    wrong_s = real_s + 3725 + 5e-5 * (real_s - real_s[0])
    lines = clock_of_list(wrong_s, heard_s, REACH_S)
    assert abs(wrong_s - ahead_at(lines, wrong_s) - real_s).max() < 0.5
    later_s = real_s[real_s > half_s] - (half_s - real_s[0])
    assert clock_of_list(later_s, heard_s[heard_s < half_s], REACH_S) == []
