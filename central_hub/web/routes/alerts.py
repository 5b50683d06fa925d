"""The alerts that are not withdrawn, newest first."""

import time

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.counts.local_time import DAY_S
from central_hub.store.alerts import alerts_between
from central_hub.web.backend import Backend, Query, json_response, read_query
from roadside.messages.message import UtcTime


class AlertQuery(Query):
    start: UtcTime | None = None  # a day before the end
    end: UtcTime | None = None  # now
    limit: int = Field(default=1000, ge=1, le=5000)


def routes(backend: Backend) -> list[BaseRoute]:
    def alerts(request: Request) -> Response:
        period = read_query(request, AlertQuery)
        end_s = period.end.timestamp() if period.end else time.time()
        start_s = period.start.timestamp() if period.start else end_s - DAY_S
        return json_response(alerts_between(backend.hub.db, start_s, end_s, period.limit))

    return [Route("/api/alerts", alerts)]
