"""Decides which of a microphone's candidates are passes. See models/detector.md."""

from collections import deque
from collections.abc import Callable

from edge_node.detection.counting_rule import CountingRule, ScoredCandidate
from edge_node.detection.networks import Layers, PassNetwork, run
from edge_node.detection.pair.networks import CurveNetworks
from edge_node.detection.peaks import Peak
from edge_node.detection.site_profile import SiteContext, sigmoid

# The logit that a candidate needs, chosen on two hours of a real road and on other sounds. In
# traffic some vehicles always hide, so a doubtful candidate counts. With no traffic most candidates
# are weather, so one needs more, and more again by as much as it fails to sound like a vehicle.
IN_TRAFFIC, WITHOUT_TRAFFIC, SOUNDS_LIKE_A_VEHICLE = -0.55, 1.5, 2.0
# A pass this certain shows traffic at once. Each later candidate keeps a share of that evidence.
CERTAIN, CERTAIN_KEPT = 5.0, 0.8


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
        self._after_certain = 0.0

    def certainty(self, time_s: float, peak: Peak) -> float | None:
        """The probability that the candidate is a vehicle of its own; None if it is rejected."""
        assert peak.evidence
        traffic = max(self.site.profile.traffic, self._after_certain)
        strict = WITHOUT_TRAFFIC + max(SOUNDS_LIKE_A_VEHICLE - float(peak.evidence.logits[1]), 0)
        row, traits = self.site.compare(time_s, peak.evidence)
        threshold = traffic * IN_TRAFFIC + (1 - traffic) * strict
        logit = run(self._layers, row[None]).item()
        self._after_certain = 1.0 if logit > CERTAIN else self._after_certain * CERTAIN_KEPT
        candidate = ScoredCandidate(time_s, logit - threshold, traits)
        self.scored.append(candidate)
        margin = self.rule.logit(candidate) if self.rule else candidate.margin
        return round(sigmoid(margin + threshold), 3) if margin > 0 else None
