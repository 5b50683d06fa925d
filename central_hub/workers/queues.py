"""Publishes an alert when a queue begins, and a revision of it when the queue has ended."""

import sqlite3
import time

from central_hub.counts.coverage import merge_intervals
from central_hub.counts.local_time import DAY_S
from central_hub.hub import Hub
from central_hub.store import alerts
from central_hub.store.database import transaction
from central_hub.store.layouts import read_layouts
from central_hub.store.listening import changes_since
from central_hub.store.queues import uncounted_between
from central_hub.trajectories.alerts import revised
from roadside.arrays import Interval
from roadside.labels import UNKNOWN
from roadside.messages.alert import Alert
from roadside.messages.message import utc
from roadside.site import Site

_EVERY_S = 2.0
ENDED_AFTER_S = 100.0  # a node bridges a break of 70 s, and reports up to 25 s late
_SHORTEST_S = 60.0  # nodes report no shorter queue, but theirs may barely overlap


def run(hub: Hub) -> None:
    updater = QueueAlerts(hub.site, hub.db)
    while not hub.stop.wait(_EVERY_S):
        if periods := updater.periods_due(time.time()):
            with transaction(hub.db):
                for alert in updater.advance(periods, time.time()):
                    hub.publish(alert)
            hub.queued.set()  # again, now that the sender can see them


class QueueAlerts:
    """Keeps the stored alerts equal to the stored queues. At its start it compares them all."""

    def __init__(self, site: Site, db: sqlite3.Connection) -> None:
        self._site, self._db, self._layouts = site, db, read_layouts(db, site)
        self._seq = 0
        self._open_ends_s: set[float] = set()  # of the queues that may still go on

    def periods_due(self, now_s: float) -> list[Interval]:
        self._seq, changed = changes_since(self._db, self._seq, only_uncounted=True)
        ended_s = {end_s for end_s in self._open_ends_s if now_s - end_s > ENDED_AFTER_S}
        self._open_ends_s -= ended_s
        changed += [(end_s, end_s) for end_s in ended_s]
        return merge_intervals([(a - DAY_S, b + DAY_S) for a, b in changed]).tolist()

    def advance(self, periods: list[Interval], now_s: float) -> list[Alert]:
        """The new, corrected and withdrawn alerts. Call it within a transaction."""
        changed = []
        for start_s, end_s in periods:
            formers = alerts.alerts_between(self._db, start_s, end_s)[::-1]
            formers = [alert for alert in formers if alert.kind == "queue"]
            queues = uncounted_between(self._db, self._layouts, start_s, end_s).queues
            for from_s, until_s in queues.tolist():
                former = next((one for one in formers if _overlaps(one, from_s, until_s)), None)
                is_cut = from_s <= start_s or until_s >= end_s  # the rest of it has not changed
                if former and (is_cut or until_s - from_s >= _SHORTEST_S):
                    formers.remove(former)
                if not is_cut and until_s - from_s >= _SHORTEST_S:
                    alert = self._alert(former, from_s, until_s, now_s)
                    changed.append(revised(alerts.alert_by_id(self._db, alert.id), alert))
            changed += [revised(former, None) for former in formers]
        news = [alert for alert in changed if alert]
        for alert in news:
            alerts.put_alert(self._db, alert)
        return news

    def _alert(self, former: Alert | None, from_s: float, until_s: float, now_s: float) -> Alert:
        if not (has_ended := now_s - until_s > ENDED_AFTER_S):
            self._open_ends_s.add(until_s)
        nodes = sorted(self._site.listeners or self._site.nodes, key=lambda n: n.position_m)
        lasted = f"a queue of {(until_s - from_s) / 60:.0f} minutes, in which nothing was counted"
        return Alert(
            id=former.id if former else f"queue-{from_s:.0f}",
            kind="queue",
            time=utc(from_s),
            until=utc(until_s) if has_ended else None,
            label=UNKNOWN,
            speed_kmh=None,
            between=former.between if former else (nodes[0].id, nodes[-1].id),
            detail=lasted if has_ended else "traffic is queueing, and cannot be counted",
        )


def _overlaps(alert: Alert, from_s: float, until_s: float) -> bool:
    start_s = alert.time.timestamp()
    end_s = alert.until.timestamp() if alert.until else start_s + _SHORTEST_S
    return start_s < until_s and from_s < end_s
