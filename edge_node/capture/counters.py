"""Columns of text that hold a time or a count, and so are not a sensor's signal."""

import numpy as np

from edge_node.capture.text_lines import MAX_CHANNELS
from roadside.arrays import Floats

_RISES_PER_FALL = 12  # a counter falls when it wraps; one of four bits does so after 15 rises
_MOSTLY = 0.95  # a few lines may be damaged


def is_counter(column: Floats) -> bool:
    """It rises, and as fast in its second half as in its first. A signal that settles slows."""
    steps = np.diff(column)
    if (steps > 0).sum() < max(2, _RISES_PER_FALL * int((steps < 0).sum())):
        return False
    slower, faster = sorted(float(half[half > 0].sum()) for half in np.array_split(steps, 2))
    return faster <= 2 * slower


def is_channel_number(column: Floats) -> bool:
    """It goes round a few small numbers, as in the lines `0,512` and `1,9000`."""
    count = len(np.unique(column))
    if not 2 <= count <= MAX_CHANNELS or column.min() not in (0, 1):
        return False
    return bool(np.mean(np.diff(column) % count == 1) >= _MOSTLY)
