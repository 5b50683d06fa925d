"""Light hubs for the centre's tests: a real store in memory, with the real outbox and resend code.

Many share one connection, and none has nodes, fusion or a page.
"""

import sqlite3
import threading
import time
from collections import deque

from central_hub.delivery.resend import KINDS, Answers
from central_hub.fusion.corrections import Entry
from central_hub.store.alerts import put_alert
from central_hub.store.bins import put_bin
from central_hub.store.database import STORE_FORMAT, UPLINK_OUTBOX, transaction
from central_hub.store.vehicles import put_entry
from roadside.messages.alert import Alert
from roadside.messages.bin import Bin
from roadside.messages.hub_status import HubStatus
from roadside.messages.message import utc
from roadside.messages.resend import Request
from roadside.messages.vehicle import Vehicle
from roadside.mqtt.link import EVERY_SITE, Link
from roadside.mqtt.outbox import Sender


def a_bin(start_s, count=10, length_s=900, **fields):
    fields = {"coverage": 1.0, "classes": {"car": count} if count else {}} | fields
    return Bin(start=utc(start_s), end=utc(start_s + length_s), count=count, **fields)


def an_alert(id, time_s, **fields):
    usual = {"kind": "wrong_way", "label": "car", "speed_kmh": 50, "detail": "went backward"}
    return Alert(id=id, time=utc(time_s), between=("n1", "n2"), **usual | fields)


def _empty_store():
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA page_size = 1024")
    db.executescript(STORE_FORMAT.schema)
    return db


class StandInHubs:
    """A context manager. `stores` may be read while `lock` is held."""

    def __init__(self, broker, site_ids, pause_s=0.02):
        self.stores = {site_id: _empty_store() for site_id in site_ids}
        self.lock, self.requests = threading.RLock(), 0
        self.link = Link(broker, EVERY_SITE, "hubs")
        self._answers = {name: Answers(db, list(KINDS)) for name, db in self.stores.items()}
        self._outbox, self._asked = _empty_store(), deque()
        self._pause_s, self._stop = pause_s, threading.Event()
        self._thread = threading.Thread(target=self._run)
        self.link.subscribe_sites(Request, self._take, is_wanted=self.stores.__contains__)

    def __enter__(self):
        self.link.__enter__()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self.link.__exit__()

    def store(self, site_id, *messages, send=True):
        db = self.stores[site_id]
        with self.lock, transaction(db):
            for message in messages:
                if isinstance(message, Vehicle):
                    put_entry(db, Entry(message, (), message.time.timestamp()))
                else:
                    (put_bin if isinstance(message, Bin) else put_alert)(db, message)
                if send:
                    UPLINK_OUTBOX.put(self._outbox, site_id, message)

    def _take(self, site_id, request):
        self.requests += 1
        self._answers[site_id].take(request)
        self._asked.append(site_id)

    def _greet(self):
        """What a hub does at each connection."""
        status = HubStatus(online=True, time=utc(time.time()))
        for site_id in self.stores:
            self.link.send(status.topic(site_id), status.model_dump_json(), retained=True)
            self._take(site_id, Request(want="totals"))

    def _run(self):
        sender, connection = Sender(UPLINK_OUTBOX, self._outbox, self.link, 100), 0
        while not self._stop.wait(self._pause_s):
            with self.lock:
                if connection != self.link.connections:
                    connection = self.link.connections
                    self._greet()
                while self._asked:
                    site_id = self._asked.popleft()
                    while piece := self._answers[site_id].next_piece():
                        for message in piece:
                            UPLINK_OUTBOX.put(self._outbox, site_id, message)
                sender.forget_published()
                sender.send()
