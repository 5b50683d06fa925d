"""A report from a hub's store, a centre's, another counter's file, or vehicles in memory."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from central_hub.counts.files.choices import NO_CHOICES, Choices
from central_hub.reports.period import parse_period, parse_zone
from central_hub.reports.report import Report
from central_hub.reports.study import PLAIN, Study
from passby.offline.centre_reports import centre_reports, is_centre, sites_to_report
from passby.offline.listed_vehicles import traffic_of
from passby.offline.options import OptionError, check_bin_minutes

if TYPE_CHECKING:  # each source imports only what it needs: pydantic and pyarrow are slow to load
    from roadside.messages.vehicle import Vehicle
    from roadside.messages.vote import Vote


def check_no_choices(choices: Choices) -> None:
    if replace(choices, units=None) != NO_CHOICES:
        raise OptionError("the options for columns and rows", "are for a table", "Leave them out")


def make_report(
    source: "str | Path | Sequence[Vehicle | Vote]",
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
    study: Study = PLAIN,
    choices: Choices = NO_CHOICES,
    site_id: str | None = None,
) -> Report:
    check_bin_minutes(bin_minutes)
    if isinstance(source, str | Path) and is_centre(source):
        check_no_choices(choices)
        first, *others = sites_to_report(source, [site_id] if site_id else [])
        if others:
            raise OptionError(
                "site", "is needed for a centre of several", f"Give one, as {first!r}"
            )
        [report] = centre_reports(source, [first], start, end, time_zone, bin_minutes, study)
        return report
    source = Path(source) if isinstance(source, str) else source
    if site_id and not (isinstance(source, Path) and not source.exists()):
        raise OptionError("--site", "is for the database of `passby collect`", "Leave it out")
    zone = parse_zone(time_zone or "UTC")
    is_table = isinstance(source, Path) and source.suffix.lower() != ".toml"
    if not is_table:
        check_no_choices(choices)
    if not isinstance(source, Path):
        name, traffic = "vehicles", traffic_of(source)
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
