"""What one window's vehicles show of each node."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from central_hub.fusion.calibration import NodeRecord
from central_hub.fusion.detections import Detections
from central_hub.fusion.passages import Passage
from central_hub.fusion.selection import FREE, Selection, hidden_chance
from roadside.labels import ROLL_UP, UNKNOWN

LEAST_MAJORITY = 3
STEADY_S = 0.4  # most of a wrong clock's lags lie this near their median; chance ones do not


def node_records(
    batch: Detections, choice: Selection, passages: Sequence[Passage], window_s: float
) -> dict[str, NodeRecord]:
    tracks = choice.tracks[np.array([passage.row for passage in passages], np.intp)]
    heard = tracks.hits & batch.is_vote[tracks.peaks]
    chances = heard | ~tracks.hits & (hidden_chance(batch, tracks.times_s) < 0.5)
    is_clutter = batch.is_vote & (choice.owners == FREE) & (batch.cast_s < window_s)
    clutter = np.bincount(batch.node_of[is_clutter], minlength=len(batch.nodes))
    # Against a straight line, since a track would bend towards a wrong clock.
    lines_s = tracks.middle_s[:, None] + tracks.slowness[:, None] * batch.places_m
    lags_s = np.sort(batch.nearest_votes_s(tracks.times_s) + batch.offsets_s - lines_s, axis=0)

    agreements: dict[str, list[bool]] = {node: [] for node in batch.nodes}
    for passage, peaks, clear in zip(passages, tracks.peaks, heard, strict=True):
        votes = [vote for vote in batch.votes_of(peaks[clear]) if vote.label != UNKNOWN]
        # Against a plain majority, since a node that is always sure sways the fused class.
        labels = Counter(vote.label for vote in votes if vote.node not in passage.vehicle.mixed)
        for usual, count in labels.most_common(1):
            if count >= LEAST_MAJORITY:
                for vote in votes:
                    agreements[vote.node].append(_agree(vote.label, usual))

    records = {}
    for at, node in enumerate(batch.nodes):
        lag_s = float(lags_s[len(passages) // 2, at]) if passages else 0.0
        timed = np.count_nonzero(np.abs(lags_s[:, at] - lag_s) < STEADY_S)
        steady = timed > len(passages) / 2 and abs(lag_s) < 10
        records[node] = NodeRecord(
            clutter=int(clutter[at]),
            chances=int(chances[:, at].sum()),
            heard=int(heard[:, at].sum()),
            timed=int(timed) if steady else 0,
            lag_s=round(lag_s, 2) if steady else 0.0,
            compared=len(agreements[node]),
            agreed=sum(agreements[node]),
        )
    return records


def _agree(one: str, other: str) -> bool:
    return one in (other, ROLL_UP.get(other)) or ROLL_UP.get(one) == other
