"""Sends lessons to the nodes, and keeps a copy of their labelled passes."""

from contextlib import ExitStack, suppress
from queue import Empty, Queue

from central_hub.hub import Hub
from central_hub.teaching.teacher import Teacher
from roadside.messages.teaching import PassesToHub, Progress

_POLL_S = 0.5
_WAITING = 256  # a message that does not fit is sent again


def run(hub: Hub) -> None:
    teacher = Teacher(hub)
    inbox: Queue[Progress | PassesToHub] = Queue(_WAITING)
    with ExitStack() as subscriptions:
        subscriptions.callback(hub.link.subscribe(Progress, inbox.put_nowait))
        subscriptions.callback(hub.link.subscribe(PassesToHub, inbox.put_nowait))
        while not hub.stop.is_set():
            with suppress(Empty):
                teacher.take(inbox.get(timeout=_POLL_S))
            teacher.send_missing()
