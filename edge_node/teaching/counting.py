"""Learning to count from a tally: which of the gate's candidates were vehicles. No I/O.

A person taps late, and misses some vehicles. So a candidate with no tap may still be a vehicle. The
share of vehicles that were tapped is estimated from the loud, clear passes.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import expit

from edge_node.detection.counting_rule import MAX_MARGIN, CountingRule, ScoredCandidate
from roadside.arrays import Flags, Floats
from roadside.messages.teaching import MIN_REVIEWED, MIN_TAPS, CountingScore

REACH_S, SPREAD_S = 1.5, 0.5  # of a tap around its vehicle, once the mean delay is taken off
UNHEARD_S = 10.0  # a tap so far from every candidate fell in a gap of the sound
# With fewer of the loudest clear passes tapped, the person chose which vehicles to tally.
MIN_TAPPED_SHARE = 0.7
STRAY_SHARE = 0.03  # of false candidates that lie near a wrong tap
# How far each weight is expected to be from its default, as a standard deviation.
PRIOR_SD = np.array([0.5, 1.5, 2.0, 1.0, 2.0])
# To make up for hidden vehicles, a few doubtful candidates count too, from a probability of 10%.
MAX_ADDED_SHARE, MAX_OFFSET = 0.025, 2.2
FOLDS = 4


class CountingResult(NamedTuple):
    rule: CountingRule | None  # None unless it counts better than the one in service
    score: CountingScore


def teach_counting(
    candidates: Sequence[ScoredCandidate],
    runs_s: Sequence[Sequence[float]],
    current: CountingRule | None,
    is_review: bool = False,
) -> CountingResult | None:
    """Each run holds when the tallied vehicles passed, in order, while a person watched without a
    break. None if the tally is too short or too incomplete to learn from.

    In a review, a person listened to each of these candidates, so one with no tap is no vehicle.
    """
    watched = sorted(
        each
        for each in candidates
        if is_review
        or any(run[0] - REACH_S <= each.time_s <= run[-1] + REACH_S for run in runs_s if run)
    )
    times_s = np.array([each.time_s for each in watched])
    taps_s = np.sort([time_s for run in runs_s for time_s in run])
    first, end = times_s.searchsorted([taps_s - UNHEARD_S, taps_s + UNHEARD_S])
    taps_s = taps_s[first < end]
    if len(taps_s) < (MIN_REVIEWED if is_review else MIN_TAPS):
        return None
    terms = np.array([each.terms for each in watched])
    tapped = _matched(times_s, taps_s, terms[:, 0])
    clear = (terms[:, 0] >= MAX_MARGIN / 2) & (terms[:, 2] <= np.median(terms[:, 2]))
    tapped_share = tapped[clear].sum() / (clear.sum() + 0.5)  # never quite 1
    if is_review:
        tapped_share = 1 - STRAY_SHARE
    elif tapped_share < MIN_TAPPED_SHARE:
        return None
    hidden_share = 1 - tapped.sum() / len(taps_s)

    def fitted(among: Flags) -> Floats:
        return _fit(terms[among], tapped[among], tapped_share, hidden_share)

    folds = np.arange(len(terms)) * FOLDS // len(terms)
    held_out = np.concatenate([terms[folds == k] @ fitted(folds != k) > 0 for k in range(FOLDS)])
    former = terms @ (current or CountingRule()).weights > 0
    new, old = (_merit(times_s[kept], taps_s, tapped_share) for kept in (held_out, former))
    rule = (
        CountingRule(weights=fitted(folds >= 0).round(3).tolist()) if new.loss < old.loss else None
    )
    score = CountingScore(
        taken=bool(rule), taps=len(taps_s), f1=round(new.f1, 3), former_f1=round(old.f1, 3)
    )
    return CountingResult(rule, score)


def _fit(terms: Floats, tapped: Flags, tapped_share: float, hidden_share: float) -> Floats:
    """Logistic regression with noisy labels, drawn towards the gate's own decision."""
    default = np.array(CountingRule().weights)

    def cost(weights: Floats) -> float:
        chances = STRAY_SHARE + (tapped_share - STRAY_SHARE) * expit(terms @ weights)
        misfit = -np.log(np.where(tapped, chances, 1 - chances)).sum()
        return misfit + np.sum(((weights - default) / PRIOR_SD) ** 2) / 2

    weights = minimize(cost, default).x
    # Counting the likely candidates alone would leave out the vehicles that made no candidate.
    logits = terms @ weights
    untapped = expit(logits[~tapped] + np.log(1 - tapped_share))
    vehicles = (tapped.sum() + untapped.sum()) / (1 - hidden_share)
    wanted = min(vehicles, np.sum(logits > 0) * (1 + MAX_ADDED_SHARE))
    weights[1] += np.clip(-np.quantile(logits, max(0, 1 - wanted / len(logits))), 0, MAX_OFFSET)
    return weights


class _Merit(NamedTuple):
    f1: float
    loss: float


def _merit(passes_s: Floats, taps_s: Floats, tapped_share: float) -> _Merit:
    """The loss is the missed and the false vehicles, plus the error of the total."""
    matched = _matched(passes_s, taps_s, np.zeros(len(passes_s))).sum()
    vehicles, found = len(taps_s) / tapped_share, matched / tapped_share
    loss = (vehicles - found) + (len(passes_s) - found) + abs(len(passes_s) - vehicles)
    return _Merit(float(2 * matched / (len(passes_s) + len(taps_s))), float(loss))


def _matched(times_s: Floats, taps_s: Floats, logits: Floats) -> Flags:
    """Which times get a tap, one to one: as many as can, and then the nearest and likeliest."""
    matched = np.zeros(len(times_s), bool)
    # No tap reaches across such a gap, so each piece is a small problem of its own.
    cuts = np.flatnonzero(np.diff(times_s) > 2 * REACH_S) + 1
    for start, end in pairwise([0, *cuts, len(times_s)] if len(times_s) else []):
        near = slice(*taps_s.searchsorted([times_s[start] - REACH_S, times_s[end - 1] + REACH_S]))
        late_s = np.abs(taps_s[near] - times_s[start:end, None])
        costs = (late_s / SPREAD_S) ** 2 / 2 + np.logaddexp(0, -logits[start:end, None]) - 100
        rows, columns = linear_sum_assignment(np.where(late_s <= REACH_S, costs, 0))
        matched[start + rows[late_s[rows, columns] <= REACH_S]] = True
    return matched
