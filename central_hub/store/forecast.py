"""The latest forecast, for the page."""

import sqlite3

from roadside.messages.forecast import Forecast


def save_forecast(db: sqlite3.Connection, forecast: Forecast) -> None:
    db.execute("REPLACE INTO forecast VALUES (1, ?)", (forecast.model_dump_json(),))


def latest_forecast(db: sqlite3.Connection, now_epoch_s: float) -> Forecast | None:
    """None if there is none yet, or if all its steps are over."""
    for (message,) in db.execute("SELECT message FROM forecast").fetchall():
        forecast = Forecast.model_validate_json(message)
        if now_epoch_s < forecast.steps[-1].time.timestamp() + 60 * forecast.bin_minutes:
            return forecast
    return None
