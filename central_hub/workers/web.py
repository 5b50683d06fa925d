"""Serves the live page. A busy port or a bad token file fails this duty alone."""

from central_hub.web.server import serve

run = serve
