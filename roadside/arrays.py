"""Names for the kinds of array and for spans of time, and the scale of a robust deviation."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

MAD_TO_SD = 1.4826  # from the median absolute deviation to the standard one, under the normal law

Interval = tuple[float, float]  # start and end, in seconds
# The start and end of a time in which a node could not count, and whether that was for a queue.
QueueSpell = tuple[float, float, bool]
