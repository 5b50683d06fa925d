"""`--plot FILE`, checked before any work is done."""

from pathlib import Path

import click

from passby.cli.terminal import PATH

_PICTURES = ".png", ".svg", ".pdf"


def _check(ctx: click.Context, param: click.Parameter, plot: Path | None) -> Path | None:
    if plot and plot.suffix.lower() not in _PICTURES:
        raise click.UsageError(f"--plot takes a file that ends in {', '.join(_PICTURES)}.", ctx)
    return plot


plot_option = click.option(
    "--plot", type=PATH, metavar="FILE", callback=_check, help="Draw it: .png, .svg or .pdf."
)
