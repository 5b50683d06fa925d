"""A manual tally of simulated traffic, with the mistakes that a person makes."""

from collections.abc import Sequence

import numpy as np

from central_hub.counts.tally import Tap
from passby.simulator import Trip

LATE_S, SPREAD_S = 1.0, 0.4
MISSED_SHARE, RANDOM_SHARE = 0.1, 0.05


def faulty_taps(truth: Sequence[Trip], seed: int) -> list[Tap]:
    """With no directions."""
    random = np.random.default_rng(seed)
    classes = sorted({trip.label for trip in truth})
    return sorted(
        Tap(
            trip.offset_s + random.normal(LATE_S, SPREAD_S),
            str(random.choice(classes)) if random.random() < RANDOM_SHARE else trip.label,
        )
        for trip in truth
        if random.random() >= MISSED_SHARE
    )


def shuffled(taps: Sequence[Tap], seed: int) -> list[Tap]:
    order = np.random.default_rng(seed).permutation(len(taps))
    return [tap._replace(label=taps[at].label) for tap, at in zip(taps, order, strict=True)]
