"""Reports and tables for a run of days.

A long one is made by a process of its own. In this one it would hold the interpreter's lock
and delay fusion, and a lack of memory would end the hub.
"""

import asyncio
import pickle
import sys
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Callable
from datetime import date, tzinfo
from functools import partial
from typing import Self, get_args

from pydantic import model_validator
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route

from central_hub.reports.period import Period, parse_period
from central_hub.web.backend import Backend, Query, read_query
from central_hub.web.download import Download, File, read_from_store

MOST_DAYS = 400
_SHORT_DAYS = 7  # about a tenth of a second's work at a busy site
_PIECE_BYTES = 1 << 20
_MEDIA_TYPES = {
    "html": "text/html",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Days(Query):
    first: date
    last: date

    @property
    def count(self) -> int:
        return (self.last - self.first).days + 1

    def period(self, zone: tzinfo) -> Period:
        return parse_period(str(self.first), str(self.last), zone)

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.count > MOST_DAYS:
            raise ValueError(f"Ask for at most {MOST_DAYS} days, or use `passby report`")
        return self


def routes(backend: Backend) -> list[BaseRoute]:
    site = backend.site
    read = partial(read_from_store, site)
    return download_routes(
        "", lambda _, file, days: Download(site, file, days.period(site.time_zone), read)
    )


def download_headers(site_id: str, days: Days, file: str) -> dict[str, str]:
    disposition = "inline" if file.endswith(".html") else "attachment"
    name = f"{site_id}_{days.first}_{days.last}_{file}"
    return {
        "Content-Disposition": f'{disposition}; filename="{name}"',
        "Content-Security-Policy": _REPORT_POLICY,
    }


def download_routes(
    prefix: str, choose: Callable[[Request, File, Days], Download]
) -> list[BaseRoute]:
    lock = asyncio.Lock()

    async def download(file: File, request: Request) -> Response:
        days = read_query(request, Days)
        wanted = await run_in_threadpool(choose, request, file, days)
        is_short = days.count <= _SHORT_DAYS
        if not is_short and lock.locked():
            raise HTTPException(503, "Another long download is under way. Try again after it")
        return StreamingResponse(
            wanted.pieces() if is_short else _from_subprocess(wanted, lock),
            media_type=_MEDIA_TYPES[file.partition(".")[2]],
            headers=download_headers(wanted.site.id, days, file),
        )

    return [Route(f"{prefix}/download/{file}", partial(download, file)) for file in get_args(File)]


async def _from_subprocess(wanted: Download, lock: asyncio.Lock) -> AsyncIterator[bytes]:
    program = sys.executable, "-P", "-m", Download.__module__
    async with lock:
        process = await asyncio.create_subprocess_exec(
            *program, stdin=PIPE, stdout=PIPE, limit=_PIECE_BYTES
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(wanted))
            process.stdin.close()
            while piece := await process.stdout.read(_PIECE_BYTES):
                yield piece
            if status := await process.wait():
                # This breaks the connection, so that a partial file cannot look complete.
                raise ChildProcessError(f"the process for {wanted.file} ended with status {status}")
        finally:
            if process.returncode is None:
                process.kill()
