"""The odds, in each second of its timing, that a vehicle made a peak and that it is not clutter."""

from collections.abc import Sequence

import numpy as np

from central_hub.fusion.calibration import Finding
from central_hub.fusion.levels import Levels, Shoulders
from central_hub.fusion.odds import chance_of
from central_hub.fusion.parameters import Parameters
from roadside.arrays import Flags, Floats, Indices
from roadside.messages.vote import Vote

LEAST_CERTAINTY = 0.2  # of any vote; a node casts none below it


def vote_odds(
    votes: Sequence[Vote],
    nodes: Indices,
    is_alone: Flags,
    findings: Sequence[Finding],
    lasted_s: float,
    tuned: Parameters,
) -> Floats:
    """A vote is clutter as often as its node doubts it, and more at a node that has much."""
    counts = np.bincount(nodes, minlength=len(findings))
    usual = usual_count(counts)
    certainties = np.array([vote.certainty or tuned.unstated_certainty for vote in votes])
    certainties = np.maximum(certainties, LEAST_CERTAINTY)
    # A node that votes far too often counts for little at once, before anything is learnt.
    excess = np.maximum(counts - 2 * usual, [each.clutter_per_s * lasted_s for each in findings])
    excess -= np.bincount(nodes, 1 - certainties, len(findings))
    shares = np.maximum(excess[nodes] / usual, tuned.clutter_share)
    shares += tuned.doubt_weight * (1 - certainties) / certainties
    # The votes of the only working node are all that there is.
    return lasted_s / usual / np.where(is_alone, tuned.clutter_share, shares)


def usual_count(counts: Indices) -> float:
    """Of the votes of one node."""
    return float(np.median(counts[counts > 0])) + 1


def shoulder_odds(levels: Levels, shoulders: Shoulders, tuned: Parameters) -> Floats:
    """Few vehicles are hidden, so the rate of shoulders that bulge as much is that of clutter."""
    bulges_db = shoulders.bulges_db
    as_large = len(bulges_db) - np.sort(bulges_db).searchsorted(bulges_db)
    per_s = (as_large + tuned.prior_vehicles) / levels.known_s
    return tuned.shoulder_share / per_s * hiding_chance(levels.at(shoulders.axis_s), tuned)


def hiding_chance(over_pass_db: Floats, tuned: Parameters) -> Floats:
    """That sound at such a level over a pass's peak covers it."""
    return chance_of((over_pass_db - tuned.hiding_db) / tuned.hiding_spread_db)
