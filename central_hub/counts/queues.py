"""A site's queues, from what each of its nodes heard. See docs/queues.md."""

from collections.abc import Mapping, Sequence
from typing import Literal

from central_hub.counts.coverage import Interval, Intervals, merge_intervals, without
from central_hub.fusion.listeners import listeners_of
from roadside.site import Site


def fewest_for_a_queue(site: Site) -> int:
    """A queue is heard at several nodes, and a parked engine at one. It may not reach them all."""
    nodes = len(listeners_of(site))
    return 1 if nodes < 3 else max(2, nodes // 4)


def site_queues(
    site: Site,
    heard: Mapping[str, Sequence[Interval]],
    listening: Mapping[str, Sequence[Interval]],
) -> Intervals:
    """While too few nodes are listening to confirm a queue, one is believed."""
    queues, working = (
        [row for own in by_node.values() for row in merge_intervals(own).tolist()]
        for by_node in (heard, listening)
    )
    least = fewest_for_a_queue(site)
    unconfirmable = without(merge_intervals(queues), merge_intervals(working, least))
    return merge_intervals([*merge_intervals(queues, least), *unconfirmable])


def traffic_state(
    site: Site, listening: set[str], queueing: set[str]
) -> Literal["flowing", "queue"] | None:
    """By the same rule, from the nodes that are listening and that hear a queue just now."""
    if not listening:
        return None
    least = fewest_for_a_queue(site)
    is_queue = len(queueing & listening) >= (least if len(listening) >= least else 1)
    return "queue" if is_queue else "flowing"
