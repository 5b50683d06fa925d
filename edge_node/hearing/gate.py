"""Tells a vehicle's peak from any other sound's, before and for every model."""

from collections.abc import Callable
from typing import TypeAlias

from edge_node.hearing.events import Samples

Gate: TypeAlias = Callable[[Samples], bool]
