"""Answers a subscriber's requests, a piece at a time, so that today's traffic is not delayed."""

import math
import sqlite3
from collections import deque
from collections.abc import Iterator, Sequence

from central_hub.store import feeds
from roadside.messages.alert import Alert
from roadside.messages.bin import Bin
from roadside.messages.message import Message, utc
from roadside.messages.resend import BLOCK_S, DAY_S, HOUR_S, Record, Request, Totals
from roadside.messages.vehicle import Vehicle

KINDS: dict[Record, type[Message]] = {"vehicles": Vehicle, "bins": Bin, "alerts": Alert}
_MOST_WAITING = 2000


class Answers:
    def __init__(self, db: sqlite3.Connection, records: Sequence[Record]) -> None:
        self._db, self._records = db, records
        self._waiting: deque[Request] = deque()
        self._pieces: Iterator[Sequence[Message]] = iter(())
        # Years of vehicles are summed once, and after that only the blocks that change.
        self._block_sums: dict[int, int] = {}
        self._change = feeds.latest_change(db)

    def take(self, request: Request) -> None:
        """May be called from another thread."""
        waiting = self._waiting.copy()
        if len(waiting) < _MOST_WAITING and request not in waiting:
            self._waiting.append(request)

    def next_piece(self) -> Sequence[Message]:
        """At most an hour of the record; empty if no request is waiting."""
        while not (piece := next(self._pieces, ())) and self._waiting:
            self._pieces = self._answer(self._waiting.popleft())
        return piece

    def _answer(self, request: Request) -> Iterator[Sequence[Message]]:
        start_s = request.start.timestamp() if request.start else -math.inf
        end_s = request.end.timestamp() if request.end else math.inf
        if request.want == "totals":
            yield [self._totals(start_s, end_s)]
            return
        for record in self._records:
            if request.want in (record, "all"):
                for hour_s in feeds.periods(self._db, record, start_s, end_s, HOUR_S):
                    hour = max(hour_s, start_s), min(hour_s + HOUR_S, end_s)
                    texts = feeds.payloads(self._db, record, *hour)
                    yield [KINDS[record].model_validate_json(text) for text in texts]

    def _totals(self, start_s: float, end_s: float) -> Totals:
        length_s = end_s - start_s
        step_s = HOUR_S if length_s <= DAY_S else DAY_S if length_s <= BLOCK_S else BLOCK_S
        self._forget_changed_blocks()
        sums = {
            record: {
                utc(period_s): self._sum(record, period_s, step_s)
                for period_s in feeds.periods(self._db, record, start_s, end_s, step_s)
            }
            for record in self._records
        }
        alerts, whole = sums.pop("alerts", {}), -start_s == end_s == math.inf
        return Totals(step_s=step_s, whole=whole, sums=sums, alerts=alerts)

    def _sum(self, record: Record, start_s: int, step_s: int) -> int:
        cache = self._block_sums if (record, step_s) == ("vehicles", BLOCK_S) else {}
        if start_s not in cache:
            cache[start_s] = feeds.revision_sum(self._db, record, start_s, start_s + step_s)
        return cache[start_s]

    def _forget_changed_blocks(self) -> None:
        if changed := feeds.vehicles_changed(self._db, self._change):
            self._change, first_s, last_s = changed
            for start_s in list(self._block_sums):
                if first_s - BLOCK_S < start_s <= last_s:
                    del self._block_sums[start_s]
