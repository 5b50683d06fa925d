"""Refits on the site's bins as each one ends, and publishes the next hour."""

import time

from central_hub.counts.local_time import bin_edges
from central_hub.forecast.forecasting import MIN_COUNTS, forecast_ahead
from central_hub.hub import Hub
from central_hub.store.database import transaction
from central_hub.store.forecast import save_forecast, site_counts
from roadside.messages.forecast import Forecast, ForecastStep

_SETTLE_S = 30  # after a bin's end, for its last vehicles to be fused and counted
_LEAST_PAUSE_S = 300  # with very short bins, so that a small board is not kept busy
_HISTORY_STEPS = 20_160  # thirty weeks of quarter hours, or two of minutes
_CHECK_S = 5.0


def run(hub: Hub) -> None:
    every_s = max(60 * hub.site.hub.bin_minutes, _LEAST_PAUSE_S)
    start_s = end_s = 0
    while not hub.stop.is_set():
        settled_s = time.time() - _SETTLE_S
        if not start_s <= settled_s < end_s:
            _publish(hub, settled_s)
            start_s, end_s = bin_edges(settled_s, settled_s, every_s, hub.site.time_zone)[:2]
        hub.stop.wait(_CHECK_S)


def _publish(hub: Hub, now_s: float) -> None:
    counts = site_counts(hub.site, hub.db, now_s, _HISTORY_STEPS)
    if len(counts.observed_steps) < MIN_COUNTS:
        return
    ahead = forecast_ahead(counts)
    rows = zip(ahead.times, ahead.expected, ahead.low, ahead.high, strict=True)
    steps = (
        ForecastStep(time=at, forecast=count, low=low, high=high) for at, count, low, high in rows
    )
    forecast = Forecast(bin_minutes=hub.site.hub.bin_minutes, steps=tuple(steps))
    with transaction(hub.db):
        save_forecast(hub.db, forecast)
        hub.publish(forecast, "latest")
