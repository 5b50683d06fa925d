"""What a node has learnt of its own road, and how a candidate compares with it.

The profile is a few running means. Each candidate counts by the pass network's own probability,
not by the gate's decision. So a wrong decision teaches nothing, and after a change of gain, of
road surface or of place the profile always finds its way back.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from edge_node.detection.counting_rule import Traits
from edge_node.detection.frames import BANDS, FIRST_LEVEL_BAND, sound_level_db
from edge_node.detection.networks import EMBEDDING
from edge_node.detection.peaks import Evidence
from roadside.arrays import Floats32

# How many clear passes, and how many candidates, the means remember. The gate's network was
# trained with these and with every scale below, so a change needs a new network.
PASSES_KEPT, CANDIDATES_KEPT = 12, 60
_FULL_TRUST = 0.85
_VEHICLE_SHARES = (0.3, 0.6)  # of candidates: under the first in wind, over the second on roads
_NEIGHBOURS = 4
_CLOSE_S, _NEAR_S, _HEARD_S = 1.5, 2.6, 4.0


class SiteProfile(BaseModel, frozen=True, allow_inf_nan=False):
    passes: float = 0.0  # the weight behind the next three
    embedding: tuple[float, ...] = (0.0,) * EMBEDDING  # the usual shape and sound of a pass
    bands_db: tuple[float, ...] = (0.0,) * BANDS  # its usual spectrum
    spread_db2: float = 0.0  # how much the spectra of passes differ
    candidates: float = 0.0  # the weight behind the next
    rates: tuple[float, ...] = (0.0,) * 8  # how often candidates are clear, doubtful or close

    @property
    def trust(self) -> float:
        """From 0 where no vehicle has been heard, to about 0.85."""
        return self.passes / (self.passes + 2)

    @property
    def traffic(self) -> float:
        """1 after about ten clear passes, while most candidates sound like vehicles; else less."""
        low, high = _VEHICLE_SHARES
        vehicles = min(max((self.rates[1] - low) / (high - low), 0), 1)
        return min(self.trust / _FULL_TRUST, 1) ** 4 * vehicles


class _Neighbour(NamedTuple):
    time_s: float
    probability: float
    level_db: float


class SiteContext:
    def __init__(self) -> None:
        self.profile = SiteProfile()  # replaced whole, so any thread may read it
        self._neighbours: deque[_Neighbour] = deque(maxlen=_NEIGHBOURS)

    def compare(self, time_s: float, evidence: Evidence) -> tuple[Floats32, Traits]:
        """What the gate's network and a taught rule read. The profile then learns from it."""
        profile = self.profile
        closest, nearness = map(sigmoid, evidence.logits.tolist())
        probability = closest * nearness
        this = _Neighbour(time_s, probability, float(sound_level_db(evidence.bands_db)))
        unusual = evidence.embedding - np.array(profile.embedding)
        louder_db = evidence.bands_db - np.array(profile.bands_db)
        known_db = louder_db * (profile.passes > 0.3)
        gain_db = known_db[FIRST_LEVEL_BAND:].sum() / (BANDS - FIRST_LEVEL_BAND)
        colour_db = known_db - gain_db
        spread_db2 = colour_db @ colour_db / BANDS
        heard = [other for other in self._neighbours if abs(time_s - other.time_s) < _HEARD_S]
        clearest = max(heard, key=lambda other: other.probability, default=None)
        last = _relation(this, self._neighbours[-1] if self._neighbours else None)
        beside = _relation(this, clearest)
        trust = profile.trust
        experience = profile.candidates / (profile.candidates + 4)
        against_site = (
            *(1, min(max(gain_db, -20), 20) / 5, math.log(spread_db2 + 0.5)),
            *(math.log(profile.spread_db2 + 0.5), math.log(unusual @ unusual / EMBEDDING + 0.01)),
        )
        row = np.concatenate(
            [
                *(evidence.logits, evidence.embedding, evidence.nearby),
                trust * np.array((*against_site, *profile.embedding)),
                trust / 4 * colour_db.clip(-12, 12),
                experience * np.array((1, *profile.rates)),
                (*last, *beside),
            ],
            dtype=np.float32,
        )

        traits = Traits(
            quieter=trust * min(max(-float(gain_db), 0), 20) / 5,
            unlike=trust * math.log((spread_db2 + 0.5) / (profile.spread_db2 + 0.5)),
            beside=beside[1],
        )

        weight = probability**2
        passes = profile.passes * (1 - weight / PASSES_KEPT) + weight
        candidates = profile.candidates * (1 - 1 / CANDIDATES_KEPT) + 1
        rates = np.array(profile.rates)
        rates += (np.array(_rates(this, nearness, heard)) - rates) / candidates
        share = weight / passes
        self.profile = SiteProfile(
            passes=passes,
            embedding=(evidence.embedding - (1 - share) * unusual).tolist(),
            bands_db=(evidence.bands_db - (1 - share) * louder_db).tolist(),
            spread_db2=profile.spread_db2 + share * (spread_db2 - profile.spread_db2),
            candidates=candidates,
            rates=rates.tolist(),
        )
        self._neighbours.append(this)
        return row, traits


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def _closeness(this: _Neighbour, other: _Neighbour) -> float:
    return math.exp(-abs(this.time_s - other.time_s) / 2)


def _relation(this: _Neighbour, other: _Neighbour | None) -> tuple[float, ...]:
    if not other:
        return 0, 0, 0, 0
    close, louder_db = _closeness(this, other), min(max(this.level_db - other.level_db, -10), 10)
    return close, close * other.probability, close * louder_db / 4, close**2 * other.probability


def _rates(this: _Neighbour, nearness: float, heard: list[_Neighbour]) -> tuple[float, ...]:
    """Doubtful candidates beside clear ones mean ragged passes; clear pairs mean short headways."""
    sure = this.probability
    beside = 4 * max((_closeness(this, other) * other.probability for other in heard), default=0)
    close, near = (
        4 * sum((sure * one.probability) ** 2 for one in heard if this.time_s - one.time_s < gap_s)
        for gap_s in (_CLOSE_S, _NEAR_S)
    )
    return (
        *(sure, nearness, 4 * sure * (1 - sure)),
        *(beside * sure, 2 * beside * sure**3, beside * (1 - sure), close, near - close),
    )
