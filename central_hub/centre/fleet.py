"""Every site on a broker, from the statuses that the broker has kept."""

import time
from datetime import datetime
from typing import Literal

from roadside.messages.hub_status import SILENT_HUB_S, HubStatus
from roadside.messages.message import Part, UtcTime
from roadside.mqtt.link import Link


class SiteRow(Part):
    site: str
    online: bool
    nodes_well: int | None = None
    nodes: int | None = None
    clock: Literal["synchronised", "not synchronised", "nodes differ"] | None = None
    coverage: float | None = None
    version: str | None = None
    last_vehicle: UtcTime | None = None
    reported: UtcTime | None = None
    age_s: float | None = None  # of the status, by the hub's clock
    faults: tuple[str, ...] = ()

    @property
    def is_well(self) -> bool:
        return self.online and not self.faults


def gather(link: Link, quiet_s: float) -> dict[str, HubStatus]:
    """Listen until no further site has appeared for `quiet_s`."""
    statuses: dict[str, HubStatus] = {}
    link.subscribe_sites(HubStatus, statuses.__setitem__)
    link.wait_until_connected()
    known = -1
    while known < len(statuses):
        known = len(statuses)
        time.sleep(quiet_s)
    if refusal := link.refusal:
        raise refusal
    return statuses.copy()


def summarise(site_id: str, status: HubStatus, now: datetime) -> SiteRow:
    if not status.online:
        return SiteRow(site=site_id, online=False)
    of_nodes = [(name, f.reason) for name, node in status.nodes.items() for f in node.faults]
    age_s = max(round((now - status.time).total_seconds(), 1), 0) if status.time else None
    row = SiteRow(
        site=site_id,
        online=not (status.clock_synchronised and age_s and age_s > SILENT_HUB_S),
        nodes_well=sum(not node.faults for node in status.nodes.values()),
        nodes=len(status.nodes),
        clock="synchronised" if status.clock_synchronised else "not synchronised",
        coverage=status.coverage,
        version=status.software,
        last_vehicle=status.last_vehicle,
        reported=status.time,
        age_s=age_s,
        faults=(
            *(f"hub {fault.reason}: {fault.detail}" for fault in status.faults),
            *(f"{name} {reason}" for name, reason in dict.fromkeys(of_nodes)),
        ),
    )
    if any(reason == "clock" for _, reason in of_nodes):
        return row.model_copy(update={"clock": "nodes differ"})
    return row
