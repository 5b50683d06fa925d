"""Judges each vehicle as it is stored, and publishes the alerts."""

import time

from central_hub.hub import Hub
from central_hub.store.database import transaction
from central_hub.trajectories.judge import sick_nodes
from central_hub.updates.alerts import Alerting

EVERY_S = 0.2  # a wrong-way alert is due 5 s after the last node, and fusion takes 3.5


def run(hub: Hub) -> None:
    alerting = Alerting(hub.site, hub.db)
    alerting.learn_if_due(time.time(), ())
    while not hub.stop.wait(EVERY_S):
        if not alerting.is_behind:
            continue
        sick = sick_nodes(hub.status)
        with transaction(hub.db):
            alerts = alerting.advance(sick)
            for alert in alerts:
                hub.publish(alert)
        if alerts:
            hub.posted.set()  # again, now that the sender can see them
        alerting.learn_if_due(time.time(), sick)
