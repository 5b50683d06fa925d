"""Every site's state as Prometheus metrics, under the names that a hub gives them."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager

from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from central_hub.centre.overview import overview
from central_hub.centre.store.collectors import running_collectors
from central_hub.centre.store.database import Database
from central_hub.centre.store.records import latest_alerts
from central_hub.centre.store.sites import last_statuses
from central_hub.web.metrics import Sample, families, status_samples

_RECENT_S, _MOST_ALERTS = 900, 10_000


class FleetMetrics(Collector):
    def __init__(self, connect: Callable[[], AbstractContextManager[Database]]) -> None:
        self._connect = connect

    def collect(self) -> Iterable[Metric]:
        with self._connect() as db:
            return families(_samples(db, time.time()), {})


def _samples(db: Database, now_s: float) -> Iterator[Sample]:
    yield "centre_collectors", len(running_collectors(db)), {}
    sites, statuses = overview(db, now_s), last_statuses(db)
    for site in sites:
        own = {"site": site.site}
        yield "site_online", site.online, own
        yield "site_status_timestamp_seconds", site.heard_s, own
        yield "site_today_vehicles", site.today_count, own
        yield "site_usual_vehicles", site.usual_count, own
        if site.online:
            yield "site_queue", site.queue_since_s is not None, own
            status = statuses[site.site]
            has_broker = all(fault.reason != "broker" for fault in status.faults)
            yield "hub_broker_connected", has_broker, own
            for name, value, labels in status_samples(status, {}):
                yield name, value, own | labels
    alerts = latest_alerts(db, now_s - _RECENT_S, _MOST_ALERTS)
    kinds = Counter((site_id, json.loads(payload)["kind"]) for site_id, payload in alerts)
    for (site_id, kind), number in kinds.items():
        yield "site_recent_alerts", number, {"site": site_id, "kind": kind}
