"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click
from click.types import FuncParamType

from passby.offline.options import OptionError, parse_time


class Number(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if number != number:  # NaN passes every range check
            self.fail("it is not a number.", param, ctx)
        return number


Decorator = Callable[[Any], Any]

# Readers report a missing file themselves, with the remedy.
PATH = click.Path(path_type=Path, readable=False)
POSITIVE = Number(0, min_open=True)
TIME = FuncParamType(parse_time)
TIME.name = "time"


def option(names: str, kind: Any, default: Any, text: str, **more: Any) -> Decorator:
    """An option whose help shows its default, unless that is zero or nothing."""
    shown = bool(default)
    return click.option(
        *names.split(), type=kind, default=default, show_default=shown, help=text, **more
    )


def together(*options: Decorator) -> Decorator:
    """One decorator for them all, in the order that the help shows."""
    return lambda command: reduce(lambda so_far, add: add(so_far), reversed(options), command)


def check_plot(ctx: click.Context, param: click.Parameter, plot: Path | None) -> Path | None:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise OptionError("--plot", "has another file type", "Name a .png, .svg or .pdf file")
    return plot


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
model_option = click.option("--model", type=PATH, help="A trained model.  [default: the starter]")
plot_option = option("--plot", PATH, None, "A .png, .svg or .pdf file.", callback=check_plot)
channel_options = together(
    click.option(
        "--channel",
        type=click.IntRange(1),
        help="The microphone's channel.  [default: 1; in a file, the first live one]",
    ),
    click.option("--geophone-channel", type=click.IntRange(1), help="The geophone's channel."),
)
pair_option = click.option(
    "--pair",
    "pair_m",
    type=float,
    metavar="SPACING_M",
    help="The microphone and the next channel are a pair along the road, for directions.",
)
lanes_option = click.option(
    "--lanes",
    "lanes_m",
    type=(float, float),
    metavar="FORWARD_M BACKWARD_M",
    help="From the pair to the middle of each lane, for speeds. Only with one lane each way.",
)
