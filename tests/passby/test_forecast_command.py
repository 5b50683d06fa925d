import json

import pytest


@pytest.fixture
def counts(tmp_path):
    path = tmp_path / "counts.csv"
    rows = [
        f"{day}/03/2024 {hour}:00;{'' if (day, hour) == (19, 5) else 100 + 10 * hour}"
        for day in range(10, 20)
        for hour in range(24)
    ]
    path.write_text("\n".join(["Time;Flow", *rows]))
    return path


def json_rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_forecast_continues_the_file_on_its_own_clock(passby, counts, tmp_path):
    rows = json_rows(
        passby("forecast", counts, "--steps", 3, "--json", "--plot", tmp_path / "a.svg")
    )
    assert [row["time"] for row in rows] == [f"2024-03-20T0{hour}:00:00" for hour in range(3)]
    assert [row["forecast"] for row in rows] == pytest.approx([100, 110, 120], abs=1)
    assert all(row["low"] <= row["forecast"] <= row["high"] for row in rows)
    assert "90% interval" in (tmp_path / "a.svg").read_text()


def test_a_backtest_has_a_row_for_each_observed_step(passby, counts):
    rows = json_rows(passby("forecast", counts, "--backtest", "2024-03-19", "--json"))
    assert [row["actual"] for row in rows] == [100 + 10 * hour for hour in range(24) if hour != 5]


def test_a_backtest_is_compared_with_the_alternatives(passby, counts, tmp_path):
    shown = passby("forecast", counts, "--backtest", "2024-03-19", "--plot", tmp_path / "a.png")
    errors = {line[:20].strip(): line.split()[-2] for line in shown.stdout.splitlines()[2:-1]}
    assert list(errors) == ["default", "paper", "last value", "same time last week"]
    assert (errors["last value"], errors["same time last week"]) == ("20.00", "0.00")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--backtest", "2025-01-01"], "after 2024-03-10T01:00:00, up to 2024-03-19T23:00:00"),
        (["--backtest", "01/02/2024"], "not like 2027-01-31"),
        (["--steps", "25"], "up to a day, here 24"),
        (["--column", "volume"], "Choose one of 'Time', 'Flow'"),
    ],
)
def test_a_wrong_option_gets_one_line(passby, counts, options, message):
    result = passby("forecast", counts, *options, check=False)
    assert result.returncode and result.stderr.count("\n") == 1
    assert message in result.stderr
