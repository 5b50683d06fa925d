"""Puts the routes together behind the guard, and serves them."""

import importlib
import logging
import pkgutil
import socket
import sqlite3
import threading
from contextlib import ExitStack
from html import escape

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from central_hub.hub import Hub
from central_hub.web import routes
from central_hub.web.address import listening
from central_hub.web.backend import Backend, refusal
from central_hub.web.guard import Guard, read_token
from central_hub.web.html_page import html_page
from roadside.errors import UserError

MOST_BODY_BYTES = 1 << 20
_MOST_CONNECTIONS = 200
_SHUTDOWN_S = 1
_EXPECTED_ERRORS = (HTTPException, ValidationError, UserError, sqlite3.Error)
_REFUSAL_PAGE = """<title>Not done · passby</title>
<div class="card login"><h1>Not done</h1><p>{}</p><a href="/">To the start page</a></div>
"""

log = logging.getLogger(__name__)


def serve(hub: Hub) -> None:
    """Until the hub stops."""
    token_file = hub.site.hub.web.token_file
    token = read_token(token_file) if token_file else None
    with listening(hub.site) as (listener, url), ExitStack() as subscriptions:
        backend = Backend(hub, subscriptions)
        modules = pkgutil.iter_modules(routes.__path__, f"{routes.__name__}.")
        subjects = [importlib.import_module(module.name) for module in modules]
        own = [route for subject in subjects for route in subject.routes(backend)]
        log.info("the live page is at %s", url)
        serve_routes(own, listener, hub.site.id, token, hub.stop)


def serve_routes(
    own: list[BaseRoute],
    listener: socket.socket,
    name: str,
    token: bytes | None,
    stop: threading.Event,
) -> None:
    """Behind the guard, until `stop` is set. `name` keeps this server's cookie from others'."""
    application = Starlette(
        routes=own,
        middleware=[Middleware(Guard, name, token), Middleware(GZipMiddleware, compresslevel=1)],
        exception_handlers=dict.fromkeys(_EXPECTED_ERRORS, _explain),
        max_body_size=MOST_BODY_BYTES,
    )
    config = uvicorn.Config(
        application,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",  # its warnings are about bad requests from any client
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_SHUTDOWN_S,
    )
    _Server(config, stop).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stop: threading.Event) -> None:
        super().__init__(config)
        self._stop = stop

    async def on_tick(self, counter: int) -> bool:
        return self._stop.is_set() or await super().on_tick(counter)


async def _explain(request: Request, error: Exception) -> Response:
    status, why = _status_and_reason(error)
    # Only a browser that is about to show the answer to a person asks for this type.
    if "application/xhtml+xml" in request.headers.get("accept", ""):
        return html_page(_REFUSAL_PAGE.format(escape(why)), status)
    return refusal(status, why)


def _status_and_reason(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case ValidationError():
            fault = error.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ")
            return 400, ": ".join((*map(str, fault["loc"][:1]), cause))
        case UserError():
            joint = " " if error.cause[:1].islower() else ": "  # most causes continue a sentence
            subject = error.subject.replace("the ", "The ", error.subject.startswith("the "))
            return 400, f"{subject}{joint}{error.cause}. {error.remedy}."
        case _:
            return 503, f"The store cannot be used ({error})."
