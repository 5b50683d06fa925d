"""Reports from the centre's database: one for each site, which are never pooled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from central_hub.centre.store.address import is_url, open_centre
from central_hub.reports.period import parse_period, parse_zone
from central_hub.reports.report import Report
from central_hub.reports.study import Study
from passby.offline.options import check_bin_minutes
from roadside.errors import UserError

_SQLITE_HEADER = b"SQLite format 3\0"
_NO_ZONE = "The hub names no time zone, as release 0.1.0 does not. UTC is used: give --time-zone."


def is_centre(source: str | Path) -> bool:
    with suppress(OSError):
        if not is_url(source) and Path(source).is_file():
            with Path(source).open("rb") as file:
                return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return is_url(source)


def sites_to_report(store: str | Path, named: Sequence[str]) -> list[str]:
    """Those that are named, or else all."""
    from central_hub.centre.store.sites import site_ids, site_settings

    try:
        db = open_centre(store)
    except UserError as error:
        if not error.cause.startswith("is not a centre"):
            raise
        remedy = "For a hub's store, name its site file; for a survey's, use `passby survey`"
        raise UserError(error.subject, error.cause, remedy) from error
    with db:
        chosen = [site_settings(db, name).id for name in dict.fromkeys(named)] or site_ids(db)
        if not chosen:
            raise UserError(db.name, "has no site yet", "Run `passby collect` first")
    return chosen


def centre_reports(
    store: str | Path,
    site_ids: Sequence[str],
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
    study: Study,
    skip: Callable[[UserError], None] | None = None,
) -> Iterator[Report]:
    """With `skip`, a site that has nothing to report goes there, and the others go on."""
    from central_hub.centre.store.sites import site_settings
    from central_hub.centre.store.traffic import read_site_traffic

    check_bin_minutes(bin_minutes)
    with open_centre(store) as db:
        for site_id in site_ids:
            site = site_settings(db, site_id)
            zone = parse_zone(time_zone) if time_zone else site.time_zone
            period = parse_period(start, end, zone)
            traffic = read_site_traffic(db, site_id, *period)
            if not (time_zone or "time_zone" in site.model_fields_set):
                traffic = traffic.noting(_NO_ZONE)
            minutes = bin_minutes or site.hub.bin_minutes
            try:
                yield Report(site_id, traffic, zone, minutes, period, study.over(site))
            except UserError as error:
                if skip is None:
                    raise
                skip(error)
