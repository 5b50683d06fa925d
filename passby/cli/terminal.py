"""What a command shows: JSON lines for programs, tables and progress for people."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import click

_JSON = json.JSONEncoder(allow_nan=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
# Readers report a missing file themselves, with the remedy.
PATH = click.Path(path_type=Path, readable=False)


class _Time(click.ParamType[datetime]):
    name = "time"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        try:
            time = datetime.fromisoformat(value.strip().upper())
        except ValueError:
            self.fail(f"{value!r} is not like 2027-01-31T08:00+01:00.", param, ctx)
        if not 1970 <= time.year <= 2200:
            self.fail(f"{value!r} is not between 1970 and 2200.", param, ctx)
        return time


TIME = _Time()


def print_json(row: Mapping[str, object]) -> None:
    print(_JSON.encode(row))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Align cells in columns. Not rich's table, which takes a second for each thousand rows."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    head, *body = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    if title:
        click.secho(_cell(title), bold=True)
    click.secho(head, underline=True)
    click.echo("".join(f"{line}\n" for line in body), nl=False)


def _cell(value: object) -> str:
    text = "-" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]


@contextmanager
def progress(description: str, hidden: bool = False) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done, 0 to 1. Only a terminal gets the bar."""
    if hidden or not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=1.0)
        yield lambda share: bar.update(task, completed=share)
