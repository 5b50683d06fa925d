"""Whether traffic is too dense or too slow for its passes to be told apart."""

from collections.abc import Sequence

import numpy as np

from central_hub.fusion.detections import Detections
from central_hub.fusion.levels import USUAL_WIDTH_S
from central_hub.fusion.passages import Passage
from central_hub.fusion.selection import FREE, Selection


def is_crowded(
    batch: Detections, choice: Selection, passages: Sequence[Passage], window_s: float
) -> bool:
    """A queue yields few vehicles, but long passes that no track explains, so those count too."""
    tuned = batch.tuned
    tracks = choice.tracks[np.array([passage.column for passage in passages], np.intp)]
    slowness = np.sort(np.abs(tracks.slowness[tracks.moved(batch.places_m)]))
    if len(slowness) > 1 and slowness[(len(slowness) - 1) // 2] > 3.6 / tuned.crawl_kmh:
        return True
    filled_s = len(tracks) * tuned.mixed_s + tuned.pass_m * slowness.sum()
    clutter = np.flatnonzero(batch.is_vote & (choice.owners == FREE) & (batch.cast_s < window_s))
    # The wider such a pass, the more vehicles it holds.
    fills_s = batch.widths_s[clutter] ** 3 / USUAL_WIDTH_S**2
    clutter_s = np.bincount(batch.node_of[clutter], fills_s, len(batch.nodes))
    # Nodes cast few votes in a queue, so the mean is taken; but one node in wind must not decide.
    filled_s += np.minimum(clutter_s, 3 * window_s)[batch.counts > 0].mean()
    return bool(filled_s > tuned.crowded_share * window_s)
