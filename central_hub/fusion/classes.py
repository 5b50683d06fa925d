"""One class from several nodes' probabilities, by a weighted geometric mean.

Nodes may know different classes. One that knows only `heavy` says the same of bus and truck, and
one that knows nothing of a class is neutral about it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

from central_hub.fusion.parameters import TUNED
from roadside.labels import ROLL_UP, UNKNOWN

ClassEstimate = tuple[Mapping[str, float], float]  # probabilities, and their weight

LEAST_CONFIDENCE = 0.5
LEAST_DOUBT = 0.005  # keeps the logarithm of a probability of 0 finite


def fuse_classes(estimates: Sequence[ClassEstimate]) -> tuple[str, float | None]:
    """The label, and the chance that it is right. If no class is likely, its roll-up may be."""
    chances = _pool([estimate for estimate in estimates if all(estimate)])
    rolled_up: dict[str, float] = {}
    for label, chance in chances.items():
        if group := ROLL_UP.get(label):
            rolled_up[group] = rolled_up.get(group, 0) + chance
    for choices in chances, rolled_up:
        for label, chance in choices.items():
            if chance > LEAST_CONFIDENCE:
                return label, round(chance, 2)
    return UNKNOWN, None


def _finest(label_sets: set[frozenset[str]]) -> set[str]:
    """A roll-up is replaced by its classes. If one node has both, it means the other classes."""
    named, beside = set[str](), set[str]()
    for labels in label_sets:
        named |= labels
        beside |= labels & _roll_ups(labels)
    return named - _roll_ups(named) | beside


def _roll_ups(labels: Iterable[str]) -> set[str]:
    return {ROLL_UP[label] for label in labels if ROLL_UP.get(label, label) != label}


def _pool(estimates: Sequence[ClassEstimate]) -> dict[str, float]:
    if not estimates:
        return {}
    total = sum(weight for _, weight in estimates)
    doubt = LEAST_DOUBT + TUNED.class_doubt * (1 - 1 / max(total, 1))
    scores = dict.fromkeys(sorted(_finest({frozenset(known) for known, _ in estimates})), 0.0)
    for probabilities, weight in estimates:
        neutral = 1 / len(probabilities)
        for label in scores:
            known = label if label in probabilities else ROLL_UP.get(label, label)
            scores[label] += weight * math.log(probabilities.get(known, neutral) + doubt)
    top = max(scores.values())
    sharpness = total ** (TUNED.class_independence - 1)
    odds = {label: math.exp(sharpness * (score - top)) for label, score in scores.items()}
    whole = sum(odds.values())
    return {label: each / whole for label, each in odds.items()}
