"""Keeps the stored alerts in step with the stored vehicles. Its cursor is in the store too."""

import sqlite3
from collections.abc import Collection

from central_hub.store.alerts import (
    alert_by_id,
    judged_change,
    mark_judged,
    put_alert,
    sample_vehicles,
)
from central_hub.store.totals import latest_change
from central_hub.store.vehicles import vehicles_since
from central_hub.trajectories.habits import LEAST_TRACES
from central_hub.trajectories.judge import Judge
from roadside.messages.alert import Alert
from roadside.site import Site

_JUDGED_AT_ONCE = 50  # the store is locked meanwhile
_LEARNT, _LEARNT_S = 2000, 7 * 86_400  # vehicles, from days and nights of every kind


class Alerting:
    def __init__(self, site: Site, db: sqlite3.Connection) -> None:
        self._db, self._judge = db, Judge(site)
        self._learn_at_change = 0

    @property
    def is_behind(self) -> bool:
        return latest_change(self._db) > judged_change(self._db)

    def learn_if_due(self, now_s: float, sick: Collection[str]) -> None:
        """Often while the site is new, and then after every so many vehicles."""
        change = latest_change(self._db)
        if change >= self._learn_at_change:
            vehicles = sample_vehicles(self._db, now_s - _LEARNT_S, now_s, _LEARNT)
            self._judge.learn(vehicles, sick)
            self._learn_at_change = change + max(len(vehicles), LEAST_TRACES) // 2

    def advance(self, sick: Collection[str]) -> list[Alert]:
        """The new, corrected and withdrawn alerts. Call it within a transaction."""
        change, vehicles = vehicles_since(self._db, judged_change(self._db), _JUDGED_AT_ONCE)
        changed = []
        for vehicle in vehicles:
            former = alert_by_id(self._db, vehicle.id)
            if alert := _revised(former, self._judge.alert_for(vehicle, sick)):
                put_alert(self._db, alert)
                changed.append(alert)
        mark_judged(self._db, change)
        return changed


def _revised(former: Alert | None, alert: Alert | None) -> Alert | None:
    """What must be said to turn the former alert into this one, if anything."""
    if former is None:
        return alert
    alert = alert or former.model_copy(update={"withdrawn": True})
    if alert.model_copy(update={"revision": former.revision}) == former:
        return None
    return alert.model_copy(update={"revision": former.revision + 1})
