"""How collectors share the sites of one database, with no leader.

Each lists the sites that it hears. Of those that list a site, the one with the highest hash of
both names stores it (rendezvous hashing), so a collector that comes or goes moves only its own
share. Two that store one site for a moment do no harm, and what none stored is fetched again.
"""

import re
import secrets
import time
from collections.abc import Mapping
from hashlib import blake2b

from central_hub.centre.store.collectors import end_lease, renew_lease, running_collectors
from central_hub.centre.store.database import Database
from roadside.messages.hub_status import SILENT_HUB_S
from roadside.site.section import NAME_PATTERN


class SiteShare:
    def __init__(self) -> None:
        self._id = secrets.token_hex(8)
        self._heard_s: dict[str, float] = {}
        self._collectors: dict[str, str] = {}
        self._of_others: set[str] = set()

    def hear(self, site_id: str) -> bool:
        """Called on the link's thread for each message. False if no site can have that id."""
        if site_id not in self._heard_s and not re.fullmatch(NAME_PATTERN, site_id):
            return False
        self._heard_s[site_id] = time.monotonic()
        return True

    def owns(self, site_id: str) -> bool:
        return site_id not in self._of_others

    @property
    def heard(self) -> set[str]:
        """Lately, since a hub may move to another collector's broker."""
        since_s = time.monotonic() - SILENT_HUB_S
        return {site_id for site_id, at_s in self._heard_s.copy().items() if at_s > since_s}

    def renew(self, db: Database) -> set[str]:
        """Gives the sites that this collector has taken over."""
        heard = self.heard
        renew_lease(db, self._id, " ".join(sorted(heard)))
        collectors, before = running_collectors(db), self._of_others
        if collectors != self._collectors:
            self._collectors = collectors
            self._of_others = {s for s, owner in owners(collectors).items() if owner != self._id}
        return (before - self._of_others) & heard

    def leave(self, db: Database) -> None:
        end_lease(db, self._id)


def owners(collectors: Mapping[str, str]) -> dict[str, str]:
    """The collector of each site."""
    best: dict[str, tuple[bytes, str]] = {}
    for collector_id, heard in collectors.items():
        for site_id in heard.split():
            bid = blake2b(f"{collector_id} {site_id}".encode()).digest(), collector_id
            best[site_id] = max(bid, best.get(site_id, bid))
    return {site_id: collector_id for site_id, (_, collector_id) in best.items()}
