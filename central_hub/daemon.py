"""The hub: stores the nodes' votes, fuses them, and publishes the vehicles."""

import gc
import logging
import sqlite3
import threading
import time
from contextlib import closing, nullcontext

import central_hub.workers
from central_hub.delivery.publishing import publish_to_centre, publish_to_site
from central_hub.delivery.status import is_disk_low, keep_status
from central_hub.hub import Hub
from central_hub.intake.receiver import Intake
from central_hub.store.database import (
    as_store_fault,
    hub_lock,
    mark_damaged,
    open_store,
    store_path,
)
from central_hub.store.layout_changes import adopt_layout
from roadside.errors import UserError
from roadside.messages.hub_status import Fault, HubStatus
from roadside.mqtt.credentials import check_credentials
from roadside.site import Site
from roadside.site.broker import hub_login
from roadside.storage.checkpoints import merge_log
from roadside.storage.database import DamagedDatabase
from roadside.system.clock import is_synchronised
from roadside.system.service import Watchdog, notify
from roadside.system.workers import Workers

_WATCH_S = 1.0
_CONNECT_S = 5.0  # to tell each broker why the hub stops
_STALLED_S = 30.0  # half of the unit's WatchdogSec

log = logging.getLogger(__name__)


def run_hub(site: Site, stop: threading.Event) -> None:
    """Run until `stop` is set. The broker may come and go."""
    for broker in filter(None, (site.broker, site.uplink)):
        check_credentials(broker, hub_login(site.id))
    is_new = not store_path(site).exists()
    with hub_lock(site), closing(open_store(site, has_hub_lock=True)) as db:
        where = f"{'a new store, ' if is_new else ''}{store_path(site)}"
        log.info("the hub of %s stores its data in %s", site.id, where)
        hub = Hub(site, stop)
        try:
            adopt_layout(db, site, time.time(), is_synchronised())
            with closing(hub.db):
                _serve(hub)
                merge_log(db, hub.db)  # SQLite does it only if ours is the last connection
            gc.collect()  # closes those of the threads that have ended, so that the log is deleted
        except sqlite3.DatabaseError as error:
            raise _fault(site, error) from error


def _serve(hub: Hub) -> None:
    stop, intake, watchdog = hub.stop, Intake(hub), Watchdog()
    damage: list[UserError] = []

    def stop_if_damaged(error: BaseException) -> None:
        """A vote must not be acknowledged if it cannot be counted: its node would delete it."""
        if isinstance(error, sqlite3.Error | UserError):
            fault = _fault(hub.site, error)
            if isinstance(fault, DamagedDatabase):
                damage.append(fault)
                stop.set()

    with intake.subscribe(), hub.link, hub.uplink or nullcontext():
        with Workers(stop, stop_if_damaged) as workers:
            workers.start("intake", intake.run)
            workers.start("post", lambda: publish_to_site(hub))
            workers.start("uplink", lambda: publish_to_centre(hub))
            workers.start("status", lambda: keep_status(hub, intake, workers))
            workers.start_all(central_hub.workers, hub)
            notify("READY=1")
            while not stop.wait(_WATCH_S):
                idle_s = time.monotonic() - min(intake.advanced_s, hub.fused_s)
                # A restart frees no disk, and a running hub can report the fault.
                if idle_s < _STALLED_S or is_disk_low(hub):
                    watchdog.feed()
            notify("STOPPING=1")
        if damage:
            last_status = HubStatus(
                online=False, faults=(Fault(reason="disk", detail=str(damage[0])),)
            )
            for link in filter(None, (hub.link, hub.uplink)):
                link.connected.wait(_CONNECT_S)
                link.leave_with(last_status)
            raise damage[0]


def _fault(site: Site, error: sqlite3.Error | UserError) -> UserError:
    fault = as_store_fault(site, error)
    if isinstance(fault, DamagedDatabase):
        mark_damaged(site)
    return fault
