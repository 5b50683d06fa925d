"""What a forecast is made from, and the latest one, for the page."""

import sqlite3

from central_hub.counts.local_time import bin_edges
from central_hub.forecast.counts import Counts, counts_from_bins
from roadside.messages.forecast import Forecast
from roadside.site import Site


def site_counts(site: Site, db: sqlite3.Connection, now_s: float, max_steps: int) -> Counts:
    """Up to the last bin that has ended."""
    step_s = 60 * site.hub.bin_minutes
    end_s = int(bin_edges(now_s, now_s, step_s, site.time_zone)[0])
    bins = db.execute(
        "SELECT start_s, end_s, count, coverage FROM bins"
        " WHERE start_s >= ? AND end_s <= ? AND count IS NOT NULL ORDER BY start_s",
        (end_s - max_steps * step_s, end_s),
    )
    return counts_from_bins(bins.fetchall(), end_s, step_s, site.time_zone)


def save_forecast(db: sqlite3.Connection, forecast: Forecast) -> None:
    db.execute("REPLACE INTO forecast VALUES (1, ?)", (forecast.model_dump_json(),))


def latest_forecast(db: sqlite3.Connection, now_epoch_s: float) -> Forecast | None:
    """None if there is none yet, or if all its steps are over."""
    for (message,) in db.execute("SELECT message FROM forecast").fetchall():
        forecast = Forecast.model_validate_json(message)
        if now_epoch_s < forecast.steps[-1].time.timestamp() + 60 * forecast.bin_minutes:
            return forecast
    return None
