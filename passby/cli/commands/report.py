import os
from pathlib import Path
from typing import Any

import click

from passby.cli.options import PATH
from passby.cli.report_output import (
    output_options,
    period_options,
    refuse_to_overwrite,
    write_report,
)


@click.command()
@click.argument("source", type=PATH, metavar="SITE.toml|VEHICLES.csv")
@period_options
@output_options
def command(
    source: Path, as_json: bool, csv_file: Path | None, html_file: Path | None, **period: Any
) -> None:
    """Report counts, speeds, peak hour and daily traffic.

    It reads a hub's store, even while the hub runs, or a CSV with the column time and any of
    label, speed_kmh and direction.

    \b
    Example:
      passby report site.toml --from 2026-03-01 --to 2026-03-31 --html march.html
    """
    from passby.offline.reporting import make_report

    refuse_to_overwrite([source], csv_file, html_file)
    # Arrow's own allocator does not return freed memory, so NumPy would need new pages.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    write_report(make_report(source, **period), as_json, csv_file, html_file)
