"""Naming the class of one pass."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from edge_node.features.bands import SHORTEST_SAMPLES
from edge_node.features.pooled import PooledRecipe
from edge_node.hearing.events import Excerpt
from edge_node.model_file import Header, ModelFile
from roadside.labels import UNKNOWN
from roadside.shipped import shipped


class VehicleHeader(Header):
    kind: Literal["vehicle"] = "vehicle"
    recipe: PooledRecipe


@dataclass(frozen=True, slots=True)
class Verdict:
    """The likeliest class, which may be `background`; or `unknown`, with no probabilities."""

    label: str
    probabilities: dict[str, float]


class Model:
    def __init__(self, path: Path) -> None:
        self._file = ModelFile(path, VehicleHeader)
        self.path = path
        self.recipe = self._file.header.recipe
        self.classes = self._file.header.classes
        self.channels = self.recipe.channels

    @classmethod
    def starter(cls) -> Self:
        return cls(shipped("models") / "starter.onnx")

    def classify(self, excerpt: Excerpt) -> Verdict:
        if any(len(excerpt.get(channel, ())) < SHORTEST_SAMPLES for channel in self.channels):
            return Verdict(UNKNOWN, {})
        rows = self.recipe.rows({channel: excerpt[channel] for channel in self.channels})
        [probabilities], [strangeness] = self._file.run(rows)
        if not strangeness <= 1:  # also if it is not a number
            return Verdict(UNKNOWN, {})
        label = self.classes[probabilities.argmax()]
        return Verdict(label, dict(zip(self.classes, probabilities.tolist(), strict=True)))
