"""Names for the kinds of array, and for spans of time."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

Interval = tuple[float, float]  # start and end, in seconds
# The start and end of a time in which a node could not count, and whether that was for a queue.
QueueSpell = tuple[float, float, bool]
