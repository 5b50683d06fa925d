"""Receives all that the nodes send. A vote is dated, then stored, and only then acknowledged."""

import logging
import math
import queue
import threading
import time
from collections import defaultdict
from contextlib import ExitStack

from central_hub.hub import Hub
from central_hub.intake.clock_mapping import DRIFT, LEAST_STEP_S, Anchor, ClockMapper, HubClock
from central_hub.intake.duplicates import DuplicateFinder
from central_hub.intake.own_clock import OwnClock
from central_hub.store.database import transaction
from central_hub.store.dates import FIRST_DATE_S, UNDATED_S, confirm_dates, redate
from central_hub.store.guessed_dates import keep_known_dates, set_guessed
from central_hub.store.layouts import longest_hold_s, nodes_ever, read_layouts
from central_hub.store.listening import add_listening
from central_hub.store.votes import add_votes
from roadside.messages.ack import Ack
from roadside.messages.listening import Listening
from roadside.messages.node_status import NodeStatus
from roadside.messages.vote import Vote
from roadside.system.clock import is_synchronised

_GATHER_S = 0.5  # one flush of the disk serves all that came in this time
_BACKLOG_SIZE = 50  # this many at once is a backlog, whose senders are waiting for acks
_CHECK_S = 15.0  # the longest wait for the check of the store; a large one takes minutes
_MOST_WAITING = 10_000
_LONGEST_CLOCK_S = 1e10  # Linux counts nanoseconds in 63 bits

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, hub: Hub) -> None:
        self.statuses: dict[str, tuple[NodeStatus, float]] = {}  # with when each came
        self.clock_mapper = ClockMapper()
        self.own_clock = OwnClock(hub.site.state_dir / "clock")
        self.duplicates = DuplicateFinder()
        self.advanced_s = time.monotonic()
        self._hub = hub
        self._nodes = nodes_ever(hub.db, hub.site)  # a removed node may still have votes to deliver
        self._hold_s = longest_hold_s(read_layouts(hub.db, hub.site))
        self._waiting: queue.Queue[Vote | Listening] = queue.Queue(_MOST_WAITING)
        self._clock_readings: dict[str, tuple[NodeStatus, HubClock]] = {}
        self._applied: dict[tuple[str, str], Anchor] = {}
        self._has_backlog = threading.Event()

    def subscribe(self) -> ExitStack:
        link, subscriptions = self._hub.link, ExitStack()
        subscriptions.callback(link.subscribe(Vote, self._take))
        subscriptions.callback(link.subscribe(Listening, self._take))
        subscriptions.callback(link.subscribe(NodeStatus, self._take_status))
        subscriptions.callback(link.subscribe(NodeStatus, self._take_clock, retained=False))
        return subscriptions

    def run(self) -> None:
        hub = self._hub
        connection, deadline_s = 0, time.monotonic() + _CHECK_S
        while time.monotonic() < deadline_s and not hub.stop.is_set():
            if hub.store_checked.wait(0.05):
                break
        if self.own_clock.was_lost:
            keep_known_dates(hub.db)
        while not hub.stop.is_set():
            self.own_clock.follow()
            if connection != hub.link.connections:
                connection = hub.link.connections
                for node in self._nodes:
                    hub.link.publish(Ack(node=node, ids=()))
            hub.is_receiving_backlog = self._has_backlog.wait(_GATHER_S)
            self._has_backlog.clear()
            self._read_clocks()
            if batch := [self._waiting.get() for _ in range(self._waiting.qsize())]:
                self._store(batch)
                self._acknowledge(batch)
            self.advanced_s = time.monotonic()

    def _take(self, message: Vote | Listening) -> None:
        if self._accept(message):
            self._waiting.put_nowait(message)
            if self._waiting.qsize() >= _BACKLOG_SIZE:
                self._has_backlog.set()

    def _take_status(self, status: NodeStatus) -> None:
        if self._accept(status):
            self.statuses[status.node] = status, time.monotonic()

    def _take_clock(self, status: NodeStatus) -> None:
        if not self._reason_to_drop(status):
            is_set = self.own_clock.is_set
            clock = HubClock(time.monotonic(), time.time(), is_synchronised(), is_set)
            self._clock_readings[status.node] = status, clock
            self.duplicates.take(status, clock.monotonic_s)

    def _reason_to_drop(self, message: Vote | Listening | NodeStatus) -> str | None:
        if message.node not in self._nodes:
            return "no such node in the site file"
        time_s = message.time.timestamp() if message.time else 0
        if max(abs(time_s), abs(message.monotonic_s or 0)) > _LONGEST_CLOCK_S:
            return "no clock can show its time"
        return None

    def _accept(self, message: Vote | Listening | NodeStatus) -> bool:
        if reason := self._reason_to_drop(message):
            self._hub.link.drop(message.topic(self._hub.site.id), reason)
        return not reason

    def _store(self, batch: list[Vote | Listening]) -> None:
        intervals = [message for message in batch if isinstance(message, Listening)]
        votes = [message for message in batch if isinstance(message, Vote)]
        for interval in intervals:
            self._apply(self.clock_mapper.learn_from_listening(interval))
        with transaction(self._hub.db):
            add_votes(self._hub.db, (self.clock_mapper.date(self._with_sync(v)) for v in votes))
            add_listening(self._hub.db, map(self.clock_mapper.date, intervals), self._hold_s)
            self._set_aside_undatable()

    def _with_sync(self, vote: Vote) -> Vote:
        """A node of release 0.1.0 says only in its status whether its clock is synchronised."""
        status, _ = self.statuses.get(vote.node, (None, 0))
        if vote.clock_synchronised is None and status and status.clock and status.boot == vote.boot:
            return vote.model_copy(update={"clock_synchronised": status.clock.synchronised})
        return vote

    def _acknowledge(self, batch: list[Vote | Listening]) -> None:
        ids = defaultdict(list)
        for message in batch:
            ids[message.node].append(message.id)
        for node, stored in ids.items():
            self._hub.link.publish(Ack(node=node, ids=tuple(stored)))

    def _read_clocks(self) -> None:
        while self._clock_readings:
            _, (status, clock) = self._clock_readings.popitem()
            if anchor := self.clock_mapper.learn_from_status(status, clock):
                self._apply(anchor)
                set_guessed(self._hub.db, anchor.node, anchor.boot, anchor.is_guess)
            self._set_aside_undatable()

    def _set_aside_undatable(self) -> None:
        """They are kept, since a later message of that boot may still date them."""
        for node, boot, from_s in self.clock_mapper.take_undatable():
            log.warning("%s restarted before its clock was set: that time is not counted", node)
            self._applied.pop((node, boot), None)
            with transaction(self._hub.db):
                redate(
                    self._hub.db, node, boot, UNDATED_S, from_s, lambda at_s, _: at_s > FIRST_DATE_S
                )

    def _apply(self, anchor: Anchor | None) -> None:
        if anchor is None:
            return
        last = self._applied.get((anchor.node, anchor.boot))
        shift_s = abs(anchor.epoch_s - last.epoch_s) if last else math.inf
        if last and shift_s <= LEAST_STEP_S and anchor.certain == last.certain:
            return
        # Drift explains this shift in any older row, so those need no look.
        from_s = anchor.monotonic_s - (shift_s - LEAST_STEP_S) / DRIFT
        with transaction(self._hub.db):
            redate(self._hub.db, anchor.node, anchor.boot, anchor.epoch_s, from_s, anchor.corrects)
            if anchor.certain:
                confirm_dates(self._hub.db, anchor.node, anchor.boot)
        self._applied[anchor.node, anchor.boot] = anchor
