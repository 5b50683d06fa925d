"""Whether traffic is too dense or too slow for its passes to be told apart."""

from collections.abc import Sequence

import numpy as np

from central_hub.fusion.detections import USUAL_WIDTH_S, Road
from central_hub.fusion.passages import Passage
from central_hub.fusion.selection import FREE, Choice

# Set so that count F1 is about 0.9 at the limit, on validation scenes of each kind.
CROWDED_SHARE = 0.85  # of the time
CRAWL_KMH = 20.0  # below it, cars sink under the noise
PASS_S, PASS_M = 2.0, 28.0  # a pass fills a node's ear this long, or while it covers this far
ONCOMING_EXTRA = 0.6  # vehicles that meet hide each other, as those in a lane cannot
STRAY_PER_S = 5.0  # a stray vote fills this times the square of its width beyond the usual


def is_crowded(road: Road, choice: Choice, passages: Sequence[Passage], span_s: float) -> bool:
    """A queue yields few vehicles, but long passes that no track explains, so those count too."""
    speeds_kmh = [passage.vehicle.speed_kmh for passage in passages if passage.vehicle.speed_kmh]
    if len(speeds_kmh) > 1 and sorted(speeds_kmh)[len(speeds_kmh) // 2] < CRAWL_KMH:
        return True
    ways_s = {"forward": 0.0, "backward": 0.0, None: 0.0}
    for vehicle in (passage.vehicle for passage in passages):
        ways_s[vehicle.direction] += max(PASS_S, PASS_M * 3.6 / (vehicle.speed_kmh or np.inf))
    filled_s = sum(ways_s.values()) + ONCOMING_EXTRA * min(ways_s["forward"], ways_s["backward"])
    strays = np.flatnonzero(road.is_vote & (choice.owners == FREE) & (road.cast_s < span_s))
    widths_s = np.array([vote.width_s or USUAL_WIDTH_S for vote in road.votes_of(strays)])
    fills_s = STRAY_PER_S * np.maximum(widths_s - USUAL_WIDTH_S, 0) ** 2
    strays_s = np.bincount(road.node_of[strays], fills_s, len(road.nodes))
    return bool(filled_s + np.median(strays_s[road.counts > 0]) > CROWDED_SHARE * span_s)
