"""Serves the live page. A busy port or a bad token file fails this duty alone."""

from central_hub.hub import Hub
from central_hub.web.server import serve


def run(hub: Hub) -> None:
    serve(hub)
