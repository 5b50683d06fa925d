"""A subscriber that ends with exactly each hub's vehicles, bins and alerts.

Nothing here needs to be delivered or stored for certain. Whatever a broker, the database or a
killed collector loses is found by `catch_up`, and fetched again from the hub.
"""

import logging
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from central_hub.centre.catch_up import CatchUp
from central_hub.centre.sharing import SiteShare
from central_hub.centre.store.address import open_centre
from central_hub.centre.store.database import Database
from central_hub.centre.store.records import RecordRow, keep, payload_of, row_of
from central_hub.centre.store.sites import add_sites, keep_status
from central_hub.centre.upkeep import Upkeep
from roadside.errors import UserError
from roadside.messages.alert import Alert
from roadside.messages.bin import Bin
from roadside.messages.hub_status import HubStatus
from roadside.messages.resend import Request, Totals
from roadside.messages.vehicle import Vehicle
from roadside.mqtt.link import Link
from roadside.system.backoff import Backoff
from roadside.system.service import notify
from roadside.system.workers import Workers

_GATHER_S = 0.2
_RENEW_S = 2.0
_RETRY_S = (0.2, 5.0)  # the first wait for a database that has failed, and the longest
_NO_SITE_S = 5.0  # a broker hands over its retained statuses at once
_BATCH_SIZE = 10_000
_MOST_WAITING = 200_000  # about 200 MB; a quarter of an hour of 1,000 busy sites

log = logging.getLogger(__name__)


def collect(
    store: str | Path, link: Link, stop: threading.Event, keep_vehicles_days: int | None = None
) -> None:
    """Run until `stop` is set. Once it has started, the broker and the database may come and go."""
    open_centre(store, create=True).close()
    collector = _Collector(link, Upkeep(keep_vehicles_days))
    with link, Workers(stop) as workers:
        workers.start("collecting", lambda: collector.run(store, stop))
        notify("READY=1")
        while not stop.wait(_GATHER_S):
            if refusal := link.refusal:
                raise refusal


class _Collector:
    def __init__(self, link: Link, upkeep: Upkeep) -> None:
        self._link, self._upkeep = link, upkeep
        self._share, self._catch_up = SiteShare(), CatchUp(self._ask)
        # The link's thread fills these.
        self._waiting: deque[RecordRow | tuple[str, Totals]] = deque()
        self._statuses: dict[str, tuple[HubStatus, float]] = {}  # of other collectors' sites too
        self._new_statuses: set[str] = set()
        self._overflowed: set[str] = set()
        self._added: set[str] = set()  # those that have a row in the database
        # QoS 1 would only add an answer to each message: the session ends with the connection.
        only: dict[str, Any] = {"qos": 0, "is_wanted": self._is_to_store}
        link.subscribe_sites(Vehicle, self._receive_record, **only)
        link.subscribe_sites(Bin, self._receive_record, **only)
        link.subscribe_sites(Alert, self._receive_record, **only)
        link.subscribe_sites(Totals, lambda *pair: self._receive(pair), **only)
        link.subscribe_sites(HubStatus, self._receive_status, is_wanted=self._share.hear)

    def run(self, store: str | Path, stop: threading.Event) -> None:
        retry, fault = Backoff(*_RETRY_S), ""
        while not stop.is_set():
            try:
                with open_centre(store, create=True) as db:
                    if fault:
                        log.info("%s works again", db.name)
                    started_s, fault = time.monotonic(), ""
                    try:
                        self._store_until(db, stop)
                    finally:
                        if time.monotonic() - started_s > _RETRY_S[1]:
                            retry.reset()
            except UserError as error:
                if str(error) != fault:
                    log.warning("%s", fault := str(error))
                stop.wait(retry.wait_s)
                retry.lengthen()

    def _is_to_store(self, site_id: str) -> bool:
        return self._share.hear(site_id) and self._share.owns(site_id)

    def _receive_record(self, site_id: str, message: Vehicle | Bin | Alert) -> None:
        self._receive(row_of(site_id, message))

    def _receive(self, item: RecordRow | tuple[str, Totals]) -> None:
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append(item)
        else:
            self._overflowed.add(item[0])

    def _receive_status(self, site_id: str, status: HubStatus) -> None:
        payload_of(status)  # raises for one that cannot be stored
        self._statuses[site_id] = status, time.time()
        self._new_statuses.add(site_id)

    def _store_until(self, db: Database, stop: threading.Event) -> None:
        connection, renew_s, warn_s = -1, 0.0, None
        self._added.clear()
        self._share.leave(db)
        while not stop.wait(0 if len(self._waiting) >= _BATCH_SIZE else _GATHER_S):
            is_connected = self._link.connected.is_set()
            if is_connected and connection != self._link.connections:
                connection, warn_s = self._link.connections, time.monotonic() + _NO_SITE_S
                self._start_over(self._share.heard)
            if is_connected and time.monotonic() >= renew_s:
                renew_s = time.monotonic() + _RENEW_S
                self._start_over(self._share.renew(db))
            if warn_s and time.monotonic() >= warn_s:
                warn_s = None
                if not self._share.heard:  # Mosquitto grants a subscription that it never serves
                    log.warning("no site so far. May this login read passby/#? Does a hub use it?")
            self._store_statuses(db)
            self._store_batch(db)
            self._upkeep.take_turn(db, self._share.owns)
            if is_connected and len(self._waiting) < _BATCH_SIZE:
                for site_id in _drain(self._overflowed):
                    self._catch_up.check_soon(site_id)
                self._catch_up.ask_those_due(self._share.owns)
        self._store_batch(db)
        self._share.leave(db)

    def _start_over(self, site_ids: set[str]) -> None:
        """Messages of these sites may have been lost."""
        for site_id in site_ids:
            self._catch_up.check_soon(site_id)
        self._new_statuses.update(site_ids & self._statuses.copy().keys())

    def _store_statuses(self, db: Database) -> None:
        site_ids = sorted(filter(self._share.owns, _drain(self._new_statuses)))
        if not site_ids:
            return
        self._add(db, set(site_ids))
        with db.transaction():
            for site_id in site_ids:
                status, arrived_s = self._statuses[site_id]
                keep_status(db, site_id, status, arrived_s)
                (self._catch_up.watch if status.online else self._catch_up.forget)(site_id)
                self._upkeep.summarise_soon(site_id)  # in the time zone that it may have named

    def _store_batch(self, db: Database) -> None:
        batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), _BATCH_SIZE))]
        if rows := [item for item in batch if isinstance(item, RecordRow)]:
            self._add(db, {row.site for row in rows})
            keep(db, rows)
            for site_id in {row.site for row in rows if row.record == "bins"}:
                self._upkeep.summarise_soon(site_id)
        for site_id, totals in (item for item in batch if not isinstance(item, RecordRow)):
            try:
                self._catch_up.compare(db, site_id, totals, self._upkeep.vehicles_from_s)
            except (OverflowError, ValueError) as error:
                self._link.drop(totals.topic(site_id), repr(error))

    def _add(self, db: Database, site_ids: set[str]) -> None:
        if new := site_ids - self._added:
            add_sites(db, new)
            self._added |= new
            for site_id in new:  # a broker that retains nothing shows no status for minutes
                self._catch_up.watch(site_id)

    def _ask(self, site_id: str, request: Request) -> None:
        self._link.send(request.topic(site_id), request.model_dump_json(), retained=False)


def _drain(shared: set[str]) -> list[str]:
    """Empty a set to which another thread may be adding."""
    return [shared.pop() for _ in range(len(shared))]
