"""What routes are given, and how they read a request and answer it."""

import time
from contextlib import ExitStack
from typing import TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from central_hub.hub import Hub
from central_hub.store.feeds import last_listened_s
from roadside.messages.node_status import NodeStatus


class Backend:
    """A route that is a plain function runs in a worker thread, where it may use `hub.db`."""

    def __init__(self, hub: Hub, subscriptions: ExitStack) -> None:
        self.hub, self.site = hub, hub.site
        self.node_statuses: dict[str, NodeStatus | None] = {n.id: None for n in hub.site.nodes}
        self._heard_s: dict[str, float | None] = {}
        subscriptions.callback(hub.link.subscribe(NodeStatus, self._keep_status))

    def last_heard_s(self, node: str) -> float | None:
        """By its reports, or by the store if it has made none since the hub started."""
        if node not in self._heard_s:
            self._heard_s.setdefault(node, last_listened_s(self.hub.db, node, time.time()))
        return self._heard_s[node]

    def _keep_status(self, status: NodeStatus) -> None:
        if status.node not in self.node_statuses:
            return
        if status.online:
            # The first may be an old one that the broker has kept.
            is_first = self.node_statuses[status.node] is None
            sent_s = status.time.timestamp() if is_first and status.time else time.time()
            self._heard_s[status.node] = min(sent_s, time.time())
        self.node_statuses[status.node] = status


class Query(BaseModel):
    """A misspelt parameter is refused, since ignoring it would give another answer."""

    model_config = ConfigDict(extra="forbid", frozen=True)


Q = TypeVar("Q", bound=Query)


def read_query(request: Request, kind: type[Q]) -> Q:
    return kind.model_validate(dict(request.query_params))


def json_response(content: object, status: int = 200) -> Response:
    """`content` may hold messages and times."""
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")


def refusal(status: int, why: str) -> Response:
    return json_response({"error": why}, status)
