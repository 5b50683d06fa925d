"""What a tally can teach the gate: a correction of its decision, with five numbers."""

from typing import NamedTuple

from pydantic import BaseModel

# The gate's network has heard only made-up roads, so a tally may overrule even a certain answer.
MAX_MARGIN = 4.0


class Traits(NamedTuple):
    """How a candidate differs from the site's usual pass. Stored, so the scales must not change."""

    quieter: float  # in steps of 5 dB, or 0 if it is louder: a road further away
    unlike: float  # the log of its spectrum's distance over the usual one: a local machine
    beside: float  # 0 to 1, how close behind a likely pass it is: a ragged pass, or a follower


class ScoredCandidate(NamedTuple):
    time_s: float
    margin: float  # the gate's logit over its threshold
    traits: Traits

    @property
    def terms(self) -> tuple[float, ...]:
        """What the weights of a rule multiply."""
        return min(max(self.margin, -MAX_MARGIN), MAX_MARGIN), 1.0, *self.traits


class CountingRule(BaseModel, frozen=True, allow_inf_nan=False):
    """The default weights leave the gate's decision as it is."""

    weights: tuple[float, float, float, float, float] = (1.0, 0.0, 0.0, 0.0, 0.0)

    def logit(self, candidate: ScoredCandidate) -> float:
        return sum(a * b for a, b in zip(self.weights, candidate.terms, strict=True))
