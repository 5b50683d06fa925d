"""The options that `report` and `survey` share, and how they print and save a report."""

import gc
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passby.cli.options import PATH, json_option, option
from passby.cli.terminal import print_table
from passby.offline.options import DAY_MINUTES
from roadside.errors import UserError

if TYPE_CHECKING:
    from central_hub.reports.report import Report


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `start`, `end`, `time_zone` and `bin_minutes`."""
    start = option("--from start", str, None, "Start at this local date or time.", metavar="TIME")
    end = option("--to end", str, None, "End at this time, or after this date.", metavar="TIME")
    zone = click.option("--time-zone", help="Such as Europe/Berlin.  [default: the site's, or UTC]")
    width_help = "Any number that divides a day.  [default: the site's, or 15]"
    width = click.option("--bin-minutes", type=click.IntRange(1, DAY_MINUTES), help=width_help)
    return start(end(zone(width(command))))


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `as_json`, `csv_file` and `html_file`."""
    csv = click.option("--csv", "csv_file", type=PATH, help="Write the bins to this file.")
    html = click.option("--html", "html_file", type=PATH, help="Write a page with plots.")
    return csv(html(json_option(command)))


def refuse_to_overwrite(
    sources: Iterable[Path], csv_file: Path | None, html_file: Path | None
) -> None:
    if csv_file and csv_file == html_file:
        raise UserError(csv_file, "is named for both --csv and --html", "Name two files")
    for source in sources:
        for output in filter(None, (csv_file, html_file)):
            if output.exists() and output.samefile(source):
                raise UserError(output, "is the file to report on", "Write to another")


def write_report(
    report: "Report", as_json: bool, csv_file: Path | None, html_file: Path | None
) -> None:
    from pydantic_core import to_json

    from central_hub.reports import exports, wording
    from roadside.storage.files import write_atomically

    if csv_file:
        write_atomically(csv_file, exports.as_csv(report).encode())
    if html_file:
        from central_hub.reports.page import as_html

        write_atomically(html_file, as_html(report).encode())
    if as_json:
        # A year is 200,000 objects: garbage collection and `json` would triple the time.
        gc.disable()
        click.echo(to_json(exports.as_object(report), ensure_ascii=True))
        return
    if notes := report.traffic.notes:
        print_table(["How the figures were made"], [[note] for note in notes])
        click.echo()
    for listing in reversed(wording.listings(report)):
        print_table(listing.header, listing.rows, listing.title)
        click.echo()
    title = f"{report.name}: {wording.period_of(report)}"
    print_table(["figure", "value", "basis"], wording.headlines(report), title)
