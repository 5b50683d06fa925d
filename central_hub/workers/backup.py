"""Backs the store up on a schedule. A failure shows in the hub's status until one succeeds."""

import logging
import time

from central_hub.hub import Hub
from central_hub.store.backups import back_up_in_turn, backups_of

_LOOK_S = 600.0
_STARTED_S = time.monotonic()  # a hub that keeps restarting makes no copies

log = logging.getLogger(__name__)


def run(hub: Hub) -> None:
    every_s = hub.site.hub.backup_every_hours * 3600
    look_s = min(every_s, _LOOK_S)
    wait_s = max(_STARTED_S + look_s - time.monotonic(), 0)
    while every_s and not hub.stop.wait(wait_s):
        newest = list(backups_of(hub.site).values())[-1:]
        if not newest or abs(time.time() - newest[0].stat().st_mtime) >= every_s:
            log.info("backed up to %s", back_up_in_turn(hub.site))
        wait_s = look_s
