"""Serves the centre's pages, behind the same guard as a hub's."""

import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from central_hub.centre.store.address import is_url, open_centre
from central_hub.centre.web.routes import centre_routes
from central_hub.web.address import bind, url_of
from central_hub.web.guard import read_token
from central_hub.web.server import serve_routes
from roadside.site.broker import CENTRE_LOGIN
from roadside.site.hub import WebSettings
from roadside.system.service import notify

CENTRE_PORT = 8471

log = logging.getLogger(__name__)


class CentreServer:
    """A fault of the database, the token or the port is raised as it is made."""

    def __init__(self, store: str, web: WebSettings) -> None:
        open_centre(store, create=is_url(store)).close()  # it may start before the collector
        self._store, self._token = store, read_token(web.token_file) if web.token_file else None
        self._listener: socket.socket = bind(web, CENTRE_PORT, "--address or --port")
        self.url = url_of(self._listener)

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set."""
        routes = centre_routes(self._store)
        log.info("the fleet page is at %s", self.url)
        notify("READY=1")
        # In the main thread, uvicorn would take over the signals.
        with self._listener, ThreadPoolExecutor(1) as thread:
            arguments = routes, self._listener, CENTRE_LOGIN, self._token, stop
            thread.submit(serve_routes, *arguments).result()
