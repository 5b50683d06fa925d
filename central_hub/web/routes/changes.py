"""Every vehicle and bin in the order written, for a subscriber to catch up from a cursor."""

import math
from functools import partial
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, model_validator
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.store.feeds import changes_after, last_cursor
from central_hub.web.backend import Backend, Query, read_query, refusal
from roadside.messages.message import UtcTime
from roadside.messages.resend import Record

LONGEST_PAGE = 5000


class Page(Query):
    after: NonNegativeInt | Literal["now"] = 0
    limit: int = Field(default=1000, ge=1, le=LONGEST_PAGE)
    start: UtcTime | None = None
    end: UtcTime | None = None  # not included

    @property
    def period_s(self) -> tuple[float, float] | None:
        start_s = self.start.timestamp() if self.start else -math.inf
        end_s = self.end.timestamp() if self.end else math.inf
        return (start_s, end_s) if self.start or self.end else None

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.start and self.end and self.start >= self.end:
            raise ValueError("end must be later than start")
        return self


def routes(backend: Backend) -> list[BaseRoute]:
    def changes(record: Record, request: Request) -> Response:
        page, db = read_query(request, Page), backend.hub.db
        last = last_cursor(db, record)
        cursor = last if page.after == "now" else page.after
        if cursor > last:
            return refusal(409, "after: this store never gave that cursor. Start again from 0")
        rows = changes_after(db, record, cursor, page.limit + 1, page.period_s)
        more, rows = len(rows) > page.limit, rows[: page.limit]
        # The payloads are JSON already, and parsing them would be most of the work.
        items = ",".join(payload for _, payload in rows)
        cursor = rows[-1][0] if rows else cursor
        text = f'{{"cursor":{cursor},"more":{str(more).lower()},"items":[{items}]}}'
        return Response(text, media_type="application/json")

    records: tuple[Record, ...] = "vehicles", "bins"
    return [Route(f"/api/{record}", partial(changes, record)) for record in records]
