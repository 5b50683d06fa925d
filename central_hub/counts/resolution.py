"""How well a layout tells close vehicles apart, and what a tally showed of its counts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

# Fitted to the validation scenes of `python -m benchmarks estimates`.
MICROPHONE_GAP_S, PAIR_GAP_S = 0.75, 0.1
_NODES_EXPONENT = -0.6  # vehicles that meet at one node are apart at the next


class Resolution(NamedTuple):
    """It holds from `from_s` until the next one."""

    gap_s: float | None  # a vehicle hides others for this long; None if that is not known
    from_s: float = -math.inf
    tallied: int = 0  # by the latest verification
    estimated: float = 0.0  # the estimate of those same vehicles, without that tally


Resolutions = Sequence[Resolution]  # in order of time; empty for a counter that hides nothing


def gap_of_layout(nodes: int) -> float:
    """With one microphone at each node. Its vehicles show whether a lone node is a working pair."""
    return round(MICROPHONE_GAP_S * math.pow(max(nodes, 1), _NODES_EXPONENT), 3)


ONE_BOARD = Resolution(gap_of_layout(1))
