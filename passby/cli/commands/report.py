import os
from pathlib import Path
from typing import Any

import click

from passby.cli import report_output
from passby.cli.file_options import file_options, motion_options, take_choices
from passby.cli.options import PATH


@click.command()
@click.argument("source", type=PATH, metavar="SITE.toml|FILE")
@report_output.period_options
@report_output.output_options
@file_options
@motion_options
def command(
    source: Path,
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
    **outputs: Any,
) -> None:
    """Report counts, speeds, peak hours and daily traffic.

    It reads a hub's store, even while the hub runs, or any counter's list of vehicles or interval
    counts, as CSV or .xlsx. A NAME is a column's title or its number.

    \b
    Examples:
      passby report site.toml --from 2026-03-01 --to 2026-03-31 --html march.html
      passby report radar.txt --speed-column 3 --speed-limit 30 --xlsx street.xlsx
    """
    from passby.offline.reporting import make_report

    choices, study = take_choices(outputs), report_output.study_of(outputs)
    report_output.check_outputs([source], outputs)
    # Arrow's own allocator does not return freed memory, so NumPy would need new pages.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    report = make_report(source, start, end, time_zone, bin_minutes, study, choices)
    report_output.write_report(report, outputs)
