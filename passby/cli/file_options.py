"""The options that say how to read another counter's file."""

from dataclasses import fields
from typing import Any

import click

from central_hub.counts.files.choices import Choices
from passby.cli.options import Decorator, option, together


def _conditions(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in condition for condition in given):
        raise click.UsageError("--where takes COLUMN=VALUE.")
    return tuple(condition.partition("=")[::2] for condition in given)


def _column(names: str, text: str, **more: Any) -> Decorator:
    return click.option(*names.split(), metavar="NAME", help=text, **more)


# `take_choices` gathers them.
file_options = together(
    _column("--column columns", "The counts; or one for each direction or class.", multiple=True),
    _column("--time-column time_columns", "The time; or the date, then the time.", multiple=True),
    _column("--class-column", "The class. Any column may be named by its number."),
    click.option(
        "--where",
        metavar="COLUMN=VALUE",
        multiple=True,
        callback=_conditions,
        help="Read only these rows.",
    ),
    option(
        "--dates date_order", click.Choice(["dmy", "mdy", "ymd"]), None, "How to read 01/02/03."
    ),
    _column("--sheet", "Of a workbook.  [default: the longest]"),
    click.option("--vehicle-list", is_flag=True, help="Each row is one vehicle, not a count."),
)
# For a command that also reads directions and speeds.
motion_options = together(
    _column("--direction-column", "The direction, with any two names."),
    _column("--speed-column", "The speed, in --units if it gives none."),
)


def take_choices(options: dict[str, Any]) -> Choices:
    """Removes its options from a command's, except `units`, which a report also needs."""
    names = options.keys() & {field.name for field in fields(Choices)} - {"units"}
    return Choices(**{name: options.pop(name) for name in names}, units=options.get("units"))
