"""What the site's cameras say of the road now."""

import time

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.store.congestion import congestion_now
from central_hub.web.backend import Backend, json_response


def routes(backend: Backend) -> list[BaseRoute]:
    def congestion(request: Request) -> Response:
        return json_response(congestion_now(backend.hub.db, backend.site, time.time()))

    return [Route("/api/congestion", congestion)]
