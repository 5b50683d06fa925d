"""A subscriber that ends with exactly each hub's vehicles and bins, whatever the broker lost.

It asks each hub for its totals now and then. Where its own are lower it asks for finer totals,
from blocks to days to hours, and then for just those hours again.
"""

import logging
import queue
import sqlite3
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from central_hub.centre.copy import keep, open_copy, revision_sum
from roadside.messages.bin import Bin
from roadside.messages.hub_status import HubStatus
from roadside.messages.message import utc
from roadside.messages.resend import HOUR_S, Request, Totals
from roadside.messages.vehicle import Vehicle
from roadside.mqtt.link import Link
from roadside.storage.database import transaction
from roadside.system.workers import Workers

_ASK_S = (5.0, 900.0)  # between checks: soon after a loss, and at the longest
_GATHER_S = 0.2
_MOST_WAITING = 100_000

Received = Vehicle | Bin | Totals | HubStatus
log = logging.getLogger(__name__)


@dataclass
class _Check:
    due_s: float = 0.0
    wait_s: float = _ASK_S[0]
    missing: int | None = None

    def postpone(self) -> None:
        self.due_s = time.monotonic() + self.wait_s


def collect(path: Path, link: Link, stop: threading.Event) -> None:
    """Run until `stop` is set. What a failing disk loses is asked for again, like all else."""
    with closing(open_copy(path)) as db:
        collector = _Collector(db, link)
        with link, Workers(stop) as workers:
            workers.start("collecting", lambda: collector.run(stop))
            stop.wait()


class _Collector:
    def __init__(self, db: sqlite3.Connection, link: Link) -> None:
        self._db, self._link = db, link
        self._checks: dict[str, _Check] = {}  # for each hub that is online
        self._received: queue.Queue[tuple[str, Received]] = queue.Queue(_MOST_WAITING)
        link.subscribe_sites(Vehicle, self._receive)
        link.subscribe_sites(Bin, self._receive)
        link.subscribe_sites(Totals, self._receive)
        link.subscribe_sites(HubStatus, self._receive)

    def run(self, stop: threading.Event) -> None:
        connection = self._link.connections
        while not stop.wait(_GATHER_S):
            if connection != self._link.connections:
                connection = self._link.connections
                self._checks = {site_id: _Check() for site_id in self._checks}
            with transaction(self._db):
                for _ in range(self._received.qsize()):
                    site_id, message = self._received.get()
                    try:
                        self._take(site_id, message)
                    except (OverflowError, ValueError) as error:
                        self._link.drop(message.topic(site_id), repr(error))
            for site_id, check in self._checks.items():
                if time.monotonic() >= check.due_s:
                    self._ask(site_id, Request(want="totals"))
                    check.postpone()
                    check.wait_s = min(2 * check.wait_s, _ASK_S[1])

    def _receive(self, site_id: str, message: Received) -> None:
        self._received.put_nowait((site_id, message))

    def _take(self, site_id: str, message: Received) -> None:
        match message:
            case HubStatus(online=True):
                self._checks.setdefault(site_id, _Check())
            case HubStatus():
                self._checks.pop(site_id, None)
            case Totals():
                self._compare(site_id, message)
            case _:
                keep(self._db, site_id, message)

    def _compare(self, site_id: str, totals: Totals) -> None:
        missing = surplus = 0
        requests: dict[Request, None] = {}
        for record, sums in totals.sums.items():
            for start, at_hub in sums.items():
                end_s = start.timestamp() + totals.step_s
                here = revision_sum(self._db, site_id, record, start.timestamp(), end_s)
                surplus += max(here - at_hub, 0)
                if here < at_hub:
                    missing += at_hub - here
                    want = "totals" if here and totals.step_s > HOUR_S else record
                    requests[Request(want=want, start=start, end=utc(end_s))] = None
        for request in requests:
            self._ask(site_id, request)
        check = self._checks.setdefault(site_id, _Check())
        if totals.whole:
            if missing != check.missing:
                state = f"asking for {missing} revisions again" if missing else "complete"
                log.info("%r: %s", site_id, state)
                check.missing, check.wait_s = missing, _ASK_S[0]
            if not missing and not surplus:  # what came after the totals may hide a loss
                check.wait_s = _ASK_S[1]
        check.postpone()

    def _ask(self, site_id: str, request: Request) -> None:
        self._link.send(request.topic(site_id), request.model_dump_json(), retained=False)
