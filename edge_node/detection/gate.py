"""Decides which of a microphone's candidates are passes. See models/detector.md."""

from collections import deque
from collections.abc import Callable

from edge_node.detection.candidates import PassNetwork
from edge_node.detection.counting_rule import CountingRule, ScoredCandidate
from edge_node.detection.pair.networks import CurveNetworks
from edge_node.detection.peaks import Peak
from edge_node.detection.site_profile import SiteContext
from roadside.arrays import Floats32

# From a row of `SiteContext.compare` to the logit that the candidate is a vehicle of its own.
GateNetwork = Callable[[Floats32], float]

# The logit that a candidate needs: with no traffic heard, and with a fully trusted profile. A false
# vote costs most on an empty road. In traffic some vehicles always hide, so doubt counts for one.
# Chosen on two hours of a real road, and on other sounds.
THRESHOLDS = (0.5, -0.7)


class Gate:
    """It learns its site's passes, so each node or recording needs its own."""

    def __init__(
        self,
        network: PassNetwork,
        gate_network: GateNetwork,
        name: str,
        curve_networks: Callable[[], CurveNetworks],
    ) -> None:
        self.name = name  # changes whenever the pass network does
        self.network = network
        self.curve_networks = curve_networks  # only a pair loads them
        self.site = SiteContext()
        self.rule: CountingRule | None = None  # what a tally has taught
        # The latest candidates, rejected ones too, for whoever wants to take them from the left.
        self.scored: deque[ScoredCandidate] = deque(maxlen=256)
        self._gate_network = gate_network

    def accepts(self, time_s: float, peak: Peak) -> bool:
        assert peak.evidence
        trust, (without_traffic, in_traffic) = self.site.profile.trust, THRESHOLDS
        row, traits = self.site.compare(time_s, peak.evidence)
        threshold = without_traffic + trust * (in_traffic - without_traffic)
        candidate = ScoredCandidate(time_s, self._gate_network(row) - threshold, traits)
        self.scored.append(candidate)
        return (self.rule.logit(candidate) if self.rule else candidate.margin) > 0
