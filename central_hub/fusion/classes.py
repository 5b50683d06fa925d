"""One class from several nodes' probabilities.

Nodes may know different classes, so the group (`light`, `heavy`) is settled first by all of
them, and then the class within it by those that tell its classes apart.
"""

import math
from collections.abc import Mapping, Sequence

from roadside.labels import ROLL_UP, UNKNOWN

Opinion = tuple[Mapping[str, float], float]  # probabilities, and their weight

LEAST_PROBABILITY = 0.02  # no node has a veto
LEAST_CONFIDENCE = 0.5
# Nodes hear the same vehicle, so their errors are alike: n of them are worth n ** 0.5.
INDEPENDENCE = 0.5


def fuse_classes(opinions: Sequence[Opinion]) -> tuple[str, float | None]:
    """The label, and the chance that it is right."""
    groups = _pool([(_by_group(probabilities), weight) for probabilities, weight in opinions])
    if not groups:
        return UNKNOWN, None
    group = max(groups, key=groups.__getitem__)
    if groups[group] < LEAST_CONFIDENCE:
        return UNKNOWN, None
    within = _pool([_within(group, *opinion) for opinion in opinions])
    if within:
        label = max(within, key=within.__getitem__)
        if within[label] >= LEAST_CONFIDENCE:
            return label, round(groups[group] * within[label], 2)
    return group, round(groups[group], 2)


def _by_group(probabilities: Mapping[str, float]) -> dict[str, float]:
    groups: dict[str, float] = {}
    for label, probability in probabilities.items():
        group = ROLL_UP.get(label, label)
        groups[group] = groups.get(group, 0) + probability
    return groups


def _within(group: str, probabilities: Mapping[str, float], weight: float) -> Opinion:
    finer = {
        label: probability
        for label, probability in probabilities.items()
        if label != group and ROLL_UP.get(label) == group
    }
    total = sum(finer.values())
    if not total:
        return {}, 0
    return {label: probability / total for label, probability in finer.items()}, weight * total


def _pool(opinions: Sequence[Opinion]) -> dict[str, float]:
    """A weighted geometric mean. A node is neutral about a label that it does not know."""
    scores: dict[str, float] = {}
    total = 0.0
    for probabilities, weight in opinions:
        if probabilities and weight:
            total += weight
            for label, probability in probabilities.items():
                odds = (probability + LEAST_PROBABILITY) * len(probabilities)
                scores[label] = scores.get(label, 0) + weight * math.log(odds)
    if not scores:
        return {}
    sharpness = max(total, 1) ** INDEPENDENCE / total
    top = max(scores.values())
    odds_of = {label: math.exp(sharpness * (scores[label] - top)) for label in sorted(scores)}
    whole = sum(odds_of.values())
    return {label: odds / whole for label, odds in odds_of.items()}
