"""Classifying one pass."""

import filecmp
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from edge_node.classification.features.bands import SHORTEST_SAMPLES
from edge_node.classification.features.paper import PaperRecipe
from edge_node.classification.features.pooled import PooledRecipe
from edge_node.classification.model_file import Header, ModelFile
from edge_node.detection.counting_rule import CountingRule
from edge_node.detection.events import Excerpt
from roadside.arrays import Floats32
from roadside.errors import UserError
from roadside.labels import BACKGROUND, HEAVY, LIGHT, UNKNOWN
from roadside.site.sensors import Channel
from roadside.system.shipped import shipped

# The listener finds only peaks, and its gate lets through about this share of those that are no
# vehicle. So a pass is that much less likely to be `background` than a training clip was.
GATE_LEAK = 0.05


class VehicleHeader(Header):
    kind: Literal["vehicle"] = "vehicle"
    recipe: PooledRecipe | PaperRecipe = Field(discriminator="name")
    background_peaks: float = 1.0  # the share of `background` examples that rise and fall
    counting: CountingRule | None = None
    untaught: bool = False  # the starter's classifier, in a file that was taught only counting
    taught_on: tuple[str, ...] = ()  # the fingerprints of the recordings, if it is from one

    def rows(self, excerpt: Excerpt) -> Floats32 | None:
        """What the SVM reads of a pass, unless a channel is missing or too short."""
        channels = self.recipe.channels
        if any(len(excerpt.get(channel, ())) < SHORTEST_SAMPLES for channel in channels):
            return None
        return self.recipe.rows({channel: excerpt[channel] for channel in channels})


@dataclass(frozen=True, slots=True)
class ClassPrediction:
    """The likeliest class, or `unknown` with no probabilities.

    Unless the label is `background`, the probabilities are those of the vehicle classes alone.
    """

    label: str
    probabilities: dict[str, float]


class Model(ModelFile[VehicleHeader]):
    def __init__(self, path: Path | None) -> None:
        starter = shipped("models") / "starter.onnx"
        # By content, since `passby train` copies the starter for a node that it cannot train.
        # So the starter must never change: such a copy would become a trained model.
        is_shipped = not path or filecmp.cmp(path, starter, shallow=False)
        super().__init__(path or starter, VehicleHeader, is_known=is_shipped)
        self.is_starter = is_shipped or self.header.untaught
        self.counting = None if is_shipped else self.header.counting
        self.classes = (BACKGROUND, HEAVY, LIGHT) if is_shipped else self.header.classes

    @property
    def recipe(self) -> PooledRecipe | PaperRecipe:
        return self.header.recipe

    @property
    def channels(self) -> tuple[Channel, ...]:
        return self.recipe.channels

    @classmethod
    def starter(cls) -> Self:
        return cls(None)

    def require(self, given: Collection[str]) -> None:
        """Refuse to start if a channel that the model reads will never come."""
        for channel in self.channels:
            if channel not in given:
                remedy = f"Give a {channel} too, or use a model trained without one"
                raise UserError(self.path, f"reads the {channel}, and there is none", remedy)

    def classify(self, excerpt: Excerpt, *, gated: bool = True) -> ClassPrediction:
        """`gated` says that the listener took this for a pass. A clip has had no such test."""
        return self.classify_rows(self.header.rows(excerpt), gated=gated)

    def classify_rows(self, rows: Floats32 | None, *, gated: bool = True) -> ClassPrediction:
        """The same, from the header's `rows`, which may have been made in another process."""
        if rows is None:
            return ClassPrediction(UNKNOWN, {})
        by_row, novelty = self.run(rows)
        if not novelty[0] <= 1:  # also if it is not a number
            return ClassPrediction(UNKNOWN, {})
        shares = dict(zip(self.classes, self.recipe.decide(by_row).tolist(), strict=True))
        if gated and BACKGROUND in shares:
            shares[BACKGROUND] *= GATE_LEAK * self.header.background_peaks
        label = max(shares, key=shares.__getitem__)
        if label != BACKGROUND:
            shares.pop(BACKGROUND, None)
        total = sum(shares.values())
        return ClassPrediction(label, {name: share / total for name, share in shares.items()})
