"""From chosen tracks to vehicles, and to what they say of each node."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from central_hub.fusion.calibration import Record
from central_hub.fusion.classes import fuse_classes
from central_hub.fusion.levels import Flags
from central_hub.fusion.road import SAME_PLACE_M, Road
from central_hub.fusion.selection import Choice
from roadside.labels import UNKNOWN
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote

FASTEST_KMH = 200.0  # anything faster reached the nodes through the air, not along the road
MIXED_S = 1.0  # two vehicles this close at a node make one pass
MIXED_WEIGHT = 0.2


@dataclass(frozen=True)
class Passage:
    vehicle: Vehicle
    own_votes: tuple[str, ...]  # no other vehicle owns these
    first_s: float  # the time of the earliest of them, which decides the vehicle's span
    left_s: float  # when it passed the last node


def describe(road: Road, choice: Choice, rows: Flags) -> list[Passage]:
    """The vehicles among those rows of the choice."""
    tracks = choice.tracks
    near = np.abs(tracks.times_s[:, None] - tracks.times_s[None]) < MIXED_S
    mixed = (near.sum(axis=1) > 1) | ~choice.owns | ~road.is_vote[tracks.peaks]
    passages = []
    for row in np.flatnonzero(rows).tolist():
        nodes = np.flatnonzero(tracks.hits[row])
        slowness, middle_s = float(tracks.slowness[row]), float(tracks.middle_s[row])
        moved = road.places_m[nodes[-1]] - road.places_m[nodes[0]] >= SAME_PLACE_M
        if moved and abs(slowness) < 3.6 / FASTEST_KMH:
            continue
        if moved and slowness < 0:
            nodes = nodes[::-1]
        numbers = tracks.peaks[row, nodes]
        votes = [road.votes[at] for at in road.vote_of[numbers].tolist()]
        blends = mixed[row, nodes].tolist()
        own = numbers[choice.owns[row, nodes]]
        earliest = own[road.cast_s[own].argmin()]
        first = votes[0]
        label, confidence = fuse_classes(
            [
                (_probabilities(vote), road.findings[node].trust * (MIXED_WEIGHT if blend else 1))
                for vote, blend, node in zip(votes, blends, nodes, strict=True)
            ]
        )
        time = utc(road.origin_s + middle_s)
        vehicle = Vehicle(
            id=hashlib.blake2s(road.key(earliest).encode(), digest_size=8).hexdigest(),
            time=time,
            offset_s=None
            if first.offset_s is None
            else round(first.offset_s + (time - first.time).total_seconds(), 3),
            label=label,
            confidence=confidence,
            speed_kmh=round(3.6 / abs(slowness), 1) if moved else None,
            direction=("forward" if slowness > 0 else "backward") if moved else None,
            nodes=tuple(vote.node for vote in votes),
            votes=tuple(vote.id for vote in votes),
            passed_s=(road.times_s[numbers] - middle_s).round(3).tolist(),
            mixed=tuple(vote.node for vote, blend in zip(votes, blends, strict=True) if blend),
        )
        left_s = road.origin_s + float(tracks.times_s[row].max())
        own_votes = tuple(map(road.key, own.tolist()))
        passages.append(
            Passage(vehicle, own_votes, road.origin_s + float(road.cast_s[earliest]), left_s)
        )
    return passages


def _probabilities(vote: Vote) -> Mapping[str, float]:
    if vote.label == UNKNOWN:
        return {}
    return vote.probabilities or {vote.label: 1.0}


def take_records(
    road: Road, choice: Choice, rows: Flags, passages: list[Passage], strays: Flags
) -> dict[str, Record]:
    tracks = choice.tracks[rows]
    clear = tracks.hits | (choice.hidden[rows] < 0.2)
    # Against a straight line, since a track would bend towards a wrong clock.
    lines_s = tracks.middle_s[:, None] + tracks.slowness[:, None] * road.places_m
    lags_s = road.times_s[tracks.peaks] + road.offsets_s - lines_s
    stray_counts = np.bincount(road.node_of[strays], minlength=len(road.nodes))
    labels = {(vote.node, vote.id): vote.label for vote in road.votes if vote}
    agreements: dict[str, list[bool]] = {node: [] for node in road.nodes}
    for passage in passages:
        vehicle = passage.vehicle
        for node, vote in zip(vehicle.nodes, vehicle.votes, strict=True):
            if node not in vehicle.mixed and UNKNOWN not in (labels[node, vote], vehicle.label):
                agreements[node].append(labels[node, vote] == vehicle.label)
    records = {}
    for at, node in enumerate(road.nodes):
        lags = np.sort(lags_s[:, at])
        lag_s = float(lags[len(lags) // 2]) if len(lags) else 0.0
        timed = int(np.count_nonzero(np.abs(lags - lag_s) < 0.4))
        steady = timed > len(lags) / 2 and abs(lag_s) < 10
        records[node] = Record(
            strays=int(stray_counts[at]),
            chances=int(clear[:, at].sum()),
            heard=int(tracks.hits[:, at].sum()),
            timed=timed if steady else 0,
            lag_s=round(lag_s, 2) if steady else 0.0,
            judged=len(agreements[node]),
            agreed=sum(agreements[node]),
        )
    return records
