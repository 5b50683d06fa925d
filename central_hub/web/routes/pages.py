"""The pages, and their scripts and styles. `static/NAME.html` is served as /NAME."""

from starlette.responses import FileResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from central_hub.web.backend import Backend
from central_hub.web.guard import STATIC


def routes(backend: Backend) -> list[BaseRoute]:
    pages = {f"/{page.stem}".removesuffix("index"): page for page in STATIC.glob("*.html")}
    return [
        *(Route(path, lambda _, page=page: FileResponse(page)) for path, page in pages.items()),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
