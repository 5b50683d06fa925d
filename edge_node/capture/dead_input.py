"""Finds an input that has lost its microphone, and gives only its own noise."""

import math
from collections import deque

from edge_node.recordings.coverage import FAINT_DB, STEADY_DB

_STEADY_SECONDS = 30
_FALL_DB = 6.0


class DeadInputFinder:
    """That noise is steady, and is quieter than anything that the microphone gave while it worked.

    A very quiet night can look the same, but only once: the next pass shows that its level is live.
    """

    def __init__(self) -> None:
        self.is_dead = False
        self._levels_db: deque[float] = deque(maxlen=_STEADY_SECONDS)
        self._quietest_db = math.inf  # before those, since a failing cable's click can seem a pass
        self._dead_under_db = FAINT_DB

    def push(self, level_db: float) -> None:
        """The level of the next second."""
        if len(self._levels_db) == _STEADY_SECONDS:
            self._quietest_db = min(self._quietest_db, self._levels_db[0])
        self._levels_db.append(level_db)
        loudest_db, is_full = max(self._levels_db), len(self._levels_db) == _STEADY_SECONDS
        is_steady = is_full and loudest_db - min(self._levels_db) < STEADY_DB
        self.is_dead = is_steady and loudest_db < self._dead_under_db

    def heard_a_pass(self) -> None:
        if self._quietest_db < math.inf:
            self._dead_under_db = self._quietest_db - _FALL_DB
