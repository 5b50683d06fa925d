"""Decides which of a microphone's candidates are passes. See models/detector.md."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from edge_node.detection.counting_rule import CountingRule, ScoredCandidate
from edge_node.detection.frames import FIRST_TYRE_BAND, sound_level_db
from edge_node.detection.networks import Layers, PassNetwork, run
from edge_node.detection.pair.networks import CurveNetworks
from edge_node.detection.peaks import Peak
from edge_node.detection.site_profile import SiteContext, sigmoid

# The logit that a candidate needs, chosen on two hours of a real road and on other sounds. In
# traffic some vehicles always hide, so a doubtful candidate counts. With no traffic most candidates
# are weather, so one needs more, and more again by as much as it fails to sound like a vehicle.
IN_TRAFFIC, WITHOUT_TRAFFIC, SOUNDS_LIKE_A_VEHICLE = -0.55, 1.5, 2.0
# Weather brings doubtful candidates, and no clear ones. So each clear one shows that two doubtful
# ones are traffic too. The share with none of either, as at a start, was chosen on city streets.
CLEAR, DOUBTFUL_PER_CLEAR, TRAFFIC_AT_FIRST = 3.0, 2.0, 0.3
_KEPT = 0.9  # of each count, with every new candidate of either kind


class Decision(NamedTuple):
    time_s: float
    is_pass: bool
    certainty: float  # the probability that the candidate is a vehicle of its own
    tyres_db: float


class Gate:
    """It learns its site's passes, so each node or recording needs its own."""

    def __init__(
        self,
        network: PassNetwork,
        layers: Layers,
        curve_networks: Callable[[], CurveNetworks],
    ) -> None:
        """`layers` take a row of `SiteContext.compare` to the logit of a vehicle of its own."""
        self.network = network
        self.curve_networks = curve_networks  # only a pair loads them
        self.site = SiteContext()
        self.rule: CountingRule | None = None  # what a tally has taught
        # The latest candidates, rejected ones too, for whoever wants to take them from the left.
        self.scored: deque[ScoredCandidate] = deque(maxlen=256)
        self._layers = layers
        self._clear = self._doubtful = 0.0

    def decide(self, time_s: float, peak: Peak) -> Decision:
        assert peak.evidence
        lately = (DOUBTFUL_PER_CLEAR * self._clear + TRAFFIC_AT_FIRST) / (self._doubtful + 1)
        traffic = max(self.site.profile.traffic, min(lately, 1))
        strict = WITHOUT_TRAFFIC + max(SOUNDS_LIKE_A_VEHICLE - float(peak.evidence.logits[1]), 0)
        row, traits = self.site.compare(time_s, peak.evidence)
        threshold = traffic * IN_TRAFFIC + (1 - traffic) * strict
        logit = run(self._layers, row[None]).item()
        if logit > IN_TRAFFIC:
            self._clear = _KEPT * self._clear + (logit > CLEAR)
            self._doubtful = _KEPT * self._doubtful + (logit <= CLEAR)
        candidate = ScoredCandidate(time_s, logit - threshold, traits)
        self.scored.append(candidate)
        margin = self.rule.logit(candidate) if self.rule else candidate.margin
        # A rule sees no margin under a limit, so it would make much of the faintest candidates.
        taught = margin + threshold if margin > 0 else min(margin + threshold, logit)
        tyres_db = float(sound_level_db(peak.evidence.bands_db, FIRST_TYRE_BAND))
        return Decision(time_s, margin > 0, round(sigmoid(taught), 3), tyres_db)
