"""Messages that wait on disk until it is known that they arrived."""

import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass

from roadside.messages.message import Message
from roadside.mqtt.connection import Receipt
from roadside.mqtt.link import Link
from roadside.storage.database import transaction
from roadside.system.backoff import Backoff

_ACK_TIMEOUT_S = (5.0, 60.0)  # how long to wait for an ack at first, and at most
_REFUSED_RETRY_S = (2.0, 60.0)  # before trying a refused topic again: at first, and at most
_COLUMNS = "seq, id, topic, payload, retained"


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
    topic: str
    receipt: Receipt
    sent_s: float


class Sender:
    """Sends an outbox over a link, oldest first, with at most `window` messages unconfirmed.

    The window keeps a backlog within a broker's queue, past which it discards messages that it
    has acknowledged. Messages on a topic that the broker refuses stay in the outbox, and the other
    topics go on. One thread at a time may use a sender.
    """

    def __init__(self, outbox: Outbox, db: sqlite3.Connection, link: Link, window: int) -> None:
        self.db = db
        self._table, self._link, self._window = outbox.table, link, window
        self._in_flight: dict[int, _InFlight] = {}
        self._last_seq = 0
        self._connection = 0
        self._ack_timeout = Backoff(*_ACK_TIMEOUT_S)
        self.refused_topics: set[str] = set()
        self._retry, self._retry_s = Backoff(*_REFUSED_RETRY_S), 0.0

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
        if self.refused_topics and time.monotonic() > self._retry_s:
            self._try_refused_topics()
        unsent = f"SELECT {_COLUMNS} FROM {self._table} WHERE seq > ? ORDER BY seq LIMIT ?"
        while (room := self._window - len(self._in_flight)) > 0:
            rows = self.db.execute(unsent, (self._last_seq, room)).fetchall()
            for row in rows:
                if row[2] not in self.refused_topics and not self._send(*row):
                    return
                self._last_seq = row[0]
            if len(rows) < room:
                return

    def start_over(self) -> None:
        """Treat every unconfirmed message as lost."""
        self._rewind()
        self._ack_timeout.reset()
        self.refused_topics.clear()

    def forget_acknowledged(self, ids: set[str]) -> None:
        """The receiver itself has these."""
        self._forget([seq for seq, sent in self._in_flight.items() if sent.id in ids])

    def forget_published(self) -> None:
        """For messages that nobody acknowledges: the broker has them."""
        answered = {seq: s for seq, s in self._in_flight.items() if s.receipt.is_answered()}
        refused = {seq for seq, sent in answered.items() if sent.receipt.is_refused()}
        self.refused_topics.update(self._in_flight.pop(seq).topic for seq in refused)
        taken = {seq: sent.topic for seq, sent in answered.items() if seq not in refused}
        self._forget(list(taken))
        if allowed_again := self.refused_topics.intersection(taken.values()):
            self.refused_topics -= allowed_again
            self._retry.reset()
            self._rewind()

    def _send(self, seq: int, id_: str | None, topic: str, payload: str, retained: int) -> bool:
        if receipt := self._link.send(topic, payload, bool(retained)):
            self._in_flight[seq] = _InFlight(id_, topic, receipt, time.monotonic())
        return receipt is not None

    def _try_refused_topics(self) -> None:
        """With one message each, since every try crosses a paid link."""
        self._retry_s = time.monotonic() + self._retry.wait_s
        self._retry.lengthen()
        oldest = f"SELECT {_COLUMNS} FROM {self._table} WHERE topic = ? ORDER BY seq LIMIT 1"
        for topic in list(self.refused_topics):
            if row := self.db.execute(oldest, (topic,)).fetchone():
                self._send(*row)
            else:
                self.refused_topics.remove(topic)

    def _rewind(self) -> None:
        self._in_flight.clear()
        self._last_seq = 0

    def _is_overdue(self) -> bool:
        oldest = next(iter(self._in_flight.values()), None)
        if oldest is None or not oldest.receipt.is_answered():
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
