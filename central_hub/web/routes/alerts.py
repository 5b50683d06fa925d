"""The alerts that are not withdrawn, newest first."""

import time
from datetime import datetime

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.counts.local_time import DAY_S
from central_hub.store.alerts import alerts_between, latest_of_each_kind
from central_hub.web.backend import Backend, Query, json_response, read_query
from central_hub.web.routes.downloads import Days, download_headers
from roadside.messages.message import UtcTime
from roadside.tables.writing import table_text

_LATEST = 20  # of each kind, so that a common kind cannot hide a rare one
_TITLES = "time", "kind", "label", "speed_kmh", "from_node", "to_node", "detail", "until", "id"


class AlertQuery(Query):
    start: UtcTime | None = None  # a day before the end
    end: UtcTime | None = None  # now
    limit: int = Field(default=1000, ge=1, le=5000)


def routes(backend: Backend) -> list[BaseRoute]:
    site = backend.site

    def alerts(request: Request) -> Response:
        period = read_query(request, AlertQuery)
        end_s = period.end.timestamp() if period.end else time.time()
        start_s = period.start.timestamp() if period.start else end_s - DAY_S
        return json_response(alerts_between(backend.hub.db, start_s, end_s, period.limit))

    def latest(request: Request) -> Response:
        now_s = time.time()
        counts, alerts = latest_of_each_kind(backend.hub.db, now_s - DAY_S, now_s, _LATEST)
        return json_response({"counts": counts, "alerts": alerts})

    def local(moment: datetime | None) -> str | None:
        return moment.astimezone(site.time_zone).isoformat(timespec="seconds") if moment else None

    def download(request: Request) -> Response:
        days = read_query(request, Days)
        rows = (
            (
                local(a.time),
                a.kind,
                a.label,
                a.speed_kmh,
                *a.between,
                a.detail,
                local(a.until),
                a.id,
            )
            for a in reversed(alerts_between(backend.hub.db, *days.period(site.time_zone)))
        )
        headers = download_headers(site.id, days, "alerts.csv")
        return Response(table_text(_TITLES, rows), media_type="text/csv", headers=headers)

    return [
        Route("/api/alerts", alerts),
        Route("/api/latest-alerts", latest),
        Route("/download/alerts.csv", download),
    ]
