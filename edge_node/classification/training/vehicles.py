"""A vehicle model by the default recipe, from band energies and labels.

The constants were chosen on held-out days and sites of IDMT-Traffic's training split, on
Tampere's recordists and on simulated clips.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import block_diag, eigh

from edge_node.classification.features.bands import EDGES, BandEnergies
from edge_node.classification.features.pooled import LEVEL_FROM_BAND, Parts, PooledRecipe
from edge_node.classification.model import VehicleHeader
from edge_node.classification.training.export import export
from edge_node.classification.training.kernels import Projection, Rows
from edge_node.classification.training.svm import Search, train_svm
from edge_node.classification.training.trained import Trained, common_channels
from roadside.arrays import Indices
from roadside.labels import BACKGROUND
from roadside.site.sensors import Channel

BANK_BANDS = 4  # how many bands make one filter of the bank
# The spread that each kind of dimension is given, where a principal component has 1.
BANK_WEIGHT, MOTION_WEIGHT, HARMONICS_WEIGHT = 0.7, 1.0, 0.8
LEVEL_WEIGHTS = {"with level": 3.0, "led by level": 7.0}
# What says nothing of the class, as variances of log power: the noise in a single FFT bin,
# and a microphone's or a road's frequency response, which is smooth over an octave.
NOISE_VARIANCE, RESPONSE_VARIANCE = 1.5, 0.4
# Level ties a model to one gain, so it must lower the loss by this share.
LEVEL_GAIN = 0.03
# A step towards equal class shares, since the mix differs from hour to hour and road to road.
EVENNESS = 0.25
PEAK_RATIO = 1.3  # about the least rise and fall that the detector takes for a pass


@dataclass(frozen=True)
class Example:
    energies: BandEnergies
    label: str
    group: str  # examples of one group are never split between training and validation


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
    layout = {channel: recipe.parts(examples[0].energies, channel) for channel in channels}
    level_weights = {"without level": 0.0} | (LEVEL_WEIGHTS if level_intact else {})
    projectors = {name: partial(_project, layout, weight) for name, weight in level_weights.items()}
    search = Search(projectors, least_gain=LEVEL_GAIN, evenness=EVENNESS)
    labels = [example.label for example in examples]
    svm = train_svm(rows, labels, [example.group for example in examples], search, report)
    peaks = [_peaks(each.energies, channels[0]) for each in examples if each.label == BACKGROUND]
    share = (sum(peaks) + 1) / (len(peaks) + 1)
    header = VehicleHeader(classes=svm.classes, recipe=recipe, background_peaks=share)
    return Trained(export(svm, header, rows), svm, channels, len(examples))


def _peaks(energies: BandEnergies, channel: Channel) -> bool:
    powers = energies[channel][:, LEVEL_FROM_BAND[channel] :].sum(axis=1)
    first, middle, last = (third.mean() for third in np.array_split(powers, 3))
    return bool(middle > PEAK_RATIO * max(first, last))


def _project(
    layout: dict[Channel, Parts], level_weight: float, rows: Rows, codes: Indices
) -> Projection:
    """For each channel: level, filter bank and PCA of the spectrum, motion and harmonics."""
    ends = np.cumsum([len(part) for parts in layout.values() for part in parts])
    columns = iter(np.split(rows, ends, axis=1))
    blocks = []
    for channel in layout:
        level, spectra, motion, harmonics = (next(columns) for _ in Parts._fields)
        count = spectra.shape[1]
        bank = np.add.reduceat(np.eye(count), range(0, count, BANK_BANDS), axis=1)
        filters = BANK_WEIGHT * Projection.standardising(spectra, bank).matrix
        blocks += [
            level_weight * Projection.standardising(level).matrix,
            np.hstack([filters, _components(spectra, channel)]),
            MOTION_WEIGHT * Projection.standardising(motion).matrix,
            HARMONICS_WEIGHT * Projection.standardising(harmonics).matrix,
        ]
    return Projection(rows.mean(axis=0), block_diag(*blocks).astype(np.float32))


def _components(spectra: Rows, channel: Channel) -> Rows:
    """Oriented PCA: the axes that vary most, relative to noise and frequency response.

    Plain PCA spends its first axes on the tilt of the spectrum, which mostly tells the site.
    """
    edges = EDGES[channel]
    octaves = np.log2(edges[1:] + edges[:-1])
    response = RESPONSE_VARIANCE * np.exp(-(np.subtract.outer(octaves, octaves) ** 2) / 2)
    nuisance = response + np.diag(NOISE_VARIANCE / np.diff(edges))
    covariance = np.cov(spectra, rowvar=False)
    kept = len(covariance) // 3
    shares, axes = eigh(covariance, covariance + nuisance)
    shares, axes = np.maximum(shares[-kept:], 1e-6), axes[:, -kept:]
    return axes * np.sqrt(shares / np.mean(shares**2))
