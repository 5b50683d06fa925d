"""What a command shows: JSON lines for programs, tables and progress for people."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from passby.offline.feedback import Feedback

if TYPE_CHECKING:
    from roadside.messages.node_status import SensorStatus
    from roadside.messages.vehicle import Vehicle
    from roadside.site.sensors import Channel

_JSON = json.JSONEncoder(allow_nan=False)
_METER_DB, _METER_WIDTH = 100, 40


def print_json(*rows: Mapping[str, object]) -> None:
    for row in rows:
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


def print_sentences(title: str, sentences: Iterable[str]) -> None:
    click.secho(title, bold=True)
    for sentence in sentences:
        click.echo(_cell(sentence))
    click.echo()


def print_confusion(confusion: Mapping[str, Mapping[str, int]], corner: str) -> None:
    """Every row has the same columns. `corner` says what rows and columns are."""
    rows = [(label, *row.values()) for label, row in confusion.items()]
    print_table((corner, *next(iter(confusion.values()))), rows, "Confusion matrix")


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.0%}"


def vehicle_cells(vehicle: "Vehicle") -> tuple[object, ...]:
    """Class, confidence, km/h, direction and nodes."""
    speed = vehicle.speed_kmh and round(vehicle.speed_kmh)
    return vehicle.label, percent(vehicle.confidence), speed, vehicle.direction, len(vehicle.nodes)


def print_error(error: object) -> None:
    click.echo(f"passby: {' '.join(str(error).splitlines())}", err=True)


def _cell(value: object) -> str:
    text = "-" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]


@contextmanager
def progress_bar(description: str, hidden: bool = False) -> Iterator[Feedback]:
    """Only a terminal gets the bar."""
    if hidden or not sys.stderr.isatty():
        yield Feedback(warn=print_error)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=1.0)
        yield Feedback(lambda share: bar.update(task, completed=share), print_error)


@contextmanager
def level_meters() -> Iterator[Callable[["Mapping[Channel, SensorStatus]"], None]]:
    """Yield a function that redraws the meters. Only a terminal gets them."""
    if not sys.stderr.isatty():
        yield lambda sensors: None
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as live:
        yield lambda sensors: live.update("\n".join(map(_meter, sensors, sensors.values())))


def _meter(channel: str, status: "SensorStatus") -> str:
    if status.level_db is None:
        return f"{channel:<11}{'░' * _METER_WIDTH} {status.state}"
    bar = "█" * min(_METER_WIDTH, round(_METER_WIDTH * (1 + status.level_db / _METER_DB)))
    clipped = " [red]clipped[/]" if status.clipped_share else ""
    return f"{channel:<11}{bar:░<{_METER_WIDTH}} {status.level_db:4.0f} dB{clipped}"
