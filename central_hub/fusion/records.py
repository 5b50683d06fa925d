"""What one span's vehicles show of each node."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from central_hub.fusion.calibration import Record
from central_hub.fusion.detections import Road
from central_hub.fusion.passages import Passage
from central_hub.fusion.selection import FREE, Choice, hidden_chance
from roadside.labels import ROLL_UP, UNKNOWN

LEAST_MAJORITY = 3
STEADY_S = 0.4  # most of a wrong clock's lags lie this near their median; chance ones do not


def take_records(
    road: Road, choice: Choice, passages: Sequence[Passage], span_s: float
) -> dict[str, Record]:
    tracks = choice.tracks[np.array([passage.row for passage in passages], np.intp)]
    heard = tracks.hits & road.is_vote[tracks.peaks]
    chances = heard | ~tracks.hits & (hidden_chance(road, tracks.times_s) < 0.5)
    stray = road.is_vote & (choice.owners == FREE) & (road.cast_s < span_s)
    strays = np.bincount(road.node_of[stray], minlength=len(road.nodes))
    # Against a straight line, since a track would bend towards a wrong clock.
    lines_s = tracks.middle_s[:, None] + tracks.slowness[:, None] * road.places_m
    lags_s = np.sort(road.nearest_votes_s(tracks.times_s) + road.offsets_s - lines_s, axis=0)

    agreements: dict[str, list[bool]] = {node: [] for node in road.nodes}
    for passage, peaks, clear in zip(passages, tracks.peaks, heard, strict=True):
        votes = [vote for vote in road.votes_of(peaks[clear]) if vote.label != UNKNOWN]
        # Against a plain majority, since a node that is always sure sways the fused class.
        tally = Counter(vote.label for vote in votes if vote.node not in passage.vehicle.mixed)
        for usual, count in tally.most_common(1):
            if count >= LEAST_MAJORITY:
                for vote in votes:
                    agreements[vote.node].append(_agree(vote.label, usual))

    records = {}
    for at, node in enumerate(road.nodes):
        lag_s = float(lags_s[len(passages) // 2, at]) if passages else 0.0
        timed = np.count_nonzero(np.abs(lags_s[:, at] - lag_s) < STEADY_S)
        steady = timed > len(passages) / 2 and abs(lag_s) < 10
        records[node] = Record(
            strays=int(strays[at]),
            chances=int(chances[:, at].sum()),
            heard=int(heard[:, at].sum()),
            timed=int(timed) if steady else 0,
            lag_s=round(lag_s, 2) if steady else 0.0,
            judged=len(agreements[node]),
            agreed=sum(agreements[node]),
        )
    return records


def _agree(one: str, other: str) -> bool:
    return one in (other, ROLL_UP.get(other)) or ROLL_UP.get(one) == other
