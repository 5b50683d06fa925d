"""From chosen tracks to vehicles."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from central_hub.fusion.classes import fuse_classes
from central_hub.fusion.detections import Detections
from central_hub.fusion.estimates import estimate
from central_hub.fusion.selection import Selection
from central_hub.fusion.signatures import Signature, signature_of
from roadside.arrays import Indices
from roadside.labels import UNKNOWN
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote


@dataclass(frozen=True)
class Passage:
    vehicle: Vehicle
    column: int  # in the choice
    own_peaks: tuple[str, ...]  # no other vehicle owns these
    first_s: float  # the time of the earliest of them, which decides the vehicle's window
    left_s: float  # when it passed the last node
    signature: Signature | None
    evidence: float  # the log odds that its own peaks give it, for each working node
    has_few_votes: bool  # of its own: from half of the working nodes at most

    def marked_crowded(self) -> "Passage":
        return replace(self, vehicle=self.vehicle.model_copy(update={"crowded": True}))


def describe(batch: Detections, choice: Selection, columns: Indices) -> Iterator[Passage]:
    """The vehicles among those columns of the choice."""
    tracks, signs, speeds_kmh, is_vehicle = estimate(batch, choice)
    owns, moved = choice.owns, tracks.moved(batch.places_m)
    is_near = choice.is_near(batch.tuned.mixed_s)
    cast = owns & batch.is_vote[tracks.peaks]
    mixed = is_near | ~cast
    weights = batch.tuned.mixed_weight ** np.where(cast, is_near, 2)
    weights *= [[finding.class_weight] for finding in batch.findings]
    scores = choice.scores.of(choice.chosen)
    evidence = scores.base + (np.maximum(scores.gains, 0) * owns).sum(axis=0)
    working = np.maximum(batch.working_at(tracks.times_s).sum(axis=0), 1)
    for column in columns[is_vehicle[columns]].tolist():
        sign, speed_kmh = signs[column], float(speeds_kmh[column])
        nodes = np.flatnonzero(tracks.hits[:, column])[:: -1 if tracks.slowness[column] < 0 else 1]
        peaks, own = tracks.peaks[nodes, column], tracks.peaks[owns[:, column], column]
        middle_s = float(np.interp(0, batch.places_m, tracks.times_s[:, column]))
        if not (sign or moved[column]):  # so its time at the middle is unknown
            middle_s = float(batch.times_s[peaks].mean())
        votes = batch.votes_of(peaks)
        earliest = own[batch.cast_s[own].argmin()]
        label, confidence = fuse_classes(
            list(zip(map(_probabilities, votes), weights[nodes, column].tolist(), strict=True))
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
            speed_kmh=round(speed_kmh, 1) if speed_kmh > 0 else None,
            direction=("forward" if sign > 0 else "backward") if sign else None,
            nodes=tuple(vote.node for vote in votes),
            votes=tuple(vote.id for vote in votes),
            passed_s=((batch.times_s[peaks] - middle_s).round(3) + 0.0).tolist(),
            mixed=tuple(batch.nodes[node] for node in nodes[mixed[nodes, column]]),
        )
        rough_kmh = round(3.6 / abs(tracks.slowness[column]), 1) if sign and moved[column] else None
        own_votes = batch.votes_of(tracks.peaks[cast[:, column], column])
        yield Passage(
            vehicle=vehicle,
            column=column,
            own_peaks=tuple(map(batch.key, own.tolist())),
            first_s=batch.origin_s + float(batch.cast_s[earliest]),
            left_s=batch.origin_s + float(tracks.times_s[:, column].max()),
            signature=signature_of(own_votes or votes, rough_kmh),
            evidence=float(evidence[column] / working[column]),
            has_few_votes=2 * len(own_votes) <= round(working[column]),
        )


def _probabilities(vote: Vote) -> Mapping[str, float]:
    if vote.label == UNKNOWN:
        return {}
    return vote.probabilities or {vote.label: 1.0}
