import os
from pathlib import Path

import click

from passby.cli.report_output import give_out, output_options, period_options, refuse_to_overwrite
from passby.cli.terminal import PATH


@click.command()
@click.argument("source", type=PATH, metavar="SITE.toml|VEHICLES.csv")
@period_options
@output_options
def command(
    source: Path,
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
    as_json: bool,
    csv_file: Path | None,
    html_file: Path | None,
) -> None:
    """Report counts, speeds, peak hour and daily traffic.

    It reads a hub's store, even while the hub runs, or a CSV with the column time and any of
    label, speed_kmh and direction.

    \b
    Example:
      passby report site.toml --from 2026-03-01 --to 2026-03-31 --html march.html
    """
    from contextlib import closing

    from central_hub.reports.period import parse_period, parse_zone
    from central_hub.reports.report import Report

    refuse_to_overwrite([source], csv_file, html_file)
    if source.suffix.lower() == ".toml":
        from central_hub.store.database import open_store
        from central_hub.store.traffic import read_traffic
        from roadside.site import load_site

        site = load_site(source)
        name, zone = site.id, parse_zone(time_zone) if time_zone else site.time_zone
        period, bin_minutes = parse_period(start, end, zone), bin_minutes or site.hub.bin_minutes
        with closing(open_store(site, create=False)) as db:
            traffic = read_traffic(db, site, *period)
    else:
        # Arrow's own allocator keeps what it frees from NumPy, which then needs fresh pages.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        from central_hub.reports.vehicle_csv import read_vehicles

        name, zone = source.name, parse_zone(time_zone or "UTC")
        period, traffic = parse_period(start, end, zone), read_vehicles(source, zone)
    give_out(Report(name, traffic, zone, bin_minutes or 15, period), as_json, csv_file, html_file)
