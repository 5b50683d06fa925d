"""Every track that the peaks could be: a smooth curve of time against place.

1. Each pair of peaks at neighbouring nodes starts a track.
2. A Kalman filter follows it along the road, taking the nearest peak at each node.
3. A curve is fitted to those peaks, and takes the peaks nearest to it, at every node.

Slowness, in seconds a metre, is negative for a vehicle that travels backward.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from central_hub.fusion.detections import SAME_PLACE_M, Detections
from roadside.arrays import Flags, Floats, Indices

SLOWEST_S_PER_M = 3.6 / 8  # a margin below 10 km/h
FASTEST_S_PER_M = 3.6 / 200  # anything faster came through the air, not along the road
SEED_NEIGHBOURS = 3  # so a track starts even if every second and third node missed it
SEED_PARTNERS = 6  # on either side in time; bounds the work when a node floods the hub
SEED_NODES = 6, 12  # tracks start at the first so many nodes, and at about so many further on
SEED_ODDS = 1.0  # a fainter shoulder may join a track, but starts none
DRIFT_PER_M = 0.12**2 / 15  # variance of the relative change of speed: 12% from node to node
FOLLOW_SIGMAS = 2.5
BEND_TAIL = 2.0  # Student's degrees of freedom; the heavy tail lets a vehicle brake

# Searched for together on validation scenes, as docs/fusion.md describes.
GATE_SIGMAS = 3.5
JITTER_M = 1.0  # a vehicle's loudest point differs from node to node
JITTER_TAIL = 5.0  # Student's again, since a neighbour's sound can pull a peak aside
BEND = 0.014  # a steady vehicle's departure from a line, as a share of its time in the site
SLOW_COST, SLOW_S_PER_M = 1.5, 0.12  # slow tracks have the most ways to meet peaks by chance


@dataclass(frozen=True)
class Tracks:
    """A row for each track, and a column for each node."""

    peaks: Indices  # the nearest peak
    hits: Flags  # whether that peak lies on the track
    times_s: Floats  # the curve
    variances: Floats  # of that peak's time
    middle_s: Floats
    slowness: Floats
    cost: Floats  # of the curve's freedom and its bend, in nats

    @property
    def moving(self) -> Flags:
        """False where all its peaks lie at one place, so that it has no speed."""
        return np.abs(self.slowness) > 1e-6

    def __getitem__(self, rows: Indices | Flags) -> "Tracks":
        return Tracks(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Tracks"]) -> "Tracks":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Tracks(*map(np.concatenate, columns))


def find_candidates(batch: Detections, least_hits: int) -> Tracks:
    alone = least_hits == 1 or batch.length_m < SAME_PLACE_M
    peaks, hits = _follow(batch, *_seeds(batch, alone))
    tracks = fit_curves(batch, *_distinct(peaks, hits, least_hits))
    return fit_curves(batch, *_distinct(tracks.peaks, tracks.hits, least_hits))


def fit_curves(batch: Detections, peaks: Indices, hits: Flags) -> Tracks:
    """Fit curves to the peaks that are hits, and find the peaks that lie on those curves."""
    degree = min(2 + int(batch.length_m / 100), 10)
    half_m = max(batch.length_m, SAME_PLACE_M) / 2
    basis = legvander(batch.places_m / half_m, degree)
    squares = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    diagonal = np.arange(degree + 1)
    start_s = batch.times_s[peaks[np.arange(len(peaks)), hits.argmax(axis=1)]][:, None]
    heard_s = np.where(hits, batch.times_s[peaks] - start_s, 0)
    transit_s = np.ptp(heard_s, axis=1, keepdims=True)
    covered_m = np.ptp(
        np.where(hits, batch.places_m, batch.places_m[hits.argmax(axis=1), None]), axis=1
    )
    blurs = (JITTER_M * transit_s / np.maximum(covered_m, SAME_PLACE_M)[:, None]) ** 2
    weights = precisions = hits / (batch.variances[peaks] + blurs)

    # Each term's prior variance. The place in time is free, and the slowness nearly so.
    spreads = np.ones((len(peaks), degree + 1))
    spreads[:, 1] = (0.1 * half_m) ** 2 * (1 if batch.length_m >= SAME_PLACE_M else 1e-6)
    bends = (BEND * (transit_s + 1) / (diagonal[2:] - 1) ** 1.5) ** 2
    spreads[:, 0], spreads[:, 2:] = 1e8, 9 * bends
    for _ in range(2):  # reweighting gives the errors and the bends their heavy tails
        normal = (weights @ squares).reshape(-1, degree + 1, degree + 1)
        normal[:, diagonal, diagonal] += 1 / spreads
        terms = np.linalg.solve(normal, ((weights * heard_s) @ basis)[:, :, None])[:, :, 0]
        errors = (heard_s - terms @ basis.T) ** 2 * precisions
        weights = precisions * (JITTER_TAIL + 1) / (JITTER_TAIL + errors)
        spreads[:, 2:] = (BEND_TAIL * bends + terms[:, 2:] ** 2) / (BEND_TAIL + 1)

    times_s = start_s + terms @ basis.T
    slowness = (times_s[:, -1] - times_s[:, 0]) / (2 * half_m)
    cost = (BEND_TAIL + 1) / 2 * np.log1p(terms[:, 2:] ** 2 / (BEND_TAIL * bends)).sum(axis=1)
    cost += np.linalg.slogdet(normal)[1] / 2 + np.log(spreads[:, 1:]).sum(axis=1) / 2
    cost += SLOW_COST * np.log1p((slowness / SLOW_S_PER_M) ** 2)
    nearest = batch.nearest(np.arange(len(batch.nodes)), times_s)
    variances = batch.variances[nearest] + blurs
    on_curve = (batch.times_s[nearest] - times_s) ** 2 < GATE_SIGMAS**2 * variances
    middle_s = start_s[:, 0] + terms @ legvander(0.0, degree)[0]
    return Tracks(nearest, on_curve, times_s, variances, middle_s, slowness, cost)


def _seeds(batch: Detections, alone: bool) -> tuple[Indices, Indices]:
    """Pairs of peaks, the second further along. With `alone`, each peak pairs with itself too."""
    heard = np.flatnonzero(batch.counts)
    leading, further = SEED_NODES
    starts = np.append(heard[:leading], heard[leading :: 1 + len(heard) // further])
    strong = batch.is_vote | batch.is_peak & (batch.odds > SEED_ODDS)
    first = np.flatnonzero(strong & np.isin(batch.node_of, starts))
    lone = np.flatnonzero(batch.is_vote & alone)
    firsts, seconds = [lone], [lone]
    beyond = batch.places_m[heard].searchsorted(batch.places_m + SAME_PLACE_M)
    for skipped in range(SEED_NEIGHBOURS):
        first = first[beyond[batch.node_of[first]] + skipped < len(heard)]
        nodes = heard[beyond[batch.node_of[first]] + skipped]
        times_s = batch.times_s[first]
        reach_s = SLOWEST_S_PER_M * (batch.places_m[nodes] - batch.places_m[batch.node_of[first]])
        low, level, high = (batch.next_after(nodes, times_s + way * reach_s) for way in (-1, 0, 1))
        low, high = np.maximum(low, level - SEED_PARTNERS), np.minimum(high, level + SEED_PARTNERS)
        counts = high - low
        firsts.append(first.repeat(counts))
        seconds.append((high - counts.cumsum()).repeat(counts) + np.arange(counts.sum()))
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    return first[strong[second]], second[strong[second]]


def _follow(batch: Detections, first: Indices, second: Indices) -> tuple[Indices, Flags]:
    # In order of their second node, the tracks under way at any node are the first so many.
    order = batch.node_of[second].argsort(kind="stable")
    first, second = first[order], second[order]
    rows, reached = np.arange(len(first)), batch.node_of[second]
    peaks = np.zeros((len(batch.nodes), len(first)), np.intp)
    hits = np.zeros(peaks.shape, np.bool_)
    for seed in first, second:
        peaks[batch.node_of[seed], rows], hits[batch.node_of[seed], rows] = seed, True

    first_m = batch.places_m[batch.node_of[first]]
    apart_m = np.maximum(batch.places_m[reached] - first_m, SAME_PLACE_M)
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
        under_way = reached.searchsorted(node)
        time_s, slowness, time_variance, covariance, slowness_variance = state[:, :under_way]
        step_m = batch.places_m[node] - batch.places_m[node - 1]
        slowness_variance += DRIFT_PER_M * step_m * slowness**2
        time_s += step_m * slowness
        time_variance += step_m * (2 * covariance + step_m * slowness_variance)
        covariance += step_m * slowness_variance
        peak = peaks[node, :under_way] = batch.nearest(node, time_s)
        error_s = batch.times_s[peak] - time_s
        variance = time_variance + batch.variances[peak] + (JITTER_M * slowness) ** 2
        hit = hits[node, :under_way] = error_s**2 < FOLLOW_SIGMAS**2 * variance
        gain = hit / variance
        time_s += gain * time_variance * error_s
        slowness += gain * covariance * error_s
        slowness_variance -= gain * covariance**2
        covariance -= gain * covariance * time_variance
        time_variance -= gain * time_variance**2
    return peaks.T, hits.T


def _distinct(peaks: Indices, hits: Flags, least_hits: int) -> tuple[Indices, Flags]:
    enough = hits.sum(axis=1) >= least_hits
    peaks, hits = peaks[enough], hits[enough]
    taken = np.ascontiguousarray(peaks * hits)
    _, rows = np.unique(taken.view(f"V{taken.itemsize * taken.shape[1]}"), return_index=True)
    return peaks[rows], hits[rows]
