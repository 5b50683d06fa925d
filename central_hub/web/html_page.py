"""The head that every page shares. A page's own file goes on from its `<title>`."""

from pathlib import Path

from starlette.responses import HTMLResponse

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8" />
<meta name="viewport" content="width=device-width, initial-scale=1" />
<link rel="icon" href="/static/icon.svg" />
<link rel="stylesheet" href="/static/style.css" />
"""


def html_page(content: Path | str, status: int = 200) -> HTMLResponse:
    text = content.read_text(encoding="utf-8") if isinstance(content, Path) else content
    return HTMLResponse(_HEAD + text, status)
