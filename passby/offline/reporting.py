"""A report from a hub's store, another counter's file, or vehicles in memory."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from central_hub.counts.files.choices import NO_CHOICES, Choices
from central_hub.counts.outages import with_inferred_coverage
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.period import parse_period, parse_zone
from central_hub.reports.report import Report
from central_hub.reports.study import PLAIN, Study
from passby.offline.options import OptionError, check_bin_minutes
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
    study: Study = PLAIN,
    choices: Choices = NO_CHOICES,
) -> Report:
    check_bin_minutes(bin_minutes)
    zone = parse_zone(time_zone or "UTC")
    is_table = isinstance(source, Path) and source.suffix.lower() != ".toml"
    if not is_table and replace(choices, units=None) != NO_CHOICES:
        raise OptionError("the options for columns and rows", "are for a table", "Leave them out")
    if not isinstance(source, Path):
        name, traffic = "vehicles", _traffic_of(source)
    elif not is_table:
        from central_hub.store.database import open_store
        from central_hub.store.traffic import read_traffic
        from roadside.site import load_site

        site = load_site(source)
        name, zone = site.id, zone if time_zone else site.time_zone
        bin_minutes, study = bin_minutes or site.hub.bin_minutes, study.over(site)
        with closing(open_store(site, create=False)) as db:
            traffic = read_traffic(db, site, *parse_period(start, end, zone))
    else:
        from central_hub.counts.files.reading import read_traffic_file

        name, traffic = source.name, read_traffic_file(source, zone, choices)
    return Report(name, traffic, zone, bin_minutes, parse_period(start, end, zone), study)


def _traffic_of(vehicles: "Sequence[Vehicle | Vote]") -> ObservedTraffic:
    """As for a CSV file, the observed time is inferred from the gaps between the vehicles."""
    if not vehicles:
        raise UserError("vehicles", "is an empty list", "Give at least one")
    rows = []
    for fields in map(vars, vehicles):
        motion = fields.get("direction"), fields.get("speed_kmh"), fields.get("crowded", False)
        rows.append((fields["time"].timestamp(), fields["label"], *motion))
    return with_inferred_coverage(ObservedTraffic.of(rows, ()), np.sort([row[0] for row in rows]))
