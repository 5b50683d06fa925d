"""A tally is a manual count. It has one tap for each vehicle that a person saw."""

from typing import NamedTuple

from roadside.messages.message import Direction


class Tap(NamedTuple):
    time_s: float
    label: str
    direction: Direction | None = None
