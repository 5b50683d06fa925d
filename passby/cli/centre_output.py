"""How `report` prints and saves several sites of a centre."""

from collections.abc import Iterable, Mapping
from typing import Any

import click
from pydantic_core import to_json

from central_hub.centre import comparison
from central_hub.reports import exports
from central_hub.reports.report import Report
from passby.cli.terminal import print_table
from passby.offline.options import OptionError
from roadside.errors import UserError
from roadside.storage.files import write_atomically


def write_side_by_side(reports: Iterable[Report], outputs: Mapping[str, Any]) -> None:
    """One report at a time is in memory."""
    for kind in "xlsx", "vehicles":
        if outputs[f"{kind}_file"]:
            raise OptionError(f"--{kind}", "is for one site", "Choose one with --site")
    lines, tables = [], {}
    for report in reports:
        lines.append(comparison.site_line(report))
        if outputs["csv_file"]:
            tables[report.name] = exports.as_csv(report)
        if outputs["as_json"]:
            click.echo(to_json(exports.as_object(report), ensure_ascii=True))
    if not lines:
        raise UserError(
            "the centre", "has no site with anything to report", "Choose another period"
        )
    title = outputs["title"] or f"{len(lines):,} sites"
    if path := outputs["csv_file"]:
        write_atomically(path, comparison.joined_csv(tables).encode())
    if path := outputs["html_file"]:
        write_atomically(path, comparison.lines_as_html(title, lines).encode())
    if not outputs["as_json"]:
        print_table(comparison.HEADER, lines, title)
