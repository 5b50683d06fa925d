"""Whether the recordings of a site start together, judged from the traffic in them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from central_hub.fusion.motion import SLOWEST_S_PER_M
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.messages.vote import Vote
from roadside.site import Site

LONGEST_S = 900  # the largest difference that is looked for
SPREAD_S = 5  # of the times that vehicles take between two neighbours, in both directions
CHANCE_S = 61  # by chance, as many match at a lag as at those in the minute around it
LEAST_SDS = 6.0  # over chance: there are hundreds of lags to try, and vehicles come in platoons


def require_same_start(site: Site, votes: Sequence[Vote]) -> None:
    times_s: dict[str, list[float]] = {}
    for vote in votes:
        times_s.setdefault(vote.node, []).append(vote.time.timestamp())
    nodes = sorted((n for n in site.nodes if n.id in times_s), key=lambda node: node.position_m)
    for one, other in pairwise(nodes):
        reach_s = (other.position_m - one.position_m) * SLOWEST_S_PER_M + SPREAD_S
        if lag_s := _lag_s(np.sort(times_s[one.id]), np.sort(times_s[other.id]), reach_s):
            cause = (
                f"the same vehicles come about {abs(lag_s)} s {'later' if lag_s > 0 else 'earlier'}"
                f" in the recording of {other.id} than in that of {one.id}"
            )
            raise UserError(
                f"site {site.id}", cause, "Cut the recordings so that they start together"
            )


def _lag_s(first_s: Floats, second_s: Floats, reach_s: float) -> int | None:
    """The lag at which far more passes match than at any that travel can explain."""
    low, high = (second_s.searchsorted(first_s + by_s) for by_s in (-LONGEST_S, LONGEST_S))
    counts = np.zeros(2 * LONGEST_S + 1)
    for time_s, start, end in zip(first_s, low, high, strict=True):
        np.add.at(counts, np.rint(second_s[start:end] - time_s + LONGEST_S).astype(np.intp), 1)
    matches, chance = _means_around(counts, SPREAD_S), _means_around(counts, CHANCE_S)
    excess = (matches - chance) / np.sqrt((chance + 1) / SPREAD_S)
    lags_s = np.arange(-LONGEST_S, LONGEST_S + 1)
    travelled = excess[np.abs(lags_s) <= reach_s].max()
    return int(lags_s[excess.argmax()]) if excess.max() > max(LEAST_SDS, 2 * travelled) else None


def _means_around(counts: Floats, width: int) -> Floats:
    """Near either end, the mean of fewer counts."""
    window = np.ones(width)
    return np.convolve(counts, window, "same") / np.convolve(np.ones(len(counts)), window, "same")
