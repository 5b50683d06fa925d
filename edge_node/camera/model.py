"""Classifying the congestion level of one still."""

from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from pydantic import Field

from edge_node.camera.recipes import DefaultRecipe, PhogRecipe
from edge_node.camera.still import Region, Still, read_still
from edge_node.camera.views import KnownViews
from edge_node.camera.visibility import VisibilityLimits
from edge_node.classification.model_file import Header, ModelFile
from roadside.arrays import Floats32
from roadside.labels import UNKNOWN


class CongestionHeader(Header):
    kind: Literal["congestion"] = "congestion"
    recipe: DefaultRecipe | PhogRecipe = Field(discriminator="name")
    region: Region
    sight: VisibilityLimits
    views: KnownViews = KnownViews()

    def read(self, source: Path | BinaryIO, name: object) -> Still:
        return read_still(source, name, self.region, self.recipe.SIZE)

    def features(self, still: Still) -> Floats32 | str:
        """The still's features, or why it has none."""
        return self.sight.problem(still) or self.views.problem(still) or self.recipe.row(still)


class CongestionPrediction(NamedTuple):
    label: str
    probabilities: dict[str, float]
    problem: str | None = None  # why the label is `unknown`


class CongestionModel(ModelFile[CongestionHeader]):
    def __init__(self, path: Path) -> None:
        super().__init__(path, CongestionHeader)

    def classify(self, features: Floats32 | str) -> CongestionPrediction:
        """Takes what the header's `features` gave, which may have run in another process."""
        if isinstance(features, str):
            return CongestionPrediction(UNKNOWN, {}, features)
        [shares], _ = self.run(features[None])
        probabilities = dict(zip(self.header.classes, shares.tolist(), strict=True))
        return CongestionPrediction(self.header.classes[shares.argmax()], probabilities)
