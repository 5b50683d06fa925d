"""Tells the user of the queues in recordings."""

from central_hub.counts.coverage import Intervals
from roadside.errors import UserError


def queue_warning(subject: object, queues: Intervals, origin_s: float = 0.0) -> UserError:
    """Times are given in seconds after `origin_s`."""
    spans = [f"{start_s:.0f} to {end_s:.0f} s" for start_s, end_s in queues[:5] - origin_s]
    more = f" and {len(queues) - 5} more times" * (len(queues) > 5)
    cause = f"has a queue from {', '.join(spans)}{more}, in which vehicles cannot be counted"
    return UserError(str(subject), cause, "Treat that time as not observed")
