"""Live level meters, for testing a sensor or setting its gain."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from roadside.messages.node_status import SensorStatus
from roadside.site.sensors import Channel

RANGE_DB = 100
WIDTH = 40


@contextmanager
def level_meters() -> Iterator[Callable[[Mapping[Channel, SensorStatus]], None]]:
    """Yield a function that redraws the meters. Only a terminal gets them."""
    if not sys.stderr.isatty():
        yield lambda sensors: None
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as live:
        yield lambda sensors: live.update("\n".join(map(_meter, sensors, sensors.values())))


def _meter(channel: Channel, status: SensorStatus) -> str:
    if status.level_db is None:
        return f"{channel:<11}{'░' * WIDTH} {status.state}"
    bar = "█" * min(WIDTH, round(WIDTH * (1 + status.level_db / RANGE_DB)))
    clipped = " [red]clipped[/]" if status.clipped_share else ""
    return f"{channel:<11}{bar:░<{WIDTH}} {status.level_db:4.0f} dB{clipped}"
