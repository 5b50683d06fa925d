"""What routes are given, and how they read a request and answer it."""

from contextlib import ExitStack
from typing import TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from central_hub.hub import Hub
from roadside.messages.node_status import NodeStatus


class Backend:
    """A route that is a plain function runs in a worker thread, where it may use `hub.db`."""

    def __init__(self, hub: Hub, subscriptions: ExitStack) -> None:
        self.hub, self.site = hub, hub.site
        self.node_statuses: dict[str, NodeStatus | None] = {n.id: None for n in hub.site.nodes}
        subscriptions.callback(hub.link.subscribe(NodeStatus, self._keep_status))

    def _keep_status(self, status: NodeStatus) -> None:
        if status.node in self.node_statuses:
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
