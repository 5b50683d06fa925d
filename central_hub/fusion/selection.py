"""From the peaks of one window to its chosen tracks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from central_hub.fusion import candidates
from central_hub.fusion.association import track_odds
from central_hub.fusion.detections import Detections
from central_hub.fusion.likelihood import Scores, score_tracks
from central_hub.fusion.motion import Tracks
from central_hub.fusion.odds import chance_of
from roadside.arrays import Flags, Floats, Indices

FREE, TAKEN_BEFORE = -1, -2  # owners of a peak, other than a track
NEGLIGIBLE = -3.0  # log odds, for a chance of 5%
_AT_ONCE = 512  # tracks that are weighed again after each choice; it affects only the speed


@dataclass(frozen=True)
class Selection:
    candidates: Tracks
    scores: Scores
    chances: Floats
    chosen: Indices  # of the candidates
    owners: Indices  # of each peak: a column of `tracks`, FREE or TAKEN_BEFORE

    @cached_property
    def tracks(self) -> Tracks:
        return self.candidates[self.chosen]

    def is_near(self, apart_s: float) -> Flags:
        """Where another vehicle passes the same node within that time."""
        times_s = self.tracks.times_s
        return (np.abs(times_s[:, None] - times_s[:, :, None]) < apart_s).sum(axis=1) > 1

    @cached_property
    def owns(self) -> Flags:
        return self.tracks.hits & (self.owners[self.tracks.peaks] == np.arange(len(self.chosen)))


def choose_tracks(batch: Detections, taken: Flags) -> Selection:
    """`taken` marks the peaks that earlier vehicles own."""
    free = batch.is_peak & ~taken
    found = [candidates.find_tracks(batch, free), *candidates.find_lone_tracks(batch, free)]
    tracks, scores = _scored(batch, Tracks.joined(found))
    choice = _choose(batch, tracks, scores, taken)

    # A track takes the nearest peaks, so a louder neighbour's can draw it off a hidden vehicle.
    left = batch.is_peak & (choice.owners == FREE)
    if np.count_nonzero(batch.counts) > 2 and _nodes_of(batch, left & batch.is_vote) > 1:
        hidden, hidden_scores = _scored(batch, candidates.find_tracks(batch, left, whole=False))
        if (hidden_scores.best > 0).any():
            is_new = ~np.isin(candidates.fingerprints(hidden), candidates.fingerprints(tracks))
            new = np.flatnonzero(is_new)
            tracks = Tracks.joined([tracks, hidden[new]])
            scores = scores.joined(hidden_scores.of(new))
            choice = _choose(batch, tracks, scores, taken)

    # A track that nodes clearly missed may be a part of one that stops.
    doubtful = np.append(FREE, np.flatnonzero(scores.misses[choice.chosen] < NEGLIGIBLE / 2))
    unexplained = batch.is_vote & np.isin(choice.owners, doubtful)
    if _nodes_of(batch, unexplained) < candidates.LEAST_STOP_VOTES:
        return choice
    slowed = batch.with_slow_passes()
    stops, stop_scores = _scored(slowed, candidates.find_stops(slowed, unexplained))
    if not (stop_scores.best > 0).any():
        return choice
    return _choose(batch, Tracks.joined([tracks, stops]), scores.joined(stop_scores), taken)


def _nodes_of(batch: Detections, among: Flags) -> int:
    return len(np.unique(batch.node_of[among]))


def _scored(batch: Detections, tracks: Tracks) -> tuple[Tracks, Scores]:
    """The best track through each set of peaks in each direction, unless it is negligible."""
    scores = score_tracks(batch, tracks)
    best = scores.best
    order = (-best).argsort(kind="stable")
    fingerprints = candidates.fingerprints(tracks)[order]
    _, firsts, groups = np.unique(fingerprints, return_index=True, return_inverse=True)
    kept = order[firsts]
    # Peaks at one place leave the speed open, so the chances at all speeds add up. Each of those
    # peaks has started the same tracks.
    totals = np.bincount(groups, np.exp(best[order] - best[kept][groups]))
    added = np.log(totals / tracks.hits.sum(axis=0)[kept]) * ~tracks.moved(batch.places_m)[kept]
    scores.base[kept] += added
    kept = kept[best[kept] + added > NEGLIGIBLE]
    return tracks[kept], scores.of(kept)


def _choose(batch: Detections, tracks: Tracks, scores: Scores, taken: Flags) -> Selection:
    """Take the tracks in order of their chances, each if it adds to those already taken."""
    beliefs = track_odds(tracks, scores)
    owners = np.where(taken, TAKEN_BEFORE, FREE)
    gains, peaks = np.logaddexp(scores.gains, 0).T, (tracks.peaks * tracks.hits).T
    is_free = (batch.is_peak & ~taken) * 1.0
    # Shoulders alone are mostly the parts of another vehicle, so a track must own a vote.
    is_vote = batch.is_vote[peaks] * 1.0
    chosen: list[int] = []
    waiting, later = np.split((-beliefs).argsort(kind="stable"), [0])
    while len(waiting) or len(later):
        if not len(waiting):
            waiting, later = later[:_AT_ONCE], later[_AT_ONCE:]
        free = is_free[peaks[waiting]]
        adds = scores.base[waiting] + np.vecdot(gains[waiting], free)
        waiting = waiting[(adds > 0) & (np.vecdot(is_vote[waiting], free) > 0)]
        if not len(waiting):
            continue
        best, waiting = waiting[0], waiting[1:]
        owners[peaks[best, is_free[peaks[best]] > 0]] = len(chosen)
        is_free[peaks[best]] = 0
        chosen.append(best)
    return Selection(tracks, scores, chance_of(beliefs), np.array(chosen, np.intp), owners)
