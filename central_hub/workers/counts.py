"""Publishes each revision of a bin, and the FIWARE entities of those that have ended."""

import time

from central_hub.counts.fiware import observations
from central_hub.hub import Hub
from central_hub.store.database import transaction
from central_hub.updates.bins import Binning

_EVERY_S = 2.0
_YIELD_S = 0.1  # between pieces of a backlog, so that fusion gets its turn at the store


def run(hub: Hub) -> None:
    binning = Binning(hub.site, hub.db)
    while not hub.stop.wait(_YIELD_S if binning.is_behind else _EVERY_S):
        now_s = time.time()
        with transaction(hub.db):
            for bin_, former in binning.advance(now_s):
                slot = f"{bin_.start.timestamp():.0f}"
                hub.publish(bin_, slot)
                if bin_.end.timestamp() <= now_s:
                    for entity in observations(hub.site, bin_, former):
                        hub.publish(entity, f"{slot} {entity.id}")
