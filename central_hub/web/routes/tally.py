"""What the tally page sends and shows."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import Literal, TypeVar

from pydantic import Field
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.counts.tally import Tap
from central_hub.hub import Hub
from central_hub.store.classing import latest_check
from central_hub.store.tallies import put_taps, set_standing
from central_hub.teaching.history import lesson_rows, roll_back
from central_hub.teaching.lessons import teach
from central_hub.teaching.next_step import next_step
from central_hub.teaching.overview import TallyOverview, node_rows, tally_overview
from central_hub.web.backend import Backend, Query, json_response
from roadside.messages.message import Direction, Label
from roadside.messages.teaching import LessonId

# `passby demo` lists its vehicles in this file of the state folder, since nobody can see them.
SIMULATED_TRAFFIC = "simulated-traffic.json"

B = TypeVar("B", bound=Query)


class _SentTap(Query):
    number: int = Field(ge=0, lt=1_000_000)
    time_s: float = Field(gt=0, lt=1e10)  # on the hub's clock
    label: Label
    direction: Direction | None = None
    undone: bool = False


class _OfTally(Query):
    tally: str = Field(pattern=r"^[0-9a-z-]{1,40}$")


class _Taps(_OfTally):
    taps: list[_SentTap] = Field(max_length=1000)


class _Standing(_OfTally):
    standing: Literal["used", "set aside"]


class _RollBack(Query):
    lesson: LessonId | None = None


class _Matched:
    """Matching is done anew for each poll, unless that would take a tenth of the hub's time."""

    def __init__(self, hub: Hub) -> None:
        self._hub, self._lock, self._stale_s = hub, Lock(), 0.0

    def overview(self) -> TallyOverview:
        with self._lock:
            if time.monotonic() >= self._stale_s:
                started_s = time.thread_time()
                self._overview = tally_overview(self._hub.db, self._hub.site)
                self._stale_s = time.monotonic() + 9 * (time.thread_time() - started_s)
            return self._overview

    def expire(self) -> None:
        self._stale_s = 0.0


def routes(backend: Backend) -> list[BaseRoute]:
    hub, site = backend.hub, backend.site
    matched = _Matched(hub)

    async def clock(request: Request) -> Response:
        return json_response({"epoch_s": time.time()})

    def overview(request: Request) -> Response:
        tallies, nodes = matched.overview(), node_rows(hub.db, site)
        simulated = None
        with suppress(FileNotFoundError):
            simulated = from_json((site.state_dir / SIMULATED_TRAFFIC).read_bytes())
        return json_response(
            {
                "buttons": site.teaching.classes,
                "tallies": tallies.rows,
                "classes": tallies.classes,
                "nodes": nodes,
                "lessons": lesson_rows(hub.db, site),
                "verified": latest_check(hub.db),
                "next": next_step(hub.db, tallies, nodes),
                "simulated": simulated,
            }
        )

    def store(sent: _Taps) -> object:
        taps = ((t.number, Tap(t.time_s, t.label, t.direction), t.undone) for t in sent.taps)
        return {"left_out": put_taps(hub.db, sent.tally, taps)}

    def change_standing(sent: _Standing) -> object:
        set_standing(hub.db, sent.tally, sent.standing)
        matched.expire()
        return {"done": f"The tally is {sent.standing} from the next training on."}

    def train(sent: Query) -> object:
        matched.expire()
        return {"done": teach(hub.db, site).words}

    return [
        Route("/api/clock", clock),
        Route("/api/teaching", overview),
        _post("taps", _Taps, store),
        _post("standing", _Standing, change_standing),
        _post("train", Query, train),
        _post("roll-back", _RollBack, lambda sent: {"done": roll_back(hub.db, site, sent.lesson)}),
    ]


def _post(name: str, kind: type[B], act: Callable[[B], object]) -> Route:
    async def answer(request: Request) -> Response:
        sent = kind.model_validate_json(await request.body())
        return json_response(await run_in_threadpool(act, sent))

    return Route(f"/api/teaching/{name}", answer, methods=["POST"])
