from pathlib import Path

import click

from passby.report_output import give_out, output_options
from passby.terminal import PATH


@click.command()
@click.argument("source", type=PATH, metavar="SITE.toml|VEHICLES.csv")
@click.option("--from", "start", metavar="TIME", help="Start at this local date or time.")
@click.option("--to", "end", metavar="TIME", help="End at this local time, or after this date.")
@click.option("--time-zone", help="Such as Europe/Berlin.  [default: the site's, or UTC]")
@click.option(
    "--bin-minutes",
    type=click.IntRange(1, 1440),
    help="Any number that divides a day.  [default: the site's, or 15]",
)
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
    from roadside.errors import UserError

    if bin_minutes and 1440 % bin_minutes:
        raise UserError("--bin-minutes", f"{bin_minutes} does not divide a day", "Try 5, 15 or 60")
    for output in filter(None, (csv_file, html_file)):
        if output.exists() and output.samefile(source):
            raise UserError(output, "is the file to report on", "Write to another")
    if source.suffix.lower() == ".toml":
        from central_hub.store.database import open_store
        from central_hub.store.traffic import traffic_between
        from roadside.site import load_site

        site = load_site(source)
        name, zone = site.id, parse_zone(time_zone) if time_zone else site.time_zone
        period, bin_minutes = parse_period(start, end, zone), bin_minutes or site.hub.bin_minutes
        with closing(open_store(site, create=False)) as db:
            traffic = traffic_between(db, period.start_s, period.end_s)
    else:
        from central_hub.reports.vehicle_csv import read_vehicles

        name, zone = source.name, parse_zone(time_zone or "UTC")
        period, traffic = parse_period(start, end, zone), read_vehicles(source, zone)
    give_out(Report(name, traffic, zone, bin_minutes or 15, period), as_json, csv_file, html_file)
