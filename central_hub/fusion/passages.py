"""From chosen tracks to vehicles."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from central_hub.fusion.candidates import FASTEST_S_PER_M
from central_hub.fusion.carriageway import Signature, signature_of
from central_hub.fusion.classes import fuse_classes
from central_hub.fusion.detections import SAME_PLACE_M, Detections
from central_hub.fusion.selection import Selection
from roadside.arrays import Indices
from roadside.labels import UNKNOWN
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote

MIXED_S = 1.3  # two vehicles this close at a node make one pass
# What a vote says of the class, against one for a pass heard alone.
MIXED_WEIGHT = 0.3  # the vehicle made the peak, with another close by
MASKED_WEIGHT = 0.03  # another vehicle made it


@dataclass(frozen=True)
class Passage:
    vehicle: Vehicle
    row: int  # in the choice
    own_peaks: tuple[str, ...]  # no other vehicle owns these
    first_s: float  # the time of the earliest of them, which decides the vehicle's window
    left_s: float  # when it passed the last node
    signature: Signature | None

    def marked_crowded(self) -> "Passage":
        return replace(self, vehicle=self.vehicle.model_copy(update={"crowded": True}))


def describe(batch: Detections, choice: Selection, rows: Indices) -> Iterator[Passage]:
    """The vehicles among those rows of the choice."""
    tracks, owns = choice.tracks, choice.owns
    is_near = (np.abs(tracks.times_s[:, None] - tracks.times_s[None]) < MIXED_S).sum(axis=1) > 1
    cast = owns & batch.is_vote[tracks.peaks]
    mixed = is_near | ~cast
    weights = np.where(cast, np.where(is_near, MIXED_WEIGHT, 1), MASKED_WEIGHT)
    weights *= [finding.class_weight for finding in batch.findings]
    for row in rows.tolist():
        slowness, middle_s = float(tracks.slowness[row]), float(tracks.middle_s[row])
        nodes = np.flatnonzero(tracks.hits[row])
        moved = batch.places_m[nodes[-1]] - batch.places_m[nodes[0]] >= SAME_PLACE_M
        if moved and abs(slowness) < FASTEST_S_PER_M:
            continue
        if moved and slowness < 0:
            nodes = nodes[::-1]
        peaks, own = tracks.peaks[row, nodes], tracks.peaks[row, owns[row]]
        votes = batch.votes_of(peaks)
        earliest = own[batch.cast_s[own].argmin()]
        label, confidence = fuse_classes(
            list(zip(map(_probabilities, votes), weights[row, nodes].tolist(), strict=True))
        )
        time = utc(batch.origin_s + middle_s)
        offset_s = votes[0].offset_s
        if offset_s is not None:
            offset_s = round(offset_s + (time - votes[0].time).total_seconds(), 3)
        vehicle = Vehicle(
            id=hashlib.blake2s(batch.key(earliest).encode(), digest_size=8).hexdigest(),
            time=time,
            offset_s=offset_s,
            label=label,
            confidence=confidence,
            speed_kmh=round(3.6 / abs(slowness), 1) if moved else None,
            direction=("forward" if slowness > 0 else "backward") if moved else None,
            nodes=tuple(vote.node for vote in votes),
            votes=tuple(vote.id for vote in votes),
            passed_s=(batch.times_s[peaks] - middle_s).round(3).tolist(),
            mixed=tuple(batch.nodes[node] for node in nodes[mixed[row, nodes]]),
        )
        own_votes = batch.votes_of(tracks.peaks[row, cast[row]])
        yield Passage(
            vehicle=vehicle,
            row=row,
            own_peaks=tuple(map(batch.key, own.tolist())),
            first_s=batch.origin_s + float(batch.cast_s[earliest]),
            left_s=batch.origin_s + float(tracks.times_s[row].max()),
            signature=signature_of(own_votes or votes, vehicle.speed_kmh),
        )


def _probabilities(vote: Vote) -> Mapping[str, float]:
    if vote.label == UNKNOWN:
        return {}
    return vote.probabilities or {vote.label: 1.0}
