"""A vehicle model by the default recipe, from band energies and labels."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from edge_node.features.bands import BandEnergies
from edge_node.features.pooled import Parts, PooledRecipe
from edge_node.model import VehicleHeader
from edge_node.training.export import export
from edge_node.training.folds import Indices
from edge_node.training.projection import Projection, Rows, principal_axes
from edge_node.training.svm import Search, Svm, train_svm
from roadside.errors import UserError
from roadside.site.sensors import Channel

# A channel is read if this share of the examples has it; the others are left out.
CHANNEL_SHARE = 0.9
BANK_WIDTH = 4
COMPONENTS = 36
LEVEL_WEIGHT = 4.0


@dataclass(frozen=True)
class Example:
    energies: BandEnergies
    label: str
    group: str  # examples of one group are never split between training and validation


@dataclass(frozen=True)
class Trained:
    content: bytes  # the ONNX file
    svm: Svm
    channels: tuple[Channel, ...]
    examples: int

    def summary(self) -> dict[str, object]:
        return {
            "examples": self.examples,
            "classes": self.svm.classes,
            "channels": self.channels,
            "setting": self.svm.setting._asdict(),
            "validation": asdict(self.svm.validation),
        }


def train_on_energies(
    examples: Sequence[Example],
    report: Callable[[float], None] = lambda share: None,
    *,
    level_intact: bool = True,
) -> Trained:
    """If the level is intact, validation decides whether the model reads it."""
    channels = common_channels([example.energies for example in examples])
    examples = [example for example in examples if example.energies.keys() >= set(channels)]
    lengths = [len(example.energies[channels[0]]) for example in examples]
    recipe = PooledRecipe(channels=channels, frames=int(np.quantile(lengths, 0.25)))
    rows = np.stack([recipe.pool(example.energies) for example in examples])
    layout = [recipe.parts(examples[0].energies, channel) for channel in channels]
    projectors = {"without level": partial(_project, layout, 0.0)}
    if level_intact:
        projectors["with level"] = partial(_project, layout, LEVEL_WEIGHT)
    labels, groups = [e.label for e in examples], [e.group for e in examples]
    svm = train_svm(
        rows, labels, groups, Search(projectors, least_gain=0.03, evenness=0.25), report
    )
    content = export(svm, VehicleHeader(classes=svm.classes, recipe=recipe), rows)
    return Trained(content, svm, channels, len(examples))


def common_channels(given: Sequence[Collection[Channel]]) -> tuple[Channel, ...]:
    counts = Counter(channel for channels in given for channel in channels)
    if not counts:
        raise UserError("the training set", "is empty", "Give labelled examples of two classes")
    enough = CHANNEL_SHARE * max(counts.values())
    return tuple(sorted((name for name in counts if counts[name] >= enough), reverse=True))


def _project(layout: list[Parts], level_weight: float, rows: Rows, codes: Indices) -> Projection:
    """For each channel: level, filter bank and PCA of the spectrum, and motion."""
    blocks, weights, start = [], [], 0
    for level, spectrum, motion in layout:
        spectra = rows[:, start + 1 : start + 1 + len(spectrum)]
        start += len(level) + len(spectrum) + len(motion)
        bank = np.add.reduceat(np.eye(len(spectrum)), range(0, len(spectrum), BANK_WIDTH), axis=1)
        axes = principal_axes(spectra)[0][:, : min(COMPONENTS, len(rows) // 8, len(spectrum) // 3)]
        blocks += [np.eye(1), np.hstack([bank, axes]), np.eye(len(motion))]
        weights += [level_weight] + [1.0] * (blocks[-2].shape[1] + len(motion))
    scaled = Projection.standardising(rows, block_diag(*blocks))
    return Projection(scaled.centre, scaled.matrix * weights)
