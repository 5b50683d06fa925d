"""Arguments and options that several commands share."""

from pathlib import Path

import click
from click.types import FuncParamType

from passby.offline.options import OptionError, parse_time

# Readers report a missing file themselves, with the remedy.
PATH = click.Path(path_type=Path, readable=False)
TIME = FuncParamType(parse_time)
TIME.name = "time"


def check_plot(ctx: click.Context, param: click.Parameter, plot: Path | None) -> Path | None:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise OptionError("--plot", "has another file type", "Name a .png, .svg or .pdf file")
    return plot


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
model_option = click.option("--model", type=PATH, help="A trained model.  [default: the starter]")
plot_option = click.option(
    "--plot", type=PATH, metavar="FILE", callback=check_plot, help="Plot to a .png, .svg or .pdf."
)
