"""The options that `report` and `survey` share, and how they print and save a report."""

import gc
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from passby.cli.options import PATH, json_option, option
from passby.cli.terminal import print_sentences, print_table
from passby.offline.options import DAY_MINUTES, OptionError
from passby.offline.report_files import SUFFIXES, check_files, write_files

if TYPE_CHECKING:
    from central_hub.reports.cells import Listing
    from central_hub.reports.report import Report
    from central_hub.reports.study import Study

_LIMIT, _FACTOR = click.FloatRange(0, 300, min_open=True), click.FloatRange(0.1, 10)
_OUTPUT_OPTIONS = (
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


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `start`, `end`, `time_zone` and `bin_minutes`."""
    start = option("--from start", str, None, "Start at this local date or time.", metavar="TIME")
    end = option("--to end", str, None, "End at this time, or after this date.", metavar="TIME")
    zone = click.option("--time-zone", help="Such as Europe/Berlin.  [default: the site's, or UTC]")
    width_help = "Any number that divides a day.  [default: the site's, or 15]"
    width = click.option("--bin-minutes", type=click.IntRange(1, DAY_MINUTES), help=width_help)
    return start(end(zone(width(command))))


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Take them as `**outputs`, and give that to each of the functions below."""
    for add in reversed(_OUTPUT_OPTIONS):
        command = add(command)
    return command


def study_of(outputs: Mapping[str, Any]) -> "Study":
    from central_hub.reports.study import Study

    for name in "speed_limit", "seasonal_factor":
        if math.isnan(outputs[name] or 0):  # click's ranges let NaN through
            raise OptionError(f"--{name.replace('_', '-')}", "is not a number", "Give one")
    return Study(**{field.name: outputs[field.name] for field in fields(Study)})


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
