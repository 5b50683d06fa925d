"""Serves the live page. A busy port or a bad token file stops only this worker."""

from central_hub.web.server import serve

run = serve
