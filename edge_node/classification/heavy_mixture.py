"""The chance that a pass is heavy, from how its rumble stands among its site's recent passes.

A site's rumbles are a mixture of two Student's t distributions: the light vehicles', and the heavy
vehicles', a known step above it. The centre and spread of the first, and the heavy share, are not
known. Their posterior is computed on a grid, and the chance is averaged over it (the posterior
predictive: Gelman et al., Bayesian Data Analysis, chapters 1 and 22). A share of exactly zero has
prior weight of its own, so on a road with no trucks the loudest cars stay light.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from roadside.arrays import Floats, Floats32

# Trucks stand 4 to 6 dB over cars, in the first half of the Grilstad clips and in the simulator.
HEAVY_STEP_DB = 4.5
HEAVY_SPREAD_DB = 1.5  # how much more they differ from each other than cars do
# Cars spread by 1.3 dB at Grilstad, and by 2.4 dB in the simulator. A wider spread means trucks.
LIGHT_SPREADS_DB = np.geomspace(1.0, 2.3, 7)
DEGREES_OF_FREEDOM = 12  # a few cars are far from the rest
SHARES = np.array([0, 0.02, 0.05, 0.08, 0.12, 0.17, 0.23, 0.3, 0.4, 0.5, 0.6])
NO_HEAVY_PRIOR = 0.3  # the other shares divide the rest equally
# Mostly trucks look like cars with a few quiet ones among them, so such a site gets no chances.
HIGH_SHARES = np.array([0.7, 0.8, 0.9])
_LEAST_USUAL = 0.1  # the posterior that the other shares must keep

# Both count from the median rumble.
_STEP_DB = 0.5
_LIGHT_CENTRES_DB = np.arange(-7, 2, _STEP_DB)
_RUMBLES_DB = np.arange(-10, 15, _STEP_DB)


class _Grid(NamedTuple):
    """A row for each spread, centre and share, and a column for each of `_RUMBLES_DB`."""

    log_prior: Floats32
    log_density: Floats32
    heavy_chance: Floats32
    is_usual: Floats32  # 0 for a high share


def heavy_chances(rumbles_db: Floats) -> Floats | None:
    """For each of these passes of one site, the chance that it is heavy."""
    grid = _grid()
    ordered_db, middle = np.sort(rumbles_db), len(rumbles_db) // 2
    median_db = (ordered_db[middle] + ordered_db[-1 - middle]) / 2
    steps = np.rint((rumbles_db - median_db - _RUMBLES_DB[0]) / _STEP_DB).astype(np.intp)
    columns = np.minimum(np.maximum(steps, 0), len(_RUMBLES_DB) - 1)
    counts = np.bincount(columns, minlength=len(_RUMBLES_DB)).astype(np.float32)
    log_posterior = grid.log_prior + grid.log_density @ counts
    # The floor keeps clear of subnormal numbers, which are slow.
    posterior = np.exp(np.maximum(log_posterior - log_posterior.max(), -30))
    total = posterior.sum()
    posterior *= grid.is_usual
    if posterior.sum() < _LEAST_USUAL * total:
        return None
    return np.asarray(posterior @ grid.heavy_chance / posterior.sum(), float)[columns]


@cache
def _grid() -> _Grid:
    spread_db, centre_db = LIGHT_SPREADS_DB[:, None, None, None], _LIGHT_CENTRES_DB[:, None, None]
    shares = np.r_[SHARES, HIGH_SHARES]
    share = shares.astype(np.float32)[:, None]
    light = (1 - share) * _density(centre_db, spread_db)
    heavy = share * _density(centre_db + HEAVY_STEP_DB, np.hypot(spread_db, HEAVY_SPREAD_DB))
    heavy, both = (table.reshape(-1, len(_RUMBLES_DB)) for table in (heavy, light + heavy))
    prior = np.where(shares, (1 - NO_HEAVY_PRIOR) / (len(SHARES) - 1), NO_HEAVY_PRIOR)
    log_prior = np.resize(np.log(prior, dtype=np.float32), len(both))
    is_usual = np.resize(shares <= SHARES[-1], len(both)).astype(np.float32)
    return _Grid(log_prior, np.log(both), heavy / both, is_usual)


def _density(centre_db: Floats, spread_db: Floats) -> Floats32:
    """Student's t, without its constant factor."""
    squared = np.square((_RUMBLES_DB - centre_db) / spread_db)
    density = (1 + squared / DEGREES_OF_FREEDOM) ** (-(DEGREES_OF_FREEDOM + 1) / 2) / spread_db
    return density.astype(np.float32)
