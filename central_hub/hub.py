"""What the workers of a running hub share."""

import sqlite3
import threading
import time

from central_hub.store.database import SITE_OUTBOX, UPLINK_OUTBOX, open_store, transaction
from roadside.messages.alert import Alert
from roadside.messages.bin import Bin
from roadside.messages.hub_status import HubStatus
from roadside.messages.message import Message
from roadside.mqtt.link import Link
from roadside.site import Site
from roadside.site.broker import hub_login

_UPLINK_KEEPALIVE_S = 60  # each ping is paid for; much rarer, and a carrier's NAT may forget us


class Hub:
    def __init__(self, site: Site, stop: threading.Event) -> None:
        self.site, self.stop = site, stop
        login, will = hub_login(site.id), HubStatus(online=False)
        self.link = Link(site.broker, site.id, login, will)
        self.uplink: Link | None = None
        if site.uplink:
            self.uplink = Link(site.uplink, site.id, login, will, _UPLINK_KEEPALIVE_S)
        self.status = HubStatus(online=True)  # the latest; `nodes` holds each node's health
        self.queued = threading.Event()  # wakes the thread that sends the site's outbox
        self.store_checked = threading.Event()  # it has been read through, and is not damaged
        self.is_receiving_backlog = False
        self.fused_s = time.monotonic()  # when fusion last ran, for the watchdog
        self._thread = threading.local()

    @property
    def db(self) -> sqlite3.Connection:
        """The calling thread's own connection to the store."""
        if not hasattr(self._thread, "db"):
            self._thread.db = open_store(self.site)
        return self._thread.db

    def publish(self, message: Message, slot: str | None = None) -> None:
        """Queue a message on disk, within `transaction(hub.db)` if one is open.

        It replaces a waiting message with the same topic and `slot`. Unless it is meant
        for a node, it goes to the control centre too.
        """
        with transaction(self.db):
            SITE_OUTBOX.put(self.db, self.site.id, message, slot)
            if self.is_for_centre(type(message)):
                UPLINK_OUTBOX.put(self.db, self.site.id, message, slot)
        self.queued.set()

    def is_for_centre(self, kind: type[Message]) -> bool:
        uplink = self.site.uplink
        if uplink is None or kind.TOPIC.startswith("nodes/"):
            return False
        return kind in (Alert, Bin) or not uplink.bins_only
