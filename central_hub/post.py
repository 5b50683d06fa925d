"""Sends one of the hub's outboxes to its broker."""

import logging
import threading
import time

from central_hub.hub import Hub
from roadside.link import Link
from roadside.outbox import Outbox, Sender

_WINDOW = 100
_IDLE_S = 0.5
_BUSY_S = 0.02
_TRIM_S = 600.0

log = logging.getLogger(__name__)


def post(hub: Hub, outbox: Outbox, link: Link, wake: threading.Event) -> None:
    sender = Sender(outbox, hub.db, link, _WINDOW)
    trim_s = 0.0
    while not hub.stop.is_set():
        sender.forget_published()
        sender.send()
        if time.monotonic() > trim_s:
            trim_s = time.monotonic() + _TRIM_S
            if discarded := outbox.trim(hub.db):
                log.warning(
                    "%s is full: %d messages must be asked for again", outbox.table, discarded
                )
        wake.wait(_BUSY_S if sender.unconfirmed == _WINDOW else _IDLE_S)
        wake.clear()
