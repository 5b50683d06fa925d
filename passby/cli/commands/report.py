import os
from pathlib import Path
from typing import Any

import click

from passby.cli import report_output
from passby.cli.file_options import file_options, motion_options, take_choices
from passby.cli.terminal import print_error


@click.command()
@click.argument("source", metavar="SITE.toml|FILE|postgresql://...")
@click.option("--site", "sites", multiple=True, metavar="ID", help="Of a centre.  [default: all]")
@report_output.period_options
@report_output.output_options
@file_options
@motion_options
def command(
    source: str,
    sites: tuple[str, ...],
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
    **outputs: Any,
) -> None:
    """Report counts, speeds, peak hours and daily traffic.

    It reads a hub's store, even while the hub runs, or any counter's list of vehicles or interval
    counts, as CSV or .xlsx. A NAME is a column's title or its number. It also reads the
    database of `passby collect`, and puts several sites side by side.

    \b
    Examples:
      passby report site.toml --from 2026-03-01 --to 2026-03-31 --html march.html
      passby report radar.txt --speed-column 3 --speed-limit 30 --xlsx street.xlsx
      passby report centre.db --site ramp-7 --site ramp-9
    """
    from central_hub.reports.study import Study
    from passby.offline import centre_reports
    from passby.offline.reporting import check_no_choices, make_report

    choices, study = take_choices(outputs), Study.of(outputs)
    report_output.check_outputs([Path(source)], outputs)
    # Arrow's own allocator does not return freed memory, so NumPy would need new pages.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    asked = start, end, time_zone, bin_minutes, study
    if centre_reports.is_centre(source):
        sites = tuple(centre_reports.sites_to_report(source, sites))
        if len(sites) > 1:
            from passby.cli.centre_output import write_side_by_side

            check_no_choices(choices)
            reports = centre_reports.centre_reports(source, sites, *asked, skip=print_error)
            write_side_by_side(reports, outputs)
            return
    report = make_report(source, *asked, choices, sites[0] if sites else None)
    report_output.write_report(report, outputs)
