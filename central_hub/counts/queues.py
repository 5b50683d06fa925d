"""A site's queues, from what each of its nodes heard. See docs/queues.md."""

from collections.abc import Mapping, Sequence
from typing import Literal

from central_hub.counts.coverage import Intervals, merge_intervals, without
from central_hub.counts.interruptions import Uncounted
from roadside.arrays import Interval, QueueSpell
from roadside.site import Site


def fewest_for_a_queue(site: Site) -> int:
    """A queue is heard at several nodes, and a parked engine at one. It may not reach them all."""
    nodes = len(site.listeners)
    return 1 if nodes < 3 else max(2, nodes // 4)


def site_spells(
    site: Site,
    heard: Mapping[str, Sequence[QueueSpell]],
    listening: Mapping[str, Sequence[Interval]],
) -> list[QueueSpell]:
    """While too few nodes are listening to confirm a spell, one is believed."""
    least, nodes = fewest_for_a_queue(site), [Uncounted.of(own) for own in heard.values()]
    enough = merge_intervals(
        [row for own in listening.values() for row in merge_intervals(own)], least
    )

    def confirmed(by_node: list[Intervals]) -> list[Interval]:
        rows = [row for own in by_node for row in own]
        alone = without(merge_intervals(rows), enough)
        return merge_intervals([*merge_intervals(rows, least), *alone]).tolist()

    return [(*row, True) for row in confirmed([node.queues for node in nodes])] + [
        (*row, False) for row in confirmed([node.all for node in nodes])
    ]


def traffic_state(
    site: Site, listening: set[str], queueing: set[str]
) -> Literal["flowing", "queue"] | None:
    """By the same rule, from the nodes that are listening and that hear a queue just now."""
    if not listening:
        return None
    least = fewest_for_a_queue(site)
    is_queue = len(queueing & listening) >= (least if len(listening) >= least else 1)
    return "queue" if is_queue else "flowing"
