"""Patches of random streets, each with what the networks should say of it."""

import numpy as np

from benchmarks.curves.streets import DURATION_S, Street
from edge_node.detection.pair import search
from edge_node.detection.pair.correlogram import STEP_S, Correlator, phases_of, power_of
from edge_node.detection.pair.networks import LOG_SLOPE_UNIT
from edge_node.detection.pair.search import AHEAD, BEHIND, Candidates

_VIEWS = 4  # of each vehicle, for the slope network
_SAME_SLOPE = 3.0  # a candidate within this factor of a vehicle's slope may be that vehicle


def street_examples(seed: int) -> tuple[np.ndarray, ...]:
    """The vehicle network's inputs and targets, then the slope network's."""
    street = Street(seed)
    first, second = street.spectra()
    rows, _ = Correlator(street.spacing_m).rows(phases_of(first, second), np.ones(1, np.float32))
    history = search.history_of(rows, power_of(first) + power_of(second))
    sums = search.running_sums(np.pad(history, ((0, 0), (BEHIND, AHEAD))))
    found = search.find_candidates(sums)
    random = np.random.default_rng([seed, 18])
    # Each candidate is seen twice, a little off, which makes the examples go further.
    found = found.chosen(np.tile(np.arange(len(found.steps)), 2))
    found = found._replace(slopes=found.slopes * np.exp(random.normal(0, 0.06, len(found.steps))))
    targets = np.zeros((len(found.steps), 3), np.float32)
    views = []
    for target, step, slope in zip(targets, found.steps, found.slopes, strict=True):
        time_s = (step - BEHIND + 0.5) * STEP_S
        alike = [
            one for one in street.vehicles if 1 / _SAME_SLOPE < one.slope / slope < _SAME_SLOPE
        ]
        vehicle = min(alike, key=lambda one: abs(one.time_s - time_s) - one.half_s, default=None)
        if not vehicle or not 0 < vehicle.time_s < DURATION_S:
            continue
        later_s = vehicle.time_s - time_s
        if abs(later_s) < vehicle.half_s + 0.1 + 0.25 / abs(vehicle.slope):
            target[:] = 1, later_s * abs(slope), np.log(vehicle.slope / slope) / LOG_SLOPE_UNIT
            views.append((vehicle, step, later_s))
    # The slope network sees a curve that is about as wrong as the vehicle network leaves it.
    once = {
        vehicle: (step, later_s, vehicle.slope, vehicle.half_s) for vehicle, step, later_s in views
    }
    steps, laters_s, slopes, halves_s = np.reshape(list(once.values()) * _VIEWS, (-1, 4)).T
    changes = random.normal(0, 0.18, len(steps))
    laters_s += random.normal(0, 0.04 / abs(slopes) + 0.3 * halves_s)
    seen = Candidates(
        steps.astype(np.intp), laters_s / STEP_S, slopes * np.exp(-changes), np.ones(len(steps))
    )
    return (
        search.patches(sums, found, street.spacing_m).astype(np.float16),  # or they fill the memory
        targets,
        search.patches(sums, seen, street.spacing_m)[:, : -search.COLUMNS - 1].astype(np.float16),
        (changes[:, None] / LOG_SLOPE_UNIT).astype(np.float32),
    )
