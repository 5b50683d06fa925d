"""Every vehicle and bin in the order written, for a subscriber to catch up from a cursor."""

from functools import partial
from typing import Literal, get_args

from pydantic import Field, NonNegativeInt
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.store.feeds import changes_after, last_cursor
from central_hub.web.backend import Backend, Query, read_query, refusal
from roadside.messages.resend import Record

LONGEST_PAGE = 5000


class Page(Query):
    after: NonNegativeInt | Literal["now"] = 0
    limit: int = Field(default=1000, ge=1, le=LONGEST_PAGE)


def routes(backend: Backend) -> list[BaseRoute]:
    def changes(record: Record, request: Request) -> Response:
        page, db = read_query(request, Page), backend.hub.db
        last = last_cursor(db, record)
        cursor = last if page.after == "now" else page.after
        if cursor > last:
            return refusal(409, "after: this store never gave that cursor. Start again from 0")
        rows = changes_after(db, record, cursor, page.limit + 1)
        more, rows = len(rows) > page.limit, rows[: page.limit]
        # The payloads are JSON already, and parsing them would be most of the work.
        items = ",".join(payload for _, payload in rows)
        cursor = rows[-1][0] if rows else cursor
        text = f'{{"cursor":{cursor},"more":{str(more).lower()},"items":[{items}]}}'
        return Response(text, media_type="application/json")

    return [Route(f"/api/{record}", partial(changes, record)) for record in get_args(Record)]
