"""How `report` and `survey` give out a report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from passby.terminal import PATH, json_option, print_json, print_table

if TYPE_CHECKING:
    from central_hub.reports.report import Report

F = TypeVar("F", bound=Callable[..., None])


def output_options(command: F) -> F:
    """Adds `as_json`, `csv_file` and `html_file`."""
    csv = click.option("--csv", "csv_file", type=PATH, help="Write the bins to this file.")
    html = click.option("--html", "html_file", type=PATH, help="Write a page with plots.")
    return csv(html(json_option(command)))


def give_out(
    report: "Report", as_json: bool, csv_file: Path | None, html_file: Path | None
) -> None:
    from central_hub.reports import exports, wording
    from roadside.files import write_atomically

    if csv_file:
        write_atomically(csv_file, exports.as_csv(report).encode())
    if html_file:
        from central_hub.reports.page import as_html

        write_atomically(html_file, as_html(report).encode())
    if as_json:
        print_json(exports.as_object(report))
        return
    for listing in reversed(wording.listings(report)):
        print_table(listing.header, listing.rows, listing.title)
        click.echo()
    title = f"{report.name}: {wording.period_of(report)}"
    print_table(["figure", "value", "basis"], wording.headlines(report), title)
