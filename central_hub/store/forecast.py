"""What a forecast is made from, and the latest one, for the page."""

import sqlite3

from roadside.messages.forecast import Forecast


def observed_bins(
    db: sqlite3.Connection, start_s: int, end_s: int
) -> list[tuple[int, int, int, float]]:
    """The start, end, count and coverage of each bin within the period that is no gap."""
    return db.execute(
        "SELECT start_s, end_s, count, coverage FROM bins"
        " WHERE start_s >= ? AND end_s <= ? AND count IS NOT NULL ORDER BY start_s",
        (start_s, end_s),
    ).fetchall()


def save_forecast(db: sqlite3.Connection, forecast: Forecast) -> None:
    db.execute("REPLACE INTO forecast VALUES (1, ?)", (forecast.model_dump_json(),))


def latest_forecast(db: sqlite3.Connection, now_epoch_s: float) -> Forecast | None:
    """None if there is none yet, or if all its steps are over."""
    for (message,) in db.execute("SELECT message FROM forecast").fetchall():
        forecast = Forecast.model_validate_json(message)
        if now_epoch_s < forecast.steps[-1].time.timestamp() + 60 * forecast.bin_minutes:
            return forecast
    return None
