"""The site's layout, its health, and its congestion level now."""

import time

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.store.congestion import congestion_now
from central_hub.store.feeds import last_cursor
from central_hub.web.backend import Backend, json_response
from roadside.messages.message import utc


def routes(backend: Backend) -> list[BaseRoute]:
    hub, site = backend.hub, backend.site
    reports = backend.node_statuses
    started = utc(time.time())
    nodes = sorted(site.nodes, key=lambda node: node.position_m)
    layout = {
        "id": site.id,
        "time_zone": site.time_zone.key,
        "one_way": site.one_way,
        "bin_minutes": site.hub.bin_minutes,
        "nodes": [node.model_dump(include={"id", "position_m", "side"}) for node in nodes],
    }

    def status(request: Request) -> Response:
        heard_s = {node.id: backend.last_heard_s(node.id) for node in nodes}
        return json_response(
            {
                "time": utc(time.time()),
                "started": started,
                "vehicle_cursor": last_cursor(hub.db, "vehicles"),
                "hub": hub.status,
                "nodes": {node.id: reports[node.id] for node in nodes},
                "last_heard": {node: at_s and utc(at_s) for node, at_s in heard_s.items()},
            }
        )

    def congestion(request: Request) -> Response:
        return json_response(congestion_now(hub.db, site, time.time()))

    return [
        Route("/api/site", lambda _: json_response(layout)),
        Route("/api/status", status),
        Route("/api/congestion", congestion),
    ]
