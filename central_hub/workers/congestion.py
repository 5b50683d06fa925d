"""Stores what the nodes' cameras see, and publishes each change of level."""

import time
from contextlib import ExitStack, suppress
from queue import Empty, Queue

from central_hub.hub import Hub
from central_hub.store.congestion import add_report, congestion_now
from roadside.messages.congestion import CameraReport

_CHECK_S = 1.0
_WAITING_REPORTS = 256  # each repeats the spells of those before, so more may be dropped


def run(hub: Hub) -> None:
    watching = {node.id for node in hub.site.nodes if node.camera}
    if not watching:
        return
    inbox: Queue[tuple[CameraReport, float]] = Queue(_WAITING_REPORTS)

    def take(report: CameraReport) -> None:
        if report.node in watching:
            inbox.put_nowait((report, time.time()))

    published = None
    # Spells are dated by their report's arrival, which is wrong for a retained report.
    with ExitStack() as subscription:
        subscription.callback(hub.link.subscribe(CameraReport, take, retained=False))
        while not hub.stop.is_set():
            with suppress(Empty):
                add_report(hub.db, *inbox.get(timeout=_CHECK_S))
            congestion = congestion_now(hub.db, hub.site, time.time())
            if congestion.cameras != published:
                hub.publish(congestion, "latest")
                published = congestion.cameras
