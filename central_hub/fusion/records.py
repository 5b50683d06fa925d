"""What one window's vehicles show of the site and of each node."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from central_hub.fusion.calibration import LEAST_VEHICLES, NodeRecord, SiteRecord, Spread
from central_hub.fusion.detections import Detections
from central_hub.fusion.likelihood import hidden_chance
from central_hub.fusion.motion import Tracks
from central_hub.fusion.passages import Passage
from central_hub.fusion.selection import FREE, Selection
from central_hub.fusion.speed_prior import bins_of
from central_hub.fusion.widths import width_record
from roadside.arrays import MAD_TO_SD, Flags, Floats, Indices
from roadside.labels import ROLL_UP, UNKNOWN

LEAST_MAJORITY = 3  # nodes, for the others to show that one is wrong
STEADY_S = 0.4  # most of a wrong clock's lags lie this near their median; chance ones do not


def site_record(
    batch: Detections, choice: Selection, passages: Sequence[Passage], window_s: float
) -> SiteRecord:
    columns = np.array([passage.column for passage in passages], np.intp)
    tracks = choice.tracks[columns]
    heard = tracks.hits & batch.is_vote[tracks.peaks]
    working = batch.working_at(tracks.times_s) > 0.5
    # A vehicle that this node's vote was needed to find shows nothing of how often it votes.
    chances = heard | ~tracks.hits & working & (hidden_chance(batch, tracks) < 0.5)
    chances &= heard.sum(axis=0) - heard >= LEAST_MAJORITY - 1
    unused = np.flatnonzero(batch.is_vote & (choice.owners == FREE) & (batch.cast_s < window_s))
    unused = unused[batch.working_count(batch.times_s[unused]) > LEAST_MAJORITY - 0.5]
    clutter = np.bincount(batch.node_of[unused], minlength=len(batch.nodes))

    moved = np.flatnonzero(tracks.moved(batch.places_m) & (tracks.stop == 0))
    tracks, own = tracks[moved], (choice.owns[:, columns] & heard)[:, moved]
    nearest = batch.index(batch.is_vote).nearest(batch.rows, tracks.times_s, tracks.slowness)
    timed, lags_s = _lags_s(batch, tracks, nearest)
    levelled, lanes_db, level_db = _levels(batch, tracks, own)
    compared, agreed = _agreements(batch, passages, choice.tracks.peaks[:, columns], heard)
    unheard = np.minimum(batch.unheard_before(window_s), 2 * LEAST_VEHICLES)
    counts = clutter, chances.sum(axis=1), (heard & chances).sum(axis=1)
    fields = *counts, timed, lags_s, compared, agreed, levelled, lanes_db, unheard
    rows = zip(*(field.tolist() for field in fields), strict=True)
    return SiteRecord(
        nodes=dict(zip(batch.nodes, map(NodeRecord._make, rows), strict=True)),
        speed_bins=tuple(sorted(bins_of(tracks.slowness).tolist())),
        jitter=_jitter(
            batch, tracks, nearest, choice.is_near(batch.tuned.mixed_s)[:, columns[moved]]
        ),
        level_db=level_db,
        widths=width_record(batch.nodes, batch.widths_s[tracks.peaks], tracks.slowness, own),
    )


def _spread(errors: Floats) -> Spread:
    if not len(errors):
        return Spread()
    return Spread(len(errors), round(MAD_TO_SD * float(np.median(np.abs(errors))), 1))


def _lags_s(batch: Detections, tracks: Tracks, nearest: Indices) -> tuple[Indices, Floats]:
    """Against a straight line, since a track would bend towards a wrong clock."""
    if not len(tracks):
        return np.zeros(len(batch.nodes), np.intp), np.zeros(len(batch.nodes))
    lines_s = tracks.slowness * batch.places_m[:, None]
    lines_s += np.median(tracks.times_s - lines_s, axis=0)
    lags_s = batch.cast_s[nearest] - lines_s
    usual_s = np.median(lags_s, axis=1)
    timed = np.count_nonzero(np.abs(lags_s - usual_s[:, None]) < STEADY_S, axis=1)
    steady = (timed > len(tracks) / 2) & (np.abs(usual_s) < 10)
    return timed * steady, np.where(steady, usual_s.round(2), 0)


def _jitter(batch: Detections, tracks: Tracks, nearest: Indices, mixed: Flags) -> Spread:
    """How far votes lie off the line between the votes at the nodes on either side, beyond what
    the votes themselves expect.

    It takes the nearest votes, and not the track's own, which were chosen for lying close.
    """
    nodes = np.flatnonzero(batch.counts)
    places_m, nearest = batch.places_m[nodes, None], nearest[nodes]
    times_s, variances = batch.times_s[nearest], batch.variances_at(0)[nearest]
    is_near = np.abs(times_s - tracks.times_s[nodes]) < batch.tuned.mixed_s
    is_near &= ~mixed[nodes]
    share = (places_m[1:-1] - places_m[:-2] + 1e-6) / (places_m[2:] - places_m[:-2] + 2e-6)
    errors_s = times_s[1:-1] - (1 - share) * times_s[:-2] - share * times_s[2:]
    variance = variances[1:-1] + (1 - share) ** 2 * variances[:-2] + share**2 * variances[2:]
    weight, kept = 1 + (1 - share) ** 2 + share**2, is_near[1:-1] & is_near[:-2] & is_near[2:]
    if not kept.any():
        return Spread()
    sd_s = MAD_TO_SD * np.median(np.abs(errors_s / np.sqrt(weight))[kept])
    beyond_s = np.sqrt(max(sd_s**2 - np.median((variance / weight)[kept]), 0))
    return Spread(int(kept.sum()), round(float(beyond_s) / batch.tuned.jitter_s, 1))


def _levels(batch: Detections, tracks: Tracks, own: Flags) -> tuple[Indices, Floats, Spread]:
    heard_db = batch.levels_db[tracks.peaks]
    known = own & np.isfinite(heard_db)
    known &= known.sum(axis=0) > 1
    count = np.maximum(known.sum(axis=0), 2)
    heard_db = np.where(known, heard_db, 0)
    louder_db = known * (heard_db - heard_db.sum(axis=0) / count) * np.sign(tracks.slowness)
    levelled = known.sum(axis=1)
    lanes_db = louder_db.sum(axis=1) / np.maximum(levelled, 1)
    freedom = (1 - 1 / count) * (1 - 1 / np.maximum(levelled, 2))[:, None]
    errors_db = (louder_db - lanes_db[:, None]) / np.sqrt(freedom)
    return levelled, lanes_db.round(1), _spread(errors_db[known & (levelled > 2)[:, None]])


def _agreements(
    batch: Detections, passages: Sequence[Passage], peaks: Indices, heard: Flags
) -> tuple[Indices, Indices]:
    """Against a plain majority, since a node that is always sure sways the fused class."""
    compared, agreed = Counter[str](), Counter[str]()
    for passage, own, clear in zip(passages, peaks.T, heard.T, strict=True):
        votes = [vote for vote in batch.votes_of(own[clear]) if vote.label != UNKNOWN]
        labels = Counter(vote.label for vote in votes if vote.node not in passage.vehicle.mixed)
        for usual, count in labels.most_common(1):
            if count >= LEAST_MAJORITY:
                compared.update(vote.node for vote in votes)
                agreed.update(vote.node for vote in votes if _agree(vote.label, usual))
    return np.array([compared[n] for n in batch.nodes]), np.array([agreed[n] for n in batch.nodes])


def _agree(one: str, other: str) -> bool:
    return one in (other, ROLL_UP.get(other)) or ROLL_UP.get(one) == other
