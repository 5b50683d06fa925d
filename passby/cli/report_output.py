"""The options that `report` and `survey` share, and how they print and save a report."""

import gc
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from passby.cli.options import PATH, Number, json_option, option, together
from passby.cli.terminal import print_sentences, print_table
from passby.offline.options import DAY_MINUTES
from passby.offline.report_files import SUFFIXES, check_files, write_files

if TYPE_CHECKING:
    from central_hub.reports.cells import Listing
    from central_hub.reports.report import Report

_LIMIT, _FACTOR = Number(0, 300, min_open=True), Number(0.1, 10)
# Take them as `**outputs`, and give that to each of the functions below.
output_options = together(
    click.option("--title", help="The report's title."),
    click.option("--place", help="Where the count was made."),
    click.option("--directions", nargs=2, metavar="FORWARD BACKWARD", help="Their names."),
    option("--speed-limit", _LIMIT, None, "In --units; gives the share over it.", metavar="N"),
    option("--units", click.Choice(["kmh", "mph"]), None, "Of speeds.  [default: kmh]"),
    option("--seasonal-factor", _FACTOR, None, "AADT is this times the average day.", metavar="F"),
    click.option("--html", "html_file", type=PATH, help="Write a page with plots."),
    click.option("--xlsx", "xlsx_file", type=PATH, help="Write a workbook with charts."),
    click.option("--csv", "csv_file", type=PATH, help="Write the bins to this file."),
    click.option("--vehicles", "vehicles_file", type=PATH, help="Write the vehicles as CSV."),
    json_option,
)
period_options = together(
    option("--from start", str, None, "Start at this local date or time.", metavar="TIME"),
    option("--to end", str, None, "End at this time, or after this date.", metavar="TIME"),
    click.option("--time-zone", help="Such as Europe/Berlin.  [default: the site's, or UTC]"),
    click.option(
        "--bin-minutes",
        type=click.IntRange(1, DAY_MINUTES),
        help="Any number that divides a day.  [default: the site's, or 15]",
    ),
)


def check_outputs(sources: Iterable[Path], outputs: Mapping[str, Any]) -> None:
    check_files(sources, _files(outputs))


def write_report(report: "Report", outputs: Mapping[str, Any]) -> None:
    from pydantic_core import to_json

    from central_hub.reports import exports

    write_files(report, _files(outputs))
    if outputs["as_json"]:
        # A year is 200,000 objects: garbage collection and `json` would triple the time.
        gc.disable()
        click.echo(to_json(exports.as_object(report), ensure_ascii=True))
    else:
        _print(report)


def _files(outputs: Mapping[str, Any]) -> dict[str, Path]:
    return {kind: path for kind in SUFFIXES if (path := outputs[f"{kind}_file"])}


def print_listing(listing: "Listing") -> None:
    from central_hub.reports.cells import heading_of, text_of

    titles = [heading_of(cell).replace("\N{NO-BREAK SPACE}", " ") for cell in listing.header]
    print_table(titles, [list(map(text_of, row)) for row in listing.rows], listing.title)
    click.echo(f"{listing.footnote}\n" if listing.footnote else "")


def _print(report: "Report") -> None:
    """The summary comes last, where it stays in view."""
    from central_hub.reports import listings, method, summary
    from central_hub.reports.cells import text_of

    print_sentences(method.TITLE, method.rules(report))
    for tables in reversed(listings.for_reading(report).values()):
        for listing in tables:
            print_listing(listing)
    print_sentences("Notes", method.notes(report))
    name = ", ".join(filter(None, (report.title, report.study.place)))
    lines = [(line.name, text_of(line.value), line.detail) for line in summary.headlines(report)]
    print_table(["figure", "value", "basis"], lines, f"{name}: {summary.period_of(report)}")
