"""Counts for the page's chart and figures, and the forecast."""

import time
from dataclasses import asdict

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.store.classing import latest_check
from central_hub.store.forecast import latest_forecast
from central_hub.web.backend import Backend, Query, json_response, read_query
from central_hub.web.series import ChartLength, last_hour, series


class Chart(Query):
    span: ChartLength = "day"


def routes(backend: Backend) -> list[BaseRoute]:
    hub = backend.hub

    def counts(request: Request) -> Response:
        span = read_query(request, Chart).span
        step_s, steps = series(hub, span, time.time())
        return json_response({"span": span, "step_s": step_s, "steps": steps})

    def hour(request: Request) -> Response:
        return json_response(
            asdict(last_hour(hub, time.time())) | {"verified": latest_check(hub.db)}
        )

    return [
        Route("/api/counts", counts),
        Route("/api/last-hour", hour),
        Route("/api/forecast", lambda _: json_response(latest_forecast(hub.db, time.time()))),
    ]
