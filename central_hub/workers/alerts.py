"""Checks each stored vehicle, and publishes the alerts. Its cursor is in the store too."""

import sqlite3
import time
from collections.abc import Collection

from central_hub.counts.local_time import HOUR_S
from central_hub.hub import Hub
from central_hub.store import alerts
from central_hub.store.database import transaction
from central_hub.store.feeds import latest_change
from central_hub.store.layouts import SiteLayout, layout_at, layouts_between, read_layouts
from central_hub.store.vehicles import vehicle_by_id, vehicles_since
from central_hub.trajectories.alerts import AlertDetector, faulty_nodes, revised
from central_hub.trajectories.normal_driving import LEAST_TRACES
from central_hub.trajectories.oncoming import LEAST_STREAM, OncomingStream, remoteness_db
from roadside.messages.alert import Alert
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

EVERY_S = 0.2  # a wrong-way alert is due 5 s after the last node, and fusion takes 3.5
_BATCH_SIZE = 50  # the store is locked meanwhile
_SAMPLE_SIZE, _SAMPLE_S = 2000, 7 * 86_400  # from every time of the week
_STREAM_SIZE, _STREAM_S = 60, 86_400  # a day, so that a stream is still known in a quiet night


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
        changed: list[Alert] = []
        streams: dict[tuple[int, float], OncomingStream | None] = {}  # by layout and hour
        for vehicle in vehicles:
            time_s = vehicle.time.timestamp()
            layout = layout_at(self._layouts, time_s)
            alert = self._detectors[layout.from_s].alert_for(vehicle, faulty)
            if alert and alert.kind == "wrong_way":
                if (key := (layout.from_s, time_s // HOUR_S)) not in streams:
                    streams[key] = self._stream(layout, time_s)
                    changed += self._withdraw_oncoming(layout, time_s, streams[key])
                alert = None if self._is_oncoming(layout, vehicle, streams[key]) else alert
            changed += self._put(alerts.alert_by_id(self._db, vehicle.id), alert)
        alerts.mark_checked(self._db, change)
        return changed

    def _put(self, former: Alert | None, alert: Alert | None) -> list[Alert]:
        if not (revision := revised(former, alert)):
            return []
        alerts.put_alert(self._db, revision)
        return [revision]

    def _stream(self, layout: SiteLayout, time_s: float) -> OncomingStream | None:
        period = max(time_s - _STREAM_S, layout.from_s), min(time_s + HOUR_S, layout.until_s)
        backward = alerts.latest_vehicles(self._db, "backward", *period, _STREAM_SIZE)
        if len(backward) < LEAST_STREAM:
            return None
        forward = alerts.latest_vehicles(self._db, "forward", *period, _STREAM_SIZE)
        heard_db = ([self._remoteness_db(layout, v) for v in way] for way in (backward, forward))
        return OncomingStream.among(*([db for db in way if db is not None] for way in heard_db))

    def _withdraw_oncoming(
        self, layout: SiteLayout, time_s: float, stream: OncomingStream | None
    ) -> list[Alert]:
        """The first vehicles of a stream were alerted before it was known."""
        from_s, changed = max(time_s - _STREAM_S, layout.from_s), []
        for alert in alerts.alerts_between(self._db, from_s, time_s) if stream else ():
            vehicle = vehicle_by_id(self._db, alert.id) if alert.kind == "wrong_way" else None
            if vehicle and self._is_oncoming(layout, vehicle, stream):
                changed += self._put(alert, None)
        return changed

    def _is_oncoming(
        self, layout: SiteLayout, vehicle: Vehicle, stream: OncomingStream | None
    ) -> bool:
        return stream is not None and stream.holds(self._remoteness_db(layout, vehicle))

    def _remoteness_db(self, layout: SiteLayout, vehicle: Vehicle) -> float | None:
        return remoteness_db(layout.site, vehicle, alerts.votes_of(self._db, vehicle))
