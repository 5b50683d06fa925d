"""Whether traffic is too dense or too slow for its passes to be told apart."""

from collections.abc import Sequence

import numpy as np

from central_hub.fusion.detections import USUAL_WIDTH_S, Detections
from central_hub.fusion.passages import Passage
from central_hub.fusion.selection import FREE, Selection

# Set so that count F1 is about 0.9 at the limit, on validation scenes of each kind.
CROWDED_SHARE = 0.85  # of the time
CRAWL_KMH = 20.0  # below it, cars sink under the noise
PASS_S, PASS_M = 2.0, 28.0  # a pass masks others this long, or while it covers this far
ONCOMING_EXTRA = 0.6  # vehicles that meet hide each other, as those in a lane cannot
CLUTTER_FILL_PER_S = 5.0  # a clutter vote fills this times the square of its width beyond the usual


def is_crowded(
    batch: Detections, choice: Selection, passages: Sequence[Passage], window_s: float
) -> bool:
    """A queue yields few vehicles, but long passes that no track explains, so those count too."""
    speeds_kmh = [passage.vehicle.speed_kmh for passage in passages if passage.vehicle.speed_kmh]
    if len(speeds_kmh) > 1 and sorted(speeds_kmh)[len(speeds_kmh) // 2] < CRAWL_KMH:
        return True
    ways_s = {"forward": 0.0, "backward": 0.0, None: 0.0}
    for vehicle in (passage.vehicle for passage in passages):
        ways_s[vehicle.direction] += max(PASS_S, PASS_M * 3.6 / (vehicle.speed_kmh or np.inf))
    filled_s = sum(ways_s.values()) + ONCOMING_EXTRA * min(ways_s["forward"], ways_s["backward"])
    clutter = np.flatnonzero(batch.is_vote & (choice.owners == FREE) & (batch.cast_s < window_s))
    widths_s = np.array([vote.width_s or USUAL_WIDTH_S for vote in batch.votes_of(clutter)])
    fills_s = CLUTTER_FILL_PER_S * np.maximum(widths_s - USUAL_WIDTH_S, 0) ** 2
    clutter_s = np.bincount(batch.node_of[clutter], fills_s, len(batch.nodes))
    return bool(filled_s + np.median(clutter_s[batch.counts > 0]) > CROWDED_SHARE * window_s)
