"""Finds two boards that run with one node id. No I/O.

The broker lets only one of them stay connected, so their statuses take turns. A node that
restarts also shows a new run, but never goes back to an earlier one.
"""

import math
from collections import defaultdict, deque

from roadside.messages.node_status import NodeStatus

_REMEMBERED_RUNS = 8  # more boards than anyone would copy one card to by mistake
_SHOWN_S = 120.0  # the boards take turns every few seconds


class DuplicateFinder:
    def __init__(self) -> None:
        self._runs: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_REMEMBERED_RUNS))
        self._found_s: dict[str, float] = {}

    def take(self, status: NodeStatus, now_s: float) -> None:
        """The status must not be a retained message."""
        run, runs = status.run or status.boot, self._runs[status.node]
        if run is None or (runs and run == runs[-1]):
            return
        if run in runs:
            self._found_s[status.node] = now_s
        runs.append(run)

    def is_duplicate(self, node: str, now_s: float) -> bool:
        return now_s - self._found_s.get(node, -math.inf) < _SHOWN_S
