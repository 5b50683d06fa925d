"""A node's side of delivery: each vote waits in an outbox until the hub has stored it.

When the disk fails or is full, a second outbox in memory takes over and is sent from, so counting
goes on; what it holds moves to the disk as soon as that works again.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self, get_args

from edge_node.delivery.listening import ListeningIntervals, ListeningKind
from roadside.errors import UserError
from roadside.messages.ack import Ack
from roadside.messages.listening import Listening
from roadside.messages.vote import Vote
from roadside.mqtt.link import Link
from roadside.mqtt.outbox import Outbox, Sender
from roadside.site import Site
from roadside.site.broker import node_login
from roadside.storage.database import DamagedDatabase, DatabaseFormat, explain, open_database
from roadside.system.workers import Workers

OUTBOX = Outbox("outbox", limit=500_000)  # 25 days at 20,000 vehicles a day, about 300 MB
OUTBOX_FORMAT = DatabaseFormat("a node's outbox", OUTBOX.table, OUTBOX.schema, steps=())
_IN_MEMORY = Outbox("outbox", limit=20_000)
_SITE_WINDOW = 800  # all nodes together stay under Mosquitto's default queue of 1000
_MAX_WINDOW = 200
_POLL_S = 0.5  # how soon a new connection, or an ack that is overdue, is noticed
_MAINTENANCE_S = 4.0  # with a poll and the flush itself, within the 5 s that a power cut may lose

log = logging.getLogger(__name__)


def node_folder(site: Site, node_id: str) -> Path:
    """Sites may share a `state_dir`, and most of them have a node `n1`."""
    return site.state_dir / "nodes" / node_login(site.id, node_id)


def open_outbox(folder: Path) -> sqlite3.Connection:
    db = open_database(folder / "outbox.db", OUTBOX_FORMAT)
    # The hub has most votes within a second. Only those that wait longer are worth a flush.
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("PRAGMA cache_size = -128")  # in kB: a queue is read only at its ends
    return db


class VoteSender:
    """Use as a context manager, inside the link's. No method raises on a failing disk."""

    def __init__(self, site: Site, node_id: str, link: Link) -> None:
        self.waiting = 0  # messages that the hub has yet to acknowledge, when last counted
        self.discarded = 0  # messages deleted from a full outbox
        self.disk_problem: str | None = None
        self._failed_s = self._listened_s = 0.0
        self._site_id, self._node_id, self._link = site.id, node_id, link
        self._folder = node_folder(site, node_id)
        self._window = min(_SITE_WINDOW // len(site.nodes), _MAX_WINDOW)
        self._intervals = {
            kind: ListeningIntervals(node_id, kind) for kind in get_args(ListeningKind)
        }
        self._lock = threading.RLock()
        self._disk: Sender | None = None
        memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        memory.executescript(_IN_MEMORY.schema)
        self._memory = Sender(_IN_MEMORY, memory, link, self._window)
        self._stop = threading.Event()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._maintain()
        self._cleanup.callback(self._link.subscribe(Ack, self._on_ack, self._node_id))
        self._cleanup.enter_context(Workers(self._stop)).start("vote sender", self._run)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
        with self._lock:
            self._end_intervals()
            self._maintain()
            self._close_disk()

    def send(self, message: Vote | Listening, slot: str | None = None) -> None:
        """On return, the message is in the outbox, in place of any other with the same `slot`."""
        with self._lock:
            if self._disk:
                with self._catch_disk_errors():
                    OUTBOX.put(self._disk.db, self._site_id, message, slot)
            if not self._disk:
                _IN_MEMORY.put(self._memory.db, self._site_id, message, slot)
            self._send()

    def listened(
        self,
        start_s: float,
        end_s: float,
        boot: str | None = None,
        monotonic_s: float | None = None,
        clock_set: bool = True,
        kind: ListeningKind = "plain",
    ) -> None:
        """Add an interval of listening, in epoch seconds. `monotonic_s` is its start.

        A queue or a masked spell is added later, on top of the same time of plain listening.
        """
        intervals = self._intervals[kind]
        with self._lock:
            self._listened_s = time.monotonic()
            self._report(intervals.add(start_s, end_s, boot, monotonic_s, clock_set))

    def _end_intervals(self) -> None:
        for intervals in self._intervals.values():
            self._report(intervals.end())

    def _report(self, intervals: Iterator[Listening]) -> None:
        for interval in intervals:
            self.send(interval, interval.span)

    def _on_ack(self, ack: Ack) -> None:
        with self._lock:
            sender = self._disk or self._memory
            with self._catch_disk_errors():
                if ack.ids:
                    sender.forget_acknowledged(set(ack.ids))
                else:
                    sender.start_over()
            self._send()

    def _send(self) -> None:
        with self._catch_disk_errors():
            (self._disk or self._memory).send()

    def _run(self) -> None:
        maintain_at_s = time.monotonic() + _MAINTENANCE_S
        while not self._stop.wait(_POLL_S):
            if time.monotonic() > maintain_at_s:
                maintain_at_s = time.monotonic() + _MAINTENANCE_S
                self._maintain()
            with self._lock:
                if time.monotonic() - self._listened_s > _MAINTENANCE_S:  # no sensor works any more
                    self._end_intervals()
                self._send()

    def _maintain(self) -> None:
        with self._lock, self._catch_disk_errors():
            self.discarded += _IN_MEMORY.trim(self._memory.db)
            self.waiting = _IN_MEMORY.size(self._memory.db)
            if not self._disk:
                self._disk = Sender(OUTBOX, open_outbox(self._folder), self._link, self._window)
                _IN_MEMORY.move(self._memory.db, self._disk.db)
                self._memory.start_over()
            # Files on a full disk still open, so only some time with no failure shows recovery.
            if time.monotonic() - self._failed_s > 4 * _MAINTENANCE_S:
                self.disk_problem = None
            self.waiting = OUTBOX.size(self._disk.db)
            if self.waiting > OUTBOX.limit:
                self.discarded += OUTBOX.trim(self._disk.db)
            if self.waiting:
                self._disk.db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # flushes to the card

    @contextmanager
    def _catch_disk_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            self._switch_to_memory(explain(self._folder / "outbox.db", error))
        except OSError as error:
            self._switch_to_memory(UserError.from_os_error(error))
        except UserError as error:
            self._switch_to_memory(error)

    def _switch_to_memory(self, problem: UserError) -> None:
        if not self.disk_problem:
            log.error("votes wait in memory: %s", problem)
        self.disk_problem, self._failed_s = problem.cause, time.monotonic()
        self._close_disk()
        if isinstance(problem, DamagedDatabase):
            for path in list(self._folder.glob("outbox.db*")):
                with suppress(OSError):
                    path.replace(path.with_name(f"damaged-{path.name}"))

    def _close_disk(self) -> None:
        if self._disk:
            self._disk.db.close()
            self._disk = None
