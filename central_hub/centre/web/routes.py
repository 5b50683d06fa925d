"""The centre's routes. A site's own are under /sites/ID/, where the hub's panels find them."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from central_hub.centre.overview import overview
from central_hub.centre.store.address import open_centre
from central_hub.centre.store.collectors import running_collectors
from central_hub.centre.store.database import Database, DatabaseFault
from central_hub.centre.store.records import latest_alerts
from central_hub.centre.store.sites import UnknownSite, site_settings
from central_hub.centre.store.traffic import has_only_bins, read_site_traffic, read_site_vehicles
from central_hub.centre.web.chart import site_series
from central_hub.centre.web.metrics import FleetMetrics
from central_hub.counts.local_time import DAY_S
from central_hub.counts.traffic import ObservedTraffic
from central_hub.web.backend import json_response, read_query
from central_hub.web.download import Download, File
from central_hub.web.guard import STATIC
from central_hub.web.html_page import html_page
from central_hub.web.routes.counts import Chart
from central_hub.web.routes.downloads import Days, download_routes
from central_hub.web.routes.metrics import metrics_route
from roadside.errors import UserError
from roadside.messages.alert import Kind
from roadside.messages.message import utc
from roadside.site import Site

_OWN_STATIC = Path(__file__).parent / "static"
_SITE = "/sites/{site}"
_MOST_ALERTS = 50


def centre_routes(store: str) -> list[BaseRoute]:
    @contextmanager
    def connect() -> Iterator[Database]:
        """For each request, so that a database that has restarted needs no care."""
        try:
            with open_centre(store) as db:
                yield db
        except UnknownSite as error:
            raise HTTPException(404, f"The centre {error.cause}") from error
        except DatabaseFault as error:
            raise HTTPException(503, f"the database cannot be used ({error.cause}).") from error

    @contextmanager
    def site_of(request: Request) -> Iterator[tuple[Database, Site]]:
        with connect() as db:
            yield db, site_settings(db, request.path_params["site"])

    def fleet(request: Request) -> Response:
        with connect() as db:
            return json_response(_state(db, None))

    def site_page(request: Request) -> Response:
        with site_of(request):
            return html_page(_OWN_STATIC / "site.html")

    def layout(request: Request) -> Response:
        with site_of(request) as (_, site):
            return json_response({"id": site.id, "time_zone": site.time_zone.key})

    def status(request: Request) -> Response:
        with site_of(request) as (db, site):
            return json_response(_state(db, site.id))

    def counts(request: Request) -> Response:
        span = read_query(request, Chart).span
        with site_of(request) as (db, site):
            step_s, steps = site_series(db, site, span, time.time())
        return json_response({"span": span, "step_s": step_s, "steps": steps, "line": "usual"})

    def choose_download(request: Request, file: File, days: Days) -> Download:
        with site_of(request) as (db, site):
            period = days.period(site.time_zone)
            if file == "vehicles.csv" and has_only_bins(db, site.id, period.end_s):
                raise UserError(site.id, "has only bins of those days", "Download its counts")
        read = read_site_vehicles if file == "vehicles.csv" else read_site_traffic
        return Download(site, file, period, partial(_read, read, store, site.id))

    return [
        Route("/", lambda _: html_page(_OWN_STATIC / "fleet.html")),
        Route("/api/fleet", fleet),
        Route("/api/site", lambda _: json_response({})),  # so times are in the viewer's zone
        metrics_route(FleetMetrics(connect)),
        Route(f"{_SITE}/", site_page),
        Route(f"{_SITE}/api/site", layout),
        Route(f"{_SITE}/api/status", status),
        Route(f"{_SITE}/api/counts", counts),
        *download_routes(_SITE, choose_download),
        Mount("/static/centre", StaticFiles(directory=_OWN_STATIC)),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]


def _state(db: Database, site_id: str | None) -> dict[str, Any]:
    now_s = time.time()
    # Wrong-way driving is rare, and must not be pushed off the list by hard braking.
    kind: Kind | None = None if site_id else "wrong_way"
    alerts = latest_alerts(db, now_s - DAY_S, _MOST_ALERTS, site_id, kind)
    return {
        "time": utc(now_s),
        "collectors": len(running_collectors(db)),
        "sites": overview(db, now_s, site_id),
        "alerts": [{"site": name} | json.loads(payload) for name, payload in alerts],
    }


def _read(
    read: Callable[..., ObservedTraffic], store: str, site_id: str, start_s: float, end_s: float
) -> ObservedTraffic:
    with open_centre(store) as db:
        return read(db, site_id, start_s, end_s)
