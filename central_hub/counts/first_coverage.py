"""Coverage of the time that release 0.1.0 counted. Its fusion needed more nodes to be working."""

from collections.abc import Mapping, Sequence

from central_hub.counts.coverage import Intervals, merge_intervals
from roadside.arrays import Interval
from roadside.site import Site

FIRST_FUSION = 1
_ONE_PLACE_M = 3.0


def observed_by_first_fusion(site: Site, listening: Mapping[str, Sequence[Interval]]) -> Intervals:
    """Three nodes or more counted while two places had a working node, and fewer with any one.

    A node that is not in the layout left it before the store kept layouts, and is its own place.
    """
    starts_m: list[float] = []
    place_of: dict[str, int] = {}
    for node in sorted(site.nodes, key=lambda node: node.position_m):
        if not starts_m or node.position_m - starts_m[-1] >= _ONE_PLACE_M:
            starts_m.append(node.position_m)
        place_of[node.id] = len(starts_m)
    heard: dict[int | str, list[Interval]] = {}
    for name, own in listening.items():
        heard.setdefault(place_of.get(name, name) if starts_m[1:] else name, []).extend(own)
    rows = [row for own in heard.values() for row in merge_intervals(own).tolist()]
    return merge_intervals(rows, least=2 if len(site.nodes) > 2 else 1)
