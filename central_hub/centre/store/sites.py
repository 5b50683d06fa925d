"""Each site's latest status, its faults with their start, and a summary of its day."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, NamedTuple

from central_hub.centre.store.bins import latest_bin_minutes
from central_hub.centre.store.database import Database, Rows
from central_hub.centre.store.records import payload_of
from central_hub.reports.period import parse_zone
from roadside.errors import UserError
from roadside.messages.hub_status import Fault, HubStatus
from roadside.site import Site
from roadside.site.hub import HubSettings
from roadside.site.report import ReportSettings

_OFFLINE = Fault(reason="offline", detail="has stopped, or lost the centre's broker")


class UnknownSite(UserError):
    pass


class DaySummary(NamedTuple):
    day_end_s: float | None
    today_count: int | None
    usual_count: float | None  # in the time that was observed today
    queue_since_s: float | None  # the latest queue
    queue_until_s: float | None


class SiteState(NamedTuple):
    site: str
    online: bool
    heard_s: float | None
    nodes: int | None
    nodes_well: int | None
    latitude: float | None
    longitude: float | None
    day: DaySummary


class SiteFault(NamedTuple):
    site: str
    node: str  # empty for the hub itself
    reason: str
    detail: str
    since_s: float


def add_sites(db: Database, site_ids: Iterable[str]) -> None:
    with db.transaction():
        db.insert("site_states", "site", zip(sorted(site_ids)), "ON CONFLICT DO NOTHING")


def keep_status(db: Database, site_id: str, status: HubStatus, arrived_s: float) -> None:
    """For a site that has been added. A status that arrives again changes nothing."""
    payload, dated_s = payload_of(status), arrived_s
    if status.clock_synchronised and status.time:  # the broker may have kept it for long
        dated_s = min(status.time.timestamp(), arrived_s)
    if status.online:
        well = sum(not node.faults for node in status.nodes.values())
        db.query(
            "UPDATE site_states SET heard_s = CASE WHEN payload = ? THEN heard_s ELSE ? END,"
            " online = TRUE, payload = ?, nodes = ?, nodes_well = ?, time_zone = ?, latitude = ?,"
            " longitude = ? WHERE site = ?",
            *(payload, dated_s, payload, len(status.nodes), well, status.time_zone),
            *(status.latitude, status.longitude, site_id),
        )
    else:
        db.query("UPDATE site_states SET online = FALSE WHERE site = ?", site_id)
    known = db.query("SELECT node, reason FROM site_faults WHERE site = ?", site_id)
    present = {(node, fault.reason): fault.detail for node, fault in _faults_of(status)}
    # While a hub is offline, nothing shows that its other faults have ended.
    for key in set(known) - present.keys() if status.online else ():
        db.query(
            "DELETE FROM site_faults WHERE site = ? AND node = ? AND reason = ?", site_id, *key
        )
    for key, detail in present.items():
        db.query(
            "INSERT INTO site_faults VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (site, node, reason) DO UPDATE SET detail = excluded.detail",
            *(site_id, *key, detail, dated_s),
        )


def _faults_of(status: HubStatus) -> Iterator[tuple[str, Fault]]:
    yield from (("", fault) for fault in (status.faults if status.online else [_OFFLINE]))
    for node_id, node in status.nodes.items():
        yield from ((node_id, fault) for fault in node.faults)


def keep_summary(db: Database, site_id: str, summary: DaySummary) -> None:
    columns = ", ".join(f"{name} = ?" for name in DaySummary._fields)
    db.query(f"UPDATE site_states SET {columns} WHERE site = ?", *summary, site_id)


def site_ids(db: Database) -> list[str]:
    return sorted(site_id for (site_id,) in db.query("SELECT site FROM site_states"))


def site_states(db: Database, site_id: str | None = None) -> list[SiteState]:
    *own, _ = SiteState._fields
    rows = _select(db, (*own, *DaySummary._fields), "site_states", site_id)
    return [SiteState._make((*row[: len(own)], DaySummary(*row[len(own) :]))) for row in rows]


def site_faults(db: Database, site_id: str | None = None) -> list[SiteFault]:
    return list(map(SiteFault._make, _select(db, SiteFault._fields, "site_faults", site_id)))


def _select(db: Database, columns: Iterable[str], table: str, site_id: str | None) -> Rows:
    query = f"SELECT {', '.join(columns)} FROM {table}"
    return db.query(f"{query} WHERE site = ?", site_id) if site_id else db.query(query)


def last_statuses(db: Database) -> dict[str, HubStatus]:
    rows = db.query("SELECT site, payload FROM site_states WHERE payload IS NOT NULL")
    return {site_id: HubStatus.model_validate_json(payload) for site_id, payload in rows}


def last_status(db: Database, site_id: str) -> HubStatus:
    return _status(db.value("SELECT payload FROM site_states WHERE site = ?", site_id))


def _status(payload: str | None) -> HubStatus:
    return HubStatus.model_validate_json(payload) if payload else HubStatus(online=False)


def site_settings(db: Database, site_id: str) -> Site:
    """As much of the site file as reports and charts need. It has no nodes.

    A hub of release 0.1.0 names no time zone. Then `time_zone` is unset, which means UTC.
    """
    rows = db.query("SELECT payload FROM site_states WHERE site = ?", site_id)
    if not rows:
        near = ", ".join(get_close_matches(site_id, site_ids(db), 5, cutoff=0))
        remedy = f"Name one such as {near}" if near else "Run `passby collect` first"
        raise UnknownSite(db.name, f"has no site {site_id!r}", remedy)
    status, known = _status(rows[0][0]), dict[str, Any]()
    with suppress(UserError):
        known["time_zone"] = parse_zone(status.time_zone or "")
    with suppress(ValueError):
        known["report"] = ReportSettings.model_validate(status.report, extra="ignore")
    with suppress(ValueError):
        known["hub"] = HubSettings.model_validate({"bin_minutes": latest_bin_minutes(db, site_id)})
    return Site.model_construct(id=site_id, nodes=(), **known)
