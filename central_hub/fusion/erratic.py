"""Vehicles that stop or brake hard, which no smooth curve fits.

They are looked for among the votes that smooth tracks leave over, by a beam search from node to
node. Any change of speed is allowed, at a cost, so nearly every node must have heard the vehicle.
"""

import numpy as np

from central_hub.fusion.candidates import FASTEST_S_PER_M, Tracks
from central_hub.fusion.detections import SAME_PLACE_M, USUAL_WIDTH_S, Detections
from roadside.arrays import Flags, Floats, Indices

LEAST_VOTES = 6  # fewer are joined by chance in dense traffic
MOST_NODES = 16  # along more, a chain hops from one vehicle to another
LONGEST_STEP_S = 40.0  # from one node to the next, a stop included
BEAM = 100  # chains kept at each node
CHANGE = 0.3  # the scale of a Cauchy law for the change in log speed from step to step
MISS_COST = 2.0  # in log odds, for a node that did not hear it
# A slow vehicle makes wide passes, which two quick ones joined by mistake do not. In log widths
# over the node's usual one; chosen on simulated sound.
SLOW_S_PER_M = 3.6 / 20
SLOW_WIDTH, ODDS_PER_WIDTH, MOST_WIDTH = 0.3, 6.0, 0.8
MOST_ODDS = 1.0  # any more finds more stops, but joins the wide passes of other vehicles


def find_erratic(batch: Detections, unused: Flags) -> Tracks | None:
    """The best track through the unused votes, if it is good enough."""
    if batch.length_m < SAME_PLACE_M or len(batch.nodes) > MOST_NODES:
        return None
    if len(np.unique(batch.node_of[unused])) < LEAST_VOTES:
        return None
    nodes, widths = np.arange(len(batch.nodes)), _widths(batch)
    score, chain = max(
        (_search(batch, unused, widths, way) for way in (nodes, nodes[::-1])),
        key=lambda found: found[0],
    )
    hits = chain > 0
    if score < 0 or hits.sum() < LEAST_VOTES:
        return None
    places_m, heard_s = batch.places_m[hits], batch.times_s[chain[hits]]
    times_s = np.interp(batch.places_m, places_m, heard_s)
    cruising = np.median(np.diff(heard_s) / np.maximum(np.diff(places_m), SAME_PLACE_M))
    times_s += cruising * (batch.places_m - batch.places_m.clip(places_m[0], places_m[-1]))
    peaks = np.where(hits, chain, batch.nearest(nodes, times_s))
    return Tracks(
        peaks=peaks[None],
        hits=hits[None],
        times_s=times_s[None],
        variances=batch.variances[peaks][None],
        middle_s=np.interp([0.0], batch.places_m, times_s),
        slowness=(times_s[-1:] - times_s[:1]) / batch.length_m,
        cost=np.zeros(1),
    )


def _widths(batch: Detections) -> Floats:
    """Of each vote, as a logarithm over its node's median."""
    widths, peaks = np.zeros(len(batch.times_s)), np.flatnonzero(batch.is_vote)
    widths[peaks] = np.log([vote.width_s or USUAL_WIDTH_S for vote in batch.votes_of(peaks)])
    for own in np.split(peaks, batch.counts[batch.counts > 0].cumsum()[:-1]):
        widths[own] -= np.median(widths[own])
    return widths.clip(-MOST_WIDTH, MOST_WIDTH)


def _search(
    batch: Detections, unused: Flags, widths: Floats, way: Indices
) -> tuple[float, Indices]:
    """The best score, and that chain's vote at each node, or 0."""
    chains = np.zeros((1, len(way)), np.intp)  # the first has not begun
    scores = np.zeros(1)
    ends: Floats = np.full((1, 4), np.nan)  # time, place, slowness and width at the last vote
    for node in way:
        votes = np.flatnonzero(unused & (batch.node_of == node))
        last_s, last_m, last_slowness, last_width = ends.T[:, :, None]
        step_s, step_m = batch.times_s[votes] - last_s, np.abs(batch.places_m[node] - last_m)
        facing = step_m < SAME_PLACE_M
        with np.errstate(all="ignore"):
            slowness = np.where(facing, last_slowness, step_s / step_m)
            change = np.nan_to_num(np.log(slowness / last_slowness), nan=1.0)
            density = 1 / (np.pi * CHANGE * (1 + (change / CHANGE) ** 2) * step_s)
            possible = (slowness > FASTEST_S_PER_M) & (step_s < LONGEST_STEP_S)
            gains = np.where(possible, np.log(density), -np.inf)
        wider = (widths[votes] + last_width) / 2 - SLOW_WIDTH
        gains += np.where(slowness > SLOW_S_PER_M, np.minimum(ODDS_PER_WIDTH * wider, MOST_ODDS), 0)
        gains = np.where(facing, np.where(np.abs(step_s) < 1, 0, -np.inf), gains)
        gains = np.where(np.isnan(last_s), 0, gains + batch.odds[votes])
        rows, taken = np.nonzero(np.isfinite(gains))
        longer = chains[rows]
        longer[:, node] = added = votes[taken]
        places_m = np.full(len(rows), batch.places_m[node])
        new_ends = np.column_stack(
            [batch.times_s[added], places_m, slowness[rows, taken], widths[added]]
        )
        scores = np.append(
            scores - MISS_COST * batch.p_detect[node], scores[rows] + gains[rows, taken]
        )
        best = (-scores).argsort(kind="stable")[:BEAM]
        chains, ends = np.vstack([chains, longer])[best], np.vstack([ends, new_ends])[best]
        scores = scores[best]
    return float(scores[0]), chains[0]
