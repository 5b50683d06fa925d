"""Every track that the peaks could be.

1. Each pair of votes at neighbouring nodes starts a steady track and a changing one.
2. A Kalman filter follows it along the road, taking the nearest peak at each node.
3. It is fitted to those peaks, takes the peaks nearest to its curve, and is fitted again.

Where few nodes work, each vote also starts a track at every speed. A vehicle that stops is the
head of one track joined to the tail of another.
"""

from dataclasses import replace
from math import isqrt, log

import numpy as np

from central_hub.fusion.detections import SAME_PLACE_M, Detections, PeakIndex
from central_hub.fusion.motion import (
    DRIFT_M,
    FASTEST_S_PER_M,
    LONGEST_STOP_S,
    SLOWEST_S_PER_M,
    Tracks,
    drift_per_m,
    fit,
    predict,
    update,
)
from roadside.arrays import Flags, Floats, Indices

# These bound the work. A wider search finds next to nothing more.
GATE_SIGMAS = 3.0
SEED_NEIGHBOURS = 3  # so a track starts even if every second and third node missed it
SEED_PARTNERS = 6  # on either side in time
SEED_NODES = 6, 12  # tracks start at the first so many nodes, and at about so many further on
FEW_NODES = 3
MOST_PIECES, MOST_JOINS = 100, 80_000  # any two pieces of tracks may join at a stop, at any node
LEAST_STOP_VOTES = 4  # two on either side
SPEED_STEP = 0.2  # between the speeds that a lone vote is tried at, as a logarithm
_SLOWNESSES = np.exp(np.arange(log(FASTEST_S_PER_M), log(SLOWEST_S_PER_M), SPEED_STEP))
_SLOWNESSES = np.append(_SLOWNESSES, -_SLOWNESSES) * np.exp(SPEED_STEP / 2)


def find_tracks(batch: Detections, among: Flags, *, whole: bool = True) -> Tracks:
    """The tracks through peaks at two nodes or more: over a quarter of all, if `whole`."""
    least_hits = int(np.count_nonzero(batch.counts)) // 4 + 1 if whole else 0
    index = batch.index(among)
    tracks = _follow(batch, index, *_seeds(batch, among))
    tracks = fit(batch, _distinct(batch, tracks, least_hits))
    return fit(batch, _distinct(batch, _with_nearest(batch, index, tracks), least_hits))


def find_lone_tracks(batch: Detections, among: Flags) -> list[Tracks]:
    """The tracks of single votes at each speed: those that meet a peak elsewhere, and the rest."""
    votes = np.flatnonzero(among & batch.is_vote)
    are_few = batch.working_count(batch.times_s[votes]) < FEW_NODES + 0.5
    votes = votes[are_few | (batch.length_m < SAME_PLACE_M)]
    if not len(votes):
        return []
    votes, slowness = votes.repeat(len(_SLOWNESSES)), np.tile(_SLOWNESSES, len(votes))
    own, drift = batch.rows == batch.node_of[votes], np.full(len(votes), batch.tuned.steady_drift)
    along_m = batch.places_m[:, None] - batch.places_m[batch.node_of[votes]]
    times_s = batch.times_s[votes] + slowness * along_m
    tracks = replace(Tracks.unfitted(votes * own, own, slowness, drift), times_s=times_s)
    tracks = _with_nearest(batch, batch.index(among), tracks)
    # At a pair, the nearest peak of the track's direction may be another vehicle's.
    tracks = replace(tracks, peaks=np.where(own, votes, tracks.peaks), hits=tracks.hits | own)
    moved = tracks.moved(batch.places_m)
    unmoved = tracks[np.flatnonzero(~moved)]
    # With this deviation, the Gaussians at all these speeds add up to a flat prior.
    slowness_sd = np.abs(unmoved.slowness) * SPEED_STEP / np.sqrt(2 * np.pi)
    unmoved = replace(fit(batch, unmoved, slowness_sd), slowness=unmoved.slowness)
    return [fit(batch, _distinct(batch, tracks[np.flatnonzero(moved)])), unmoved]


def find_stops(batch: Detections, among: Flags) -> Tracks:
    """The slowness of each is that of its quicker part."""
    pieces = find_tracks(batch, among, whole=False)
    pieces = pieces[np.flatnonzero(np.abs(pieces.slowness) > FASTEST_S_PER_M)]
    most = min(MOST_PIECES, isqrt(MOST_JOINS // len(batch.nodes)))
    pieces = pieces[(pieces.cost - 3 * pieces.hits.sum(axis=0)).argsort(kind="stable")[:most]]
    before = pieces.hits.cumsum(axis=0)[:-1, :, None]
    after = (pieces.hits.sum(axis=0) - pieces.hits.cumsum(axis=0))[:-1, None]
    way = np.sign(pieces.slowness)
    step_s = (pieces.times_s[1:, None] - pieces.times_s[:-1, :, None]) * way
    joins = (before > 1) & (after > 1) & (way == way[:, None]) & (step_s > 0)
    joins &= (step_s < LONGEST_STOP_S) & ~np.eye(len(pieces), dtype=np.bool_)
    stop, head, tail = np.nonzero(joins & (before + after > np.count_nonzero(batch.counts) / 2))
    # Most joins repeat another, so those are dropped before their tracks are made.
    sums = _codes(pieces).cumsum(axis=0)
    prints = (sums[stop, head] + sums[-1, tail] - sums[stop, tail]) * way[head]
    firsts = np.unique(prints, return_index=True)[1]
    stop, head, tail = stop[firsts], head[firsts], tail[firsts]
    in_head = batch.rows <= stop
    slowness = way[head] * np.abs(pieces.slowness[[head, tail]]).min(axis=0)
    tracks = Tracks.unfitted(
        np.where(in_head, pieces.peaks[:, head], pieces.peaks[:, tail]),
        np.where(in_head, pieces.hits[:, head], pieces.hits[:, tail]),
        slowness,
        np.full(len(stop), batch.tuned.changing_drift),
        stop + 1,
    )
    tracks = _distinct(batch, tracks)
    return replace(fit(batch, tracks), slowness=tracks.slowness)


def _seeds(batch: Detections, among: Flags) -> tuple[Indices, Indices, Floats]:
    """Pairs of peaks, the second further along, and a drift for each."""
    votes, tuned = among & batch.is_vote, batch.tuned
    pairs = [_pairs(batch, votes, skipped) for skipped in range(SEED_NEIGHBOURS)]
    # Shoulders are many, so they start tracks only with a neighbour.
    steady = np.hstack([_pairs(batch, votes | among & (batch.odds > -0.5), 0), *pairs[1:]])
    first, second = np.hstack([pairs[0], steady])
    is_changing = np.arange(len(first)) < pairs[0].shape[1]
    return first, second, np.where(is_changing, tuned.changing_drift, tuned.steady_drift)


def _pairs(batch: Detections, among: Flags, skipped: int) -> Indices:
    index, heard = batch.index(among), np.flatnonzero(batch.counts)
    leading, further = SEED_NODES
    is_start = np.zeros(len(batch.nodes), np.bool_)
    is_start[heard[:leading]] = is_start[heard[leading :: 1 + len(heard) // further]] = True
    beyond = batch.places_m[heard].searchsorted(batch.places_m + SAME_PLACE_M) + skipped
    first = np.flatnonzero(among & (is_start & (beyond < len(heard)))[batch.node_of])
    nodes, times_s = heard[beyond[batch.node_of[first]]], batch.times_s[first]
    reach_s = SLOWEST_S_PER_M * (batch.places_m[nodes] - batch.places_m[batch.node_of[first]])
    low, level, high = (index.next_after(nodes, times_s + way * reach_s) for way in (-1, 0, 1))
    low, high = np.maximum(low, level - SEED_PARTNERS), np.minimum(high, level + SEED_PARTNERS)
    counts = high - low
    places = (high - counts.cumsum()).repeat(counts) + np.arange(counts.sum())
    return np.stack([first.repeat(counts), index.peaks[places]])


def _follow(
    batch: Detections, index: PeakIndex, first: Indices, second: Indices, drift: Floats
) -> Tracks:
    # In order of their second node, the tracks under way at any node are the first so many.
    order = batch.node_of[second].argsort(kind="stable")
    first, second, drift = first[order], second[order], drift[order]
    columns, reached = np.arange(len(first)), batch.node_of[second]
    peaks = np.zeros((len(batch.nodes), len(first)), np.intp)
    hits = np.zeros(peaks.shape, np.bool_)
    for seed in first, second:
        peaks[batch.node_of[seed], columns], hits[batch.node_of[seed], columns] = seed, True

    apart_m = batch.places_m[reached] - batch.places_m[batch.node_of[first]]
    state = np.stack(
        [
            batch.times_s[second],
            (batch.times_s[second] - batch.times_s[first]) / apart_m,
            batch.variances[second],
            batch.variances[second] / apart_m,
            (batch.variances[first] + batch.variances[second]) / apart_m**2,
        ]
    )
    for node in range(1, len(batch.nodes)):
        count = reached.searchsorted(node)
        under_way = state[:, :count]
        time_s, slowness, time_variance = under_way[:3]
        step_m = batch.places_m[node] - batch.places_m[node - 1]
        predict(under_way, step_m, drift_per_m(drift[:count], slowness))
        peak = peaks[node, :count] = index.nearest(node, time_s, slowness)
        error_s = batch.times_s[peak] - time_s
        variance = time_variance + batch.variances[peak]
        hit = hits[node, :count] = error_s**2 < GATE_SIGMAS**2 * variance
        update(under_way, error_s, hit / variance)
    return Tracks.unfitted(peaks, hits, state[1], drift)


def _with_nearest(batch: Detections, index: PeakIndex, tracks: Tracks) -> Tracks:
    peaks = index.nearest(batch.rows, tracks.times_s, tracks.slowness)
    errors_s = batch.times_s[peaks] - tracks.times_s
    # A curve is less certain at a node that did not shape it.
    variances = np.maximum(batch.variances, batch.variances_at(1))[peaks] * (2 - tracks.hits)
    variances += (tracks.drift * tracks.slowness * DRIFT_M) ** 2
    return replace(tracks, peaks=peaks, hits=errors_s**2 < GATE_SIGMAS**2 * variances)


def _distinct(batch: Detections, tracks: Tracks, least_hits: int = 0) -> Tracks:
    """One of each, among those with peaks at two places."""
    enough = tracks.hits.sum(axis=0) >= least_hits
    kept = np.flatnonzero(tracks.moved(batch.places_m) & enough)
    _, firsts = np.unique(fingerprints(tracks)[kept] + tracks.drift[kept], return_index=True)
    return tracks[kept[firsts]]


def fingerprints(tracks: Tracks) -> Floats:
    """Equal for tracks with the same peaks and direction."""
    return _codes(tracks).sum(axis=0) * np.sign(tracks.slowness)


def _codes(tracks: Tracks) -> Indices:
    """A random number for each peak that a track hits."""
    codes = np.random.default_rng(0).integers(2**40, size=tracks.peaks.max(initial=0) + 1)
    return codes[tracks.peaks] * tracks.hits
