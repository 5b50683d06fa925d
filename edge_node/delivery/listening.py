"""Joins the times in which a node listened into intervals, and says when to report them."""

import itertools
import secrets
from collections.abc import Iterator
from typing import Literal

from edge_node.detection.channel_stream import GAP_S
from roadside.messages.listening import LONGEST_INTERVAL_S, Listening
from roadside.messages.message import utc

ListeningKind = Literal["queue", "masked", "plain"]

_REPORT_S = 10.0  # a node that is killed under-reports its listening by this much at most


class ListeningIntervals:
    def __init__(self, node_id: str, kind: ListeningKind = "plain") -> None:
        self._node_id, self._kind = node_id, kind
        run_id = secrets.token_hex(6)
        self._ids = (f"{run_id}-{number}" for number in itertools.count())
        self._open: Listening | None = None
        self._start_s = self._end_s = self._reported_s = 0.0

    def add(
        self,
        start_s: float,
        end_s: float,
        boot: str | None,
        monotonic_s: float | None,
        clock_set: bool,
    ) -> Iterator[Listening]:
        """Intervals may overlap, as those of two sensors do."""
        if self._open and (
            not self._start_s - _REPORT_S <= start_s <= self._end_s + GAP_S
            or end_s < self._end_s - _REPORT_S  # the clock stepped back
            or end_s - self._start_s > LONGEST_INTERVAL_S
            or clock_set != self._open.clock_set
        ):
            yield from self.end()
        if not self._open:
            name = next(self._ids)
            self._open = Listening(
                id=name,
                node=self._node_id,
                span=name,
                time=utc(start_s),
                duration_s=0,
                boot=boot,
                monotonic_s=monotonic_s,
                clock_set=clock_set,
                queue=self._kind == "queue",
                masked=self._kind == "masked",
            )
            self._start_s = self._end_s = self._reported_s = start_s
        self._end_s = max(self._end_s, end_s)
        if self._end_s - self._reported_s >= _REPORT_S:
            yield self._report(self._open)

    def end(self) -> Iterator[Listening]:
        if self._open and self._end_s > self._reported_s:
            yield self._report(self._open)
        self._open = None

    def _report(self, interval: Listening) -> Listening:
        self._reported_s = self._end_s
        duration_s = round(self._end_s - self._start_s, 3)
        return interval.model_copy(update={"id": next(self._ids), "duration_s": duration_s})
