"""One scrape gives the hub and all its nodes, so that no node needs an open port."""

import time
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.web.backend import Backend
from central_hub.web.metrics import families, site_samples
from central_hub.web.series import last_hour


class _SiteCollector(Collector):
    def __init__(self, backend: Backend) -> None:
        self._hub, self._reports = backend.hub, backend.node_statuses

    def collect(self) -> Iterable[Metric]:
        hub = self._hub
        samples = [*site_samples(hub.status, hub.link.connected.is_set(), self._reports)]
        hour = last_hour(hub, time.time())
        samples.append(("last_hour_vehicles", None if hour.queue_share else hour.count, {}))
        samples.append(("last_hour_coverage_ratio", hour.coverage, {}))
        return families(samples, {"site": hub.site.id})


def routes(backend: Backend) -> list[BaseRoute]:
    return [metrics_route(_SiteCollector(backend))]


def metrics_route(collector: Collector) -> BaseRoute:
    registry = CollectorRegistry()  # not the global one, as a process may hold several hubs
    registry.register(collector)
    ProcessCollector(registry=registry)

    def metrics(request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), media_type=media_type)

    return Route("/metrics", metrics)
