"""What routes are given, and how they read a request and answer it."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from central_hub.hub import Hub
from roadside.mqtt.link import M


class Backend:
    """A route that is a plain function runs in a worker thread, where it may use `hub.db`."""

    def __init__(self, hub: Hub, subscriptions: ExitStack) -> None:
        self.hub, self.site = hub, hub.site
        self._subscriptions = subscriptions
        self._latest: dict[type, dict[str, Any]] = {}

    def latest(self, kind: type[M]) -> Mapping[str, M | None]:
        """Kept up to date with each node's last such message; the hub's own is under ""."""
        if kind not in self._latest:
            senders = ("", *(node.id for node in self.site.nodes))
            latest = self._latest[kind] = dict.fromkeys(senders)

            def keep(message: M) -> None:
                if (sender := getattr(message, "node", "")) in latest:
                    latest[sender] = message

            self._subscriptions.callback(self.hub.link.subscribe(kind, keep))
        return self._latest[kind]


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
