"""Tells the user of the time in recordings that could not be counted."""

from collections.abc import Iterator

from central_hub.counts.coverage import without
from central_hub.counts.interruptions import Uncounted
from roadside.errors import UserError


def queue_warnings(subject: object, uncounted: Uncounted) -> Iterator[UserError]:
    masked = without(uncounted.all, uncounted.queues)
    for what, intervals in ("a queue", uncounted.queues), ("noise that hides the traffic", masked):
        if spans := [f"{start_s:.0f} to {end_s:.0f} s" for start_s, end_s in intervals[:5]]:
            more = f" and {len(intervals) - 5} more times" * (len(intervals) > 5)
            cause = f"has {what} from {', '.join(spans)}{more}, in which vehicles cannot be counted"
            yield UserError(str(subject), cause, "Treat that time as not observed")
