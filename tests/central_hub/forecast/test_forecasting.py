from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from central_hub.counts.local_time import DAY_S, offsets_s
from central_hub.forecast.count_file import Choices, read_counts
from central_hub.forecast.counts import Counts
from central_hub.forecast.forecasting import backtest, forecast_ahead
from central_hub.forecast.scoring import coverage, mae, mape, naive_forecasts

MONDAY_S = int(datetime.fromisoformat("2024-10-07T00:00Z").timestamp())


def traffic(days, step_s=900, zone=None):
    """Poisson counts around two rush hours, with quieter weekends; and their true means."""
    times_s = MONDAY_S + step_s * np.arange(int(days * DAY_S / step_s))
    leads_s = offsets_s(times_s, zone) if zone else 0 * times_s
    day, hour = np.divmod((times_s + leads_s - MONDAY_S) / 3600, 24)
    rush = np.exp(-((hour - 8) ** 2)) + np.exp(-((hour - 17) ** 2))
    means = (80 + 500 * np.sin(np.pi * hour / 24) ** 2 + 900 * rush * (day % 7 < 5)) * step_s / 3600
    values = np.random.default_rng(1).poisson(means).astype(float)
    return Counts(MONDAY_S, step_s, values, leads_s, zone), means


def bands(forecasts):
    return np.stack([forecasts.expected, forecasts.low, forecasts.high])


@pytest.mark.parametrize(
    ("recipe", "days", "step_s", "distance"),
    [
        ("default", 1, 300, 1),
        ("default", 4, 900, 1),
        ("default", 30, 1800, 4),
        ("default", 30, 3600, 1),
        ("default", 60, DAY_S, 1),
        ("paper", 6, 3600, 1),
    ],
)
def test_changing_the_future_changes_no_earlier_forecast(recipe, days, step_s, distance):
    counts, _ = traffic(days, step_s, ZoneInfo("Europe/Paris") if step_s < DAY_S else None)
    first = len(counts) // 2
    before = bands(backtest(counts, first, recipe, distance))
    for change in (first, len(counts) * 2 // 3 + 1, len(counts) - 9):
        values = counts.values.copy()
        values[change:] = values[change:] * 3 + 50
        values[change + distance + 2 :: 3] = np.nan
        after = bands(backtest(replace(counts, values=values), first, recipe, distance))
        same = change - first + distance
        np.testing.assert_array_equal(after[:, :same], before[:, :same])
        assert after[0, same] != before[0, same]


def test_a_backtest_gives_what_a_forecast_would_have():
    counts, _ = traffic(15)
    past = replace(counts, values=counts.values[:-1], offsets_s=counts.offsets_s[:-1])
    tested = backtest(counts, len(past))
    np.testing.assert_allclose(bands(forecast_ahead(past, 1)), bands(tested), atol=0.011)


@pytest.mark.parametrize("distance", [1, 4])
def test_forecasts_come_close_to_the_true_means_and_intervals_hold(distance):
    counts, means = traffic(35)
    forecasts = backtest(counts, 28 * 96, distance=distance)
    assert mae(forecasts.expected, forecasts.actual) < 1.1 * mae(means[28 * 96 :], forecasts.actual)
    assert 0.87 <= coverage(forecasts) <= 0.93


def test_a_level_shift_is_followed_within_a_day():
    counts, means = traffic(31)
    counts.values[28 * 96 :] *= 1.5
    expected = backtest(counts, 29 * 96).expected
    assert expected.sum() == pytest.approx(1.5 * means[29 * 96 :].sum(), rel=0.04)


def test_a_gap_is_not_taken_for_an_empty_road():
    counts, means = traffic(21 + 8 / 24)
    counts.values[-200:] = np.nan
    expected = forecast_ahead(counts, 4).expected
    np.testing.assert_allclose(expected, means[-7 * 96 :][:4], rtol=0.15)


def test_rush_hour_follows_the_local_clock_when_it_changes():
    counts, _ = traffic(21, zone=ZoneInfo("Europe/Paris"))
    forecasts = forecast_ahead(counts, 48)
    peak = forecasts.times[forecasts.expected.argmax()]
    assert abs(peak - datetime.fromisoformat("2024-10-28T08:00+01:00")).total_seconds() <= 900


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize("values", [[40, 44], [0] * 300, [7] * 300, [40, np.nan, 44, np.nan]])
def test_scant_or_flat_history_gives_a_sensible_forecast(values, recipe):
    counts = Counts(MONDAY_S, 900, np.array(values, float), np.zeros(len(values), int), None)
    expected, low, high = bands(forecast_ahead(counts, recipe=recipe))
    np.testing.assert_allclose(expected, [np.nanmean(values)] * 4, rtol=0.15)
    assert (low >= 0).all() and (low <= expected).all() and (expected <= high).all()


def test_scores_skip_missing_forecasts_and_percentages_skip_empty_roads():
    expected, actual = np.array([12, np.nan, 4]), np.array([10.0, 50, 0])
    assert (mae(expected, actual), mape(expected, actual)) == (3, pytest.approx(20))


def test_naive_forecasts_look_one_count_and_one_week_back():
    counts = Counts(MONDAY_S, DAY_S, np.array([*range(7), np.nan, 8]), np.zeros(9, int), None)
    naive = naive_forecasts(counts, 7)
    assert (naive["last value"].tolist(), naive["same time last week"].tolist()) == ([6], [1])


def test_i94_in_2018_is_within_its_target(data):
    counts, _ = read_counts([data / "flow" / "i94_hourly.csv"], Choices())
    forecasts = backtest(counts, counts.first_step_from(datetime.fromisoformat("2018-01-01")))
    assert mape(forecasts.expected, forecasts.actual) <= 5.2
    assert 0.87 <= coverage(forecasts) <= 0.93
