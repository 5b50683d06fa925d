"""Data association: which candidate tracks are vehicles.

A track's score is the log odds that a vehicle made its peaks, not chance. Each node adds:

| When the track passes it, the node has | It adds                                 |
|----------------------------------------|-----------------------------------------|
| a vote that no better track has taken  | much, the more the closer               |
| such a shoulder                        | some                                    |
| a level high enough to hide the pass   | next to nothing: one peak, two vehicles |
| none of these                          | less than nothing, unless it is deaf    |

The best track takes its peaks, the others are scored again, and so on while any is above zero.
Each choice also makes tracks of like speed and direction likelier, since drivers follow others.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from central_hub.fusion import candidates
from central_hub.fusion.candidates import FASTEST_S_PER_M, JITTER_TAIL, Tracks
from central_hub.fusion.detections import Detections
from central_hub.fusion.erratic import find_erratic
from central_hub.fusion.listeners import fewest_to_count
from central_hub.fusion.speed_prior import speed_prior
from roadside.arrays import Flags, Floats, Indices

FREE, TAKEN_BEFORE = -1, -2  # owners of a peak, other than a track

# Searched for together on validation scenes, as docs/fusion.md describes.
PRIOR_ODDS = -2.1
SHARED_ODDS = 0.5  # for a vote that a better track has taken
HIDING_DB, HIDING_SOFTNESS_DB = -7.3, 2.3  # the level that hides half of the passes
HIDDEN_SHARE = 0.77  # of the passes, at a level far above that
SHADOW_S, SHADOW_M = 1.2, 8.5  # a shoulder this near to a vehicle is part of its sound
# Tracks near a chosen one gain: a weight, then how near in seconds and in relative speed.
NEIGHBOUR_PRIOR = ((0.5, 30.0, 0.25), (2.0, 4.0, 0.07))  # the stream, and a platoon

WRONG_WAY_ODDS = -0.5  # on a one-way site; chosen for alerts: false tracks appear above +1
AIRBORNE_ODDS = -3.0  # a sound that reaches all nodes at once, such as thunder
ENOUGH_VOTES = 3  # to shape a track with no help from shoulders
PRUNING_SCORE = -4.0  # no prior makes up for a lower score
LEAST_MISS_SCORE = -1.5  # below it, a node missed a track, which may be part of an erratic one


@dataclass(frozen=True)
class Selection:
    tracks: Tracks
    owners: Indices  # of each peak: a row of `tracks`, FREE or TAKEN_BEFORE

    @property
    def owns(self) -> Flags:
        rows = np.arange(len(self.tracks.peaks))[:, None]
        return self.tracks.hits & (self.owners[self.tracks.peaks] == rows)


class _Evidence(NamedTuple):
    base: Floats  # a track's score if all its peaks are taken
    gains: Floats  # what each adds while it is free
    misses: Floats  # the part of `base` from nodes with no peak on the track


def choose_tracks(batch: Detections, taken: Flags, one_way: bool) -> Selection:
    """`taken` marks the peaks that earlier vehicles own."""
    least_hits = _least_hits(batch)
    smooth = candidates.find_candidates(batch, least_hits)
    evidence = _weigh(batch, smooth, one_way)
    owners = np.where(taken, TAKEN_BEFORE, FREE)
    rows, settled = _take_best(batch, smooth, evidence, owners, least_hits)

    doubtful = np.append(FREE, np.flatnonzero(evidence.misses[rows] < LEAST_MISS_SCORE))
    unused = batch.is_vote & np.isin(settled, doubtful)
    erratic: list[Tracks] = []
    while track := find_erratic(batch, unused):
        unused[track.peaks[track.hits]] = False
        _claim(batch, track, 0, track.hits[0], owners, len(erratic))
        erratic.append(track)
    if erratic:
        rows, settled = _take_best(batch, smooth, evidence, owners, least_hits)
    choice = Selection(Tracks.joined([*erratic, smooth[rows]]), settled)
    return replace(choice, tracks=_on_own_votes(batch, choice, len(erratic)))


def hidden_chance(batch: Detections, times_s: Floats) -> Floats:
    """How well other sound covers each node at those times, from 0 to 1."""
    level_db, bulge_db = batch.level_at(times_s)
    cover = (level_db - HIDING_DB) / HIDING_SOFTNESS_DB + np.minimum(bulge_db, 0)
    return (1 + np.tanh(cover / 2)) / 2


def _least_hits(batch: Detections) -> int:
    """Among many nodes, two agree by chance."""
    working = int(np.count_nonzero(batch.p_detect > 0.4))
    return fewest_to_count(len(batch.nodes)) if working <= 5 else max(3, working // 4)


def _weigh(batch: Detections, tracks: Tracks, one_way: bool) -> _Evidence:
    missed = np.log(1 - batch.p_detect * (1 - HIDDEN_SHARE * hidden_chance(batch, tracks.times_s)))
    errors = (batch.times_s[tracks.peaks] - tracks.times_s) ** 2 / tracks.variances
    density = batch.p_detect / np.sqrt(2 * np.pi * tracks.variances)
    heard = batch.odds[tracks.peaks] + np.log(density)
    heard -= (JITTER_TAIL + 1) / 2 * np.log1p(errors / JITTER_TAIL)
    votes = batch.is_vote[tracks.peaks] & tracks.hits
    # A shoulder does not undo a miss: it is there only because the pass was hidden.
    gains = np.maximum(heard - missed * votes, 0) - SHARED_ODDS * votes
    base = PRIOR_ODDS - tracks.cost + (missed + SHARED_ODDS * votes).sum(axis=1)
    base += WRONG_WAY_ODDS * (one_way & (tracks.slowness < 0))
    base += AIRBORNE_ODDS * (tracks.moving & (np.abs(tracks.slowness) < FASTEST_S_PER_M))
    return _Evidence(base, gains, (missed * ~tracks.hits).sum(axis=1))


def _take_best(
    batch: Detections, tracks: Tracks, evidence: _Evidence, owners: Indices, least_hits: int
) -> tuple[Indices, Indices]:
    """The rows chosen, and the owners of the peaks after that."""
    owners, first_owner = owners.copy(), max(owners.max() + 1, 0)
    worth = np.where(batch.is_vote, 1, 0.75)  # so a track of shoulders needs one hit more
    rows = np.arange(len(evidence.base))
    prior = speed_prior(batch, tracks, evidence.base + np.vecdot(evidence.gains, tracks.hits))
    chosen: list[int] = []
    while len(rows):
        peaks = tracks.peaks[rows]
        free = tracks.hits[rows] & (owners[peaks] == FREE)
        scores = evidence.base[rows] + np.vecdot(evidence.gains[rows], free) + np.log(prior)
        scores[np.vecdot(worth[peaks], free) < least_hits] = -np.inf
        top = scores.argmax()
        if scores[top] <= 0:
            break
        best = rows[top]
        _claim(batch, tracks, best, free[top], owners, first_owner + len(chosen))
        chosen.append(best)
        rows, prior = rows[scores > PRUNING_SCORE], prior[scores > PRUNING_SCORE]
        apart = (tracks.middle_s[rows] - tracks.middle_s[best]) ** 2
        slowness = tracks.slowness[best]
        unlike = ((tracks.slowness[rows] - slowness) / (abs(slowness) + 1e-3)) ** 2
        for weight, near_s, alike in NEIGHBOUR_PRIOR:
            prior += weight * np.exp(apart / (-2 * near_s**2) + unlike / (-2 * alike**2))
    return np.array(chosen, np.intp), owners


def _on_own_votes(batch: Detections, choice: Selection, first_smooth: int) -> Tracks:
    """Where a track's own votes suffice, they alone shape it. They are timed best, and shoulders
    are found too late for its first publication."""
    tracks = choice.tracks
    rows = np.arange(len(tracks.peaks))
    own = choice.owns & batch.is_vote[tracks.peaks]
    enough = (own.sum(axis=1) >= ENOUGH_VOTES) & (rows >= first_smooth)
    own, peaks = own[enough], tracks.peaks[enough]
    refitted = candidates.fit_curves(batch, peaks, own)
    hits = own | refitted.hits & batch.is_vote[refitted.peaks]
    refitted = replace(refitted, peaks=np.where(own, peaks, refitted.peaks), hits=hits)
    order = np.append(rows[enough], rows[~enough]).argsort()
    return Tracks.joined([refitted, tracks[~enough]])[order]


def _claim(
    batch: Detections, tracks: Tracks, row: int, hits: Flags, owners: Indices, owner: int
) -> None:
    shadow_s = max(SHADOW_S, SHADOW_M * abs(tracks.slowness[row]))
    near = np.abs(batch.times_s - tracks.times_s[row][batch.node_of]) < shadow_s
    owners[near & ~batch.is_vote & (owners == FREE)] = owner
    owners[tracks.peaks[row][hits]] = owner
