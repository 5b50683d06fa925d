"""Checks each stored vehicle, and publishes the alerts. Its cursor is in the store too."""

import sqlite3
import time
from collections.abc import Collection

from central_hub.hub import Hub
from central_hub.store import alerts
from central_hub.store.database import transaction
from central_hub.store.feeds import latest_change
from central_hub.store.layouts import layout_at, layouts_between, read_layouts
from central_hub.store.vehicles import vehicles_since
from central_hub.trajectories.alerts import AlertDetector, faulty_nodes, revised
from central_hub.trajectories.normal_driving import LEAST_TRACES
from roadside.messages.alert import Alert
from roadside.site import Site

EVERY_S = 0.2  # a wrong-way alert is due 5 s after the last node, and fusion takes 3.5
_BATCH_SIZE = 50  # the store is locked meanwhile
_SAMPLE_SIZE, _SAMPLE_S = 2000, 7 * 86_400  # from every time of the week


def run(hub: Hub) -> None:
    updater = AlertUpdater(hub.site, hub.db)
    updater.learn_if_due(time.time(), ())
    while not hub.stop.wait(EVERY_S):
        if not updater.is_behind:
            continue
        faulty = faulty_nodes(hub.status)
        with transaction(hub.db):
            changed = updater.advance(faulty)
            for alert in changed:
                hub.publish(alert)
        if changed:
            hub.queued.set()  # again, now that the sender can see them
        updater.learn_if_due(time.time(), faulty)


class AlertUpdater:
    def __init__(self, site: Site, db: sqlite3.Connection) -> None:
        self._db, self._layouts = db, read_layouts(db, site)
        self._detectors = {layout.from_s: AlertDetector(layout.site) for layout in self._layouts}
        self._learn_at_change = 0

    @property
    def is_behind(self) -> bool:
        return latest_change(self._db) > alerts.checked_change(self._db)

    def learn_if_due(self, now_s: float, faulty: Collection[str]) -> None:
        """Often while the site is new, and then after every so many vehicles."""
        change = latest_change(self._db)
        if change >= self._learn_at_change:
            vehicles = []
            for layout, from_s, until_s in layouts_between(self._layouts, now_s - _SAMPLE_S, now_s):
                vehicles = alerts.sample_vehicles(self._db, from_s, until_s, _SAMPLE_SIZE)
                self._detectors[layout.from_s].learn(vehicles, faulty)
            self._learn_at_change = change + max(len(vehicles), LEAST_TRACES) // 2

    def advance(self, faulty: Collection[str]) -> list[Alert]:
        """The new, corrected and withdrawn alerts. Call it within a transaction."""
        change, vehicles = vehicles_since(self._db, alerts.checked_change(self._db), _BATCH_SIZE)
        changed = []
        for vehicle in vehicles:
            former = alerts.alert_by_id(self._db, vehicle.id)
            detector = self._detectors[layout_at(self._layouts, vehicle.time.timestamp()).from_s]
            if alert := revised(former, detector.alert_for(vehicle, faulty)):
                alerts.put_alert(self._db, alert)
                changed.append(alert)
        alerts.mark_checked(self._db, change)
        return changed
