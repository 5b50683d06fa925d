"""Sends one of the hub's outboxes to its broker, and answers the requests that come from there."""

import logging
import threading
import time

from central_hub.delivery.resend import KINDS, Answers
from central_hub.hub import Hub
from central_hub.store.database import SITE_OUTBOX, UPLINK_OUTBOX, transaction
from roadside.messages.resend import Record, Request
from roadside.mqtt.link import Link
from roadside.mqtt.outbox import Outbox, Sender

_WINDOW = 100
_IDLE_S = 0.5
_BUSY_S = 0.02
_TRIM_S = 600.0

log = logging.getLogger(__name__)


def publish_to_site(hub: Hub) -> None:
    _publish(hub, SITE_OUTBOX, hub.link, list(KINDS), hub.queued)


def publish_to_centre(hub: Hub) -> None:
    if hub.uplink:
        records = [record for record, kind in KINDS.items() if hub.is_for_centre(kind)]
        _publish(hub, UPLINK_OUTBOX, hub.uplink, records, threading.Event())


def _publish(
    hub: Hub, outbox: Outbox, link: Link, records: list[Record], wake: threading.Event
) -> None:
    sender, answers = Sender(outbox, hub.db, link, _WINDOW), Answers(hub.db, records)
    trim_s, connection = 0.0, 0

    def take(request: Request) -> None:
        answers.take(request)
        wake.set()

    unsubscribe = link.subscribe(Request, take, retained=False)
    try:
        while not hub.stop.is_set():
            sender.forget_published()
            sender.send()
            connected, full = link.connected.is_set(), sender.unconfirmed >= _WINDOW
            if link is hub.uplink and connection != link.connections:
                connection = link.connections  # a broker that died may have lost what it had taken
                answers.take(Request(want="totals"))
            piece = answers.next_piece() if connected and not full else ()
            if piece:
                with transaction(hub.db):
                    for message in piece:
                        if message.topic(hub.site.id) not in sender.refused_topics:
                            outbox.put(hub.db, hub.site.id, message)
            if time.monotonic() > trim_s:
                trim_s = time.monotonic() + _TRIM_S
                if discarded := outbox.trim(hub.db):
                    log.warning("full outbox for %s: %d messages lost", link.address, discarded)
            wake.wait(_BUSY_S if piece or (connected and full) else _IDLE_S)
            wake.clear()
    finally:
        unsubscribe()
