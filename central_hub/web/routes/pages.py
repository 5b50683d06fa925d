"""The pages, their files, and the AsyncAPI document. `static/NAME.html` is served as /NAME."""

from functools import cache

from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from central_hub.web.backend import Backend, json_response
from central_hub.web.guard import STATIC
from central_hub.web.html_page import html_page
from roadside.messages.asyncapi import asyncapi_document


def routes(backend: Backend) -> list[BaseRoute]:
    pages = {f"/{page.stem}".removesuffix("index"): page for page in STATIC.glob("*.html")}
    asyncapi = cache(asyncapi_document)
    return [
        Route("/api/asyncapi.json", lambda _: json_response(asyncapi())),
        *(Route(path, lambda _, page=page: html_page(page)) for path, page in pages.items()),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
