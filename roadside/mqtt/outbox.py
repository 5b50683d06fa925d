"""Messages that wait on disk until it is known that they arrived."""

import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass

from paho.mqtt.client import MQTTMessageInfo

from roadside.messages.message import Message
from roadside.mqtt.link import Link
from roadside.storage.database import transaction
from roadside.system.backoff import Backoff

_ACK_TIMEOUT_S = (5.0, 60.0)  # how long to wait for an ack at first, and at most


@dataclass(frozen=True)
class Outbox:
    """A table of messages in the order they were added. Past `limit`, the oldest are deleted."""

    table: str
    limit: int

    @property
    def schema(self) -> str:
        return f"""
            CREATE TABLE IF NOT EXISTS {self.table} (
                seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, slot TEXT,
                topic TEXT NOT NULL, payload TEXT NOT NULL, retained INTEGER NOT NULL);
            CREATE UNIQUE INDEX IF NOT EXISTS {self.table}_slot ON {self.table} (slot)
                WHERE slot IS NOT NULL;
        """

    def put(
        self, db: sqlite3.Connection, site_id: str, message: Message, slot: str | None = None
    ) -> None:
        """A message takes the place of a waiting one with the same topic and `slot`."""
        topic = message.topic(site_id)
        row = getattr(message, "id", None), slot and f"{topic} {slot}", topic
        self._insert(db, [(*row, message.model_dump_json(), message.RETAINED)])

    def move(self, source: sqlite3.Connection, target: sqlite3.Connection) -> None:
        rows = source.execute(
            f"SELECT id, slot, topic, payload, retained FROM {self.table} ORDER BY seq"
        )
        with transaction(target):
            self._insert(target, rows)
        source.execute(f"DELETE FROM {self.table}")

    def size(self, db: sqlite3.Connection) -> int:
        return db.execute(f"SELECT count(*) FROM {self.table}").fetchone()[0]

    def trim(self, db: sqlite3.Connection) -> int:
        """Drop what is over the limit, and say how many that was."""
        excess = self.size(db) - self.limit
        if excess <= 0:
            return 0
        oldest = f"SELECT seq FROM {self.table} ORDER BY seq LIMIT ?"
        return db.execute(f"DELETE FROM {self.table} WHERE seq IN ({oldest})", (excess,)).rowcount

    def _insert(self, db: sqlite3.Connection, rows: Iterable[tuple[object, ...]]) -> None:
        db.executemany(f"INSERT OR REPLACE INTO {self.table} VALUES (NULL, ?, ?, ?, ?, ?)", rows)


@dataclass(frozen=True)
class _InFlight:
    id: str | None
    receipt: MQTTMessageInfo
    sent_s: float


class Sender:
    """Sends an outbox over a link, oldest first, with at most `window` messages unconfirmed.

    The window keeps a backlog within a broker's queue, past which it discards messages that it
    has acknowledged. One thread at a time may use a sender.
    """

    def __init__(self, outbox: Outbox, db: sqlite3.Connection, link: Link, window: int) -> None:
        self.db = db
        self._table, self._link, self._window = outbox.table, link, window
        self._in_flight: dict[int, _InFlight] = {}
        self._last_seq = 0
        self._connection = 0
        self._ack_timeout = Backoff(*_ACK_TIMEOUT_S)

    @property
    def unconfirmed(self) -> int:
        return len(self._in_flight)

    def send(self) -> None:
        if self._connection != self._link.connections:
            self._connection = self._link.connections
            self.start_over()
        elif self._is_overdue():
            self._rewind()
            self._ack_timeout.lengthen()
        if not self._link.connected.is_set():
            return
        rows = self.db.execute(
            f"SELECT seq, id, topic, payload, retained FROM {self._table}"
            " WHERE seq > ? ORDER BY seq LIMIT ?",
            (self._last_seq, self._window - len(self._in_flight)),
        )
        for seq, message_id, topic, payload, retained in rows.fetchall():
            receipt = self._link.send(topic, payload, bool(retained))
            if receipt is None:
                return
            self._in_flight[seq] = _InFlight(message_id, receipt, time.monotonic())
            self._last_seq = seq

    def start_over(self) -> None:
        """Treat every unconfirmed message as lost."""
        self._rewind()
        self._ack_timeout.reset()

    def forget_acknowledged(self, ids: set[str]) -> None:
        """The receiver itself has these."""
        self._forget([seq for seq, sent in self._in_flight.items() if sent.id in ids])

    def forget_published(self) -> None:
        """For messages that nobody acknowledges: the broker has them."""
        self._forget([seq for seq, sent in self._in_flight.items() if sent.receipt.is_published()])

    def _rewind(self) -> None:
        self._in_flight.clear()
        self._last_seq = 0

    def _is_overdue(self) -> bool:
        oldest = next(iter(self._in_flight.values()), None)
        if oldest is None or not oldest.receipt.is_published():
            return False  # the broker has yet to take it, and a second copy would only queue up
        return time.monotonic() - oldest.sent_s > self._ack_timeout.wait_s

    def _forget(self, seqs: list[int]) -> None:
        if not seqs:
            return
        for seq in seqs:
            del self._in_flight[seq]
        self._ack_timeout.reset()
        with transaction(self.db):
            self.db.executemany(f"DELETE FROM {self._table} WHERE seq = ?", zip(seqs))
