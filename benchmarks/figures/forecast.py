"""Flow forecasts

Road agencies' counts, one step ahead unless stated, over every observed step from the date given.
Settings were chosen on periods before those dates. MAE is the mean absolute error, in vehicles a
step, and MAPE is the same in percent. The default recipe keeps learning during the test; `paper` is
trained once. "Trees" are scikit-learn's boosted trees on four lags, yesterday, last week and the
calendar. They are refitted four times during the test, with or without a weekly profile, whichever
does better.
"""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from benchmarks.baselines.boosted_trees import tree_forecasts
from central_hub.counts.files.choices import Choices
from central_hub.forecast.count_file import read_counts
from central_hub.forecast.counts import Counts
from central_hub.forecast.forecasting import backtest
from central_hub.forecast.scoring import coverage, mae, mape, naive_forecasts
from testkit.harness import DATA, PASSBY, Figure, cost_of

FLOW = DATA / "flow"
TESTS = {
    "I-94, hourly": (["i94_hourly.csv"], "2018-01-01"),
    "PeMS, 5 min": (["pems_train.csv", "pems_test.csv"], "2016-03-01"),
    "Paris, hourly": (["paris_hourly.csv"], "2025-08-01"),
    "A3, 15 min": (["uk_a3_15min.csv"], "2018-01-24"),
    "M20, 15 min": (["uk_m20_15min.csv"], "2014-10-01"),
    "Moers, 15 min": (["moers_vehicles.txt"], "2016-10-25 18:00"),
}


def measure() -> Iterator[Figure]:
    for name, (files, start) in TESTS.items():
        counts, _ = read_counts([FLOW / file for file in files], Choices())
        first = counts.first_step_from(datetime.fromisoformat(start))
        yield from _accuracy(f"{name}, from {start}", counts, first)

    year = FLOW / "uk_m20_15min.csv"
    ahead = cost_of(*PASSBY, "forecast", year, "--json")
    yield Figure(
        "A year of 15-minute counts: read, fit, forecast the next hour",
        "real",
        f"{ahead.cpu_s:.1f} s CPU, {ahead.peak_mb:.0f} MB",
        "under 5 s",
    )
    ours = cost_of(*PASSBY, "forecast", year, "--json", "--backtest", "2014-10-01")
    trees = cost_of(PASSBY[0], "-m", "benchmarks.baselines.boosted_trees", year, "2014-10-01")
    yield Figure(
        "The same year: backtest of its last quarter",
        "real",
        f"{ours.cpu_s:.1f} s CPU, {ours.peak_mb:.0f} MB",
        baseline=f"trees fitted once, no intervals: {trees.cpu_s:.1f} s, {trees.peak_mb:.0f} MB",
    )


def _accuracy(name: str, counts: Counts, first: int) -> Iterator[Figure]:
    ours = backtest(counts, first)
    actual = ours.actual
    trees = [tree_forecasts(counts, first, profile, fits=4) for profile in (False, True)]
    rivals = {
        "trees": min(trees, key=lambda expected: mae(expected, actual)),
        "paper": backtest(counts, first, "paper").expected,
        **naive_forecasts(counts, first),
    }
    rivals = {rival: expected for rival, expected in rivals.items() if not np.isnan(expected).all()}
    target = "no worse than trees and paper"
    others = ", ".join(f"{rival} {mae(expected, actual):.2f}" for rival, expected in rivals.items())
    yield Figure(f"{name}: MAE", "real", f"{mae(ours.expected, actual):.2f}", target, others)
    if name.startswith("I-94"):
        others = ", ".join(f"{rival} {mape(each, actual):.2f}%" for rival, each in rivals.items())
        measured = f"{mape(ours.expected, actual):.2f}%"
        yield Figure(f"{name}: MAPE", "real", measured, "5.2% or less", others)
    further = backtest(counts, first, distance=4)
    yield Figure(
        f"{name}: counts within the 90% interval, 1 and 4 steps ahead ({len(actual):,} steps)",
        "real",
        f"{coverage(ours):.1%}, {coverage(further):.1%}",
        "87 to 93%",
    )
