"""A model from labelled clips."""

from collections.abc import Iterable, Sequence

import numpy as np

from edge_node.classification.features.bands import BandEnergies, band_energies
from edge_node.classification.training.folds import encode
from edge_node.classification.training.paper import Clip, Method, train_as_published
from edge_node.classification.training.trained import Trained
from edge_node.classification.training.vehicles import Example, train_on_energies
from edge_node.detection.events import Excerpt
from passby.offline.clips import read_clips
from passby.offline.examples import Listed, subsample
from passby.offline.feedback import QUIET, Feedback

# Nine of ten normalised clips peak within this ratio, even once resampled (IDMT-Traffic: 1.34).
NORMALISED_RATIO = 1.6
# The paper's recipes need the sound itself, which takes 60 kB for each clip and channel.
MOST_CLIPS_IN_MEMORY = 10_000


def train_on_listed(listed: Sequence[Listed], method: Method | None, feedback: Feedback) -> Trained:
    """By one of the paper's methods, or else by the default recipe."""
    reading, training = feedback.stage(0, 0.5), feedback.stage(0.5, 1)
    if method:
        return train_as_published(read_labelled(listed, reading), method, training.progress)
    encode([clip.label for clip in listed])  # refuses bad labels before the long read
    return _train_default_recipe(read_clips(listed, _energies_and_peak, reading), training)


def train_on_clips(clips: Sequence[Clip], method: Method | None = None) -> Trained:
    """The same, on clips that are in memory."""
    if method:
        return train_as_published(clips, method)
    measured = ((clip, _energies_and_peak(clip.excerpt)) for clip in clips)
    return _train_default_recipe(measured, QUIET)


def read_labelled(listed: Sequence[Listed], feedback: Feedback = QUIET) -> list[Clip]:
    """As many as fit in memory as sound."""
    read = read_clips(subsample(listed, MOST_CLIPS_IN_MEMORY), dict, feedback)
    return [Clip(excerpt, clip.label, clip.group) for clip, excerpt in read]


def _energies_and_peak(excerpt: Excerpt) -> tuple[BandEnergies, float]:
    return band_energies(excerpt), max(float(np.ptp(samples)) for samples in excerpt.values())


def _train_default_recipe(
    measured: Iterable[tuple[Listed | Clip, tuple[BandEnergies, float]]], feedback: Feedback
) -> Trained:
    examples, peaks = [], []
    for clip, (energies, peak) in measured:
        examples.append(Example(energies, clip.label, clip.group))
        peaks.append(peak)
    return train_on_energies(examples, feedback.progress, level_intact=not _normalised(peaks))


def _normalised(peaks: Sequence[float]) -> bool:
    """The level of such clips may still differ by class, but not as that of live sound does."""
    low, high = np.quantile(peaks, [0.05, 0.95])
    return bool(high < NORMALISED_RATIO * low)
