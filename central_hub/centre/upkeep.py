"""What a collector does for its sites between batches: summing up the day, and ageing vehicles."""

import math
import time
from collections.abc import Callable

from central_hub.centre.store.database import Database
from central_hub.centre.store.records import delete_oldest_vehicles
from central_hub.centre.store.sites import keep_summary, site_ids
from central_hub.centre.usual import summarise_day
from roadside.messages.resend import DAY_S, HOUR_S

_TURN_S = 0.03  # for each job in a round, which leaves most of the time for collecting


class Upkeep:
    def __init__(self, keep_vehicles_days: int | None) -> None:
        self._keep_days = keep_vehicles_days
        self._to_summarise: dict[str, None] = {}  # the longest waiting first
        self._to_age: list[str] = []
        self._age_at_s = 0.0

    @property
    def vehicles_from_s(self) -> float:
        """The start of the first day, in UTC, whose vehicles are kept."""
        if self._keep_days is None:
            return -math.inf
        return (time.time() // DAY_S - self._keep_days) * DAY_S

    def summarise_soon(self, site_id: str) -> None:
        self._to_summarise[site_id] = None

    def take_turn(self, db: Database, owns: Callable[[str], bool]) -> None:
        until_s = time.monotonic() + _TURN_S
        while self._to_summarise and time.monotonic() < until_s:
            site_id = next(iter(self._to_summarise))
            del self._to_summarise[site_id]
            keep_summary(db, site_id, summarise_day(db, site_id, time.time()))
        if self._keep_days is not None and time.monotonic() >= self._age_at_s:
            self._to_age = list(filter(owns, site_ids(db)))
            self._age_at_s = time.monotonic() + HOUR_S
        until_s = time.monotonic() + _TURN_S
        while self._to_age and time.monotonic() < until_s:
            if not delete_oldest_vehicles(db, self._to_age[-1], self.vehicles_from_s):
                self._to_age.pop()
