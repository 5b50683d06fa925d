"""A report from a hub's store, a CSV file, or vehicles in memory."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from central_hub.counts.outages import observed_between_outages
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.period import parse_period, parse_zone
from central_hub.reports.report import Report
from passby.offline.options import check_bin_minutes
from roadside.errors import UserError

if TYPE_CHECKING:  # each source imports only what it needs: pydantic and pyarrow are slow to load
    from roadside.messages.vehicle import Vehicle
    from roadside.messages.vote import Vote


def make_report(
    source: "Path | Sequence[Vehicle | Vote]",
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
) -> Report:
    check_bin_minutes(bin_minutes)
    zone = parse_zone(time_zone or "UTC")
    if not isinstance(source, Path):
        name, traffic = "vehicles", _traffic_of(source)
    elif source.suffix.lower() == ".toml":
        from central_hub.store.database import open_store
        from central_hub.store.traffic import read_traffic
        from roadside.site import load_site

        site = load_site(source)
        name, zone = site.id, zone if time_zone else site.time_zone
        bin_minutes = bin_minutes or site.hub.bin_minutes
        with closing(open_store(site, create=False)) as db:
            traffic = read_traffic(db, site, *parse_period(start, end, zone))
    else:
        from central_hub.reports.vehicle_csv import read_vehicles

        name, traffic = source.name, read_vehicles(source, zone)
    return Report(name, traffic, zone, bin_minutes or 15, parse_period(start, end, zone))


def _traffic_of(vehicles: "Sequence[Vehicle | Vote]") -> ObservedTraffic:
    """As for a CSV file, the observed time is inferred from the gaps between the vehicles."""
    if not vehicles:
        raise UserError("vehicles", "is an empty list", "Give at least one")
    rows = []
    for fields in map(vars, vehicles):
        motion = fields.get("direction"), fields.get("speed_kmh"), fields.get("crowded", False)
        rows.append((fields["time"].timestamp(), fields["label"], *motion))
    return ObservedTraffic.of(rows, observed_between_outages(np.sort([row[0] for row in rows])))
