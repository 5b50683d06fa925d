"""Tells a wrong-way driver from the oncoming traffic of another carriageway. No I/O.

One vehicle does not show which it is. But oncoming traffic is a stream, which sounds further off
than the site's own traffic. Beside such a stream, a vehicle is alerted only if it sounds as near
as some of the own traffic does.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from central_hub.fusion.carriageway import DB_PER_LOG_SPEED
from central_hub.fusion.signatures import signature_of
from central_hub.trajectories.manoeuvres import Trace
from central_hub.trajectories.scoring import roc_auc
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Site

LEAST_STREAM = 5  # vehicles
# Chosen on simulated and assembled roads, with other seeds than the benchmark's.
_LEAST_AUC, _LEAST_Z = 0.7, 3.0  # of the Mann-Whitney test that the stream is further
# A stricter limit removes more false alerts, but a missed wrong-way driver costs more than those.
_OWN_SHARE = 0.97


def remoteness_db(site: Site, vehicle: Vehicle, votes: Sequence[Vote]) -> float | None:
    """Its distance by the width of its passes, plus how faint it was for its speed."""
    trace = Trace.of(site, vehicle, ())
    signature = signature_of(votes, trace.speed_kmh(0, -1)) if len(trace.nodes) > 1 else None
    if signature is None:
        return None
    faint_db = DB_PER_LOG_SPEED * math.log(signature.speed_kmh) - signature.level_db
    return 20 * math.log10(signature.distance_m) + faint_db


class OncomingStream(NamedTuple):
    own_limit_db: float  # the remoteness that nearly all of the own traffic stays within

    @classmethod
    def among(cls, backward_db: Sequence[float], forward_db: Sequence[float]) -> Self | None:
        """From the remoteness of the latest vehicles in each direction."""
        backward, forward = len(backward_db), len(forward_db)
        if min(backward, forward) < LEAST_STREAM:
            return None
        auc_sd = math.sqrt((backward + forward + 1) / (12 * backward * forward))
        if roc_auc(forward_db, backward_db) < max(_LEAST_AUC, 0.5 + _LEAST_Z * auc_sd):
            return None
        return cls(float(np.quantile(forward_db, _OWN_SHARE, method="higher")))

    def holds(self, vehicle_db: float | None) -> bool:
        return vehicle_db is not None and vehicle_db > self.own_limit_db
