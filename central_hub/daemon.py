"""The hub: stores the nodes' votes, fuses them, and publishes the vehicles."""

import logging
import threading
import time
from contextlib import closing, nullcontext

import central_hub.workers
from central_hub.delivery.publishing import publish_to_centre, publish_to_site
from central_hub.delivery.status import is_disk_low, keep_status
from central_hub.hub import Hub
from central_hub.intake.receiver import Intake
from central_hub.store.database import open_store, store_path
from central_hub.store.layout_changes import adopt_layout
from roadside.mqtt.credentials import check_credentials
from roadside.site import Site
from roadside.site.broker import hub_login
from roadside.system.clock import is_synchronised
from roadside.system.service import Watchdog, notify, sole_copy
from roadside.system.workers import Workers

_WATCH_S = 1.0
_STALLED_S = 30.0  # half of the unit's WatchdogSec

log = logging.getLogger(__name__)


def run_hub(site: Site, stop: threading.Event) -> None:
    """Run until `stop` is set. The broker may come and go."""
    for broker in filter(None, (site.broker, site.uplink)):
        check_credentials(broker, hub_login(site.id))
    with (
        sole_copy(store_path(site).with_suffix(".lock"), f"the hub of {site.id}"),
        closing(open_store(site)) as db,
    ):
        adopt_layout(db, site, time.time(), is_synchronised())
        _serve(Hub(site, stop))


def _serve(hub: Hub) -> None:
    site, stop, intake, watchdog = hub.site, hub.stop, Intake(hub), Watchdog()
    with (
        intake.subscribe(),
        hub.link,
        hub.uplink or nullcontext(),
        Workers(stop) as workers,
    ):
        workers.start("intake", intake.run)
        workers.start("post", lambda: publish_to_site(hub))
        workers.start("uplink", lambda: publish_to_centre(hub))
        workers.start("status", lambda: keep_status(hub, intake, workers))
        workers.start_all(central_hub.workers, hub)
        log.info("the hub of %s stores its data in %s", site.id, store_path(site))
        notify("READY=1")
        while not stop.wait(_WATCH_S):
            idle_s = time.monotonic() - min(intake.advanced_s, hub.fused_s)
            # A restart frees no disk, and a running hub can report the fault.
            if idle_s < _STALLED_S or is_disk_low(hub):
                watchdog.feed()
        notify("STOPPING=1")
