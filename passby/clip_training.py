"""A model from labelled clips."""

from collections.abc import Sequence

import numpy as np

from edge_node.features.bands import band_energies
from edge_node.training.vehicles import Example, Trained, train_on_energies
from passby.clips import read_excerpts
from passby.examples import Listed
from passby.terminal import progress

# Clips that were each normalised peak within this range, even once resampled.
NORMALISED_PEAK = (0.4, 1.3)
NORMALISED_SHARE = 0.7


def train_on_clips(clips: Sequence[Listed]) -> Trained:
    examples, peaks = [], []
    with progress("Reading clips") as report:
        for clip, excerpt in read_excerpts(clips, report):
            examples.append(Example(band_energies(excerpt), str(clip.label), clip.group))
            peaks.append(max(np.ptp(samples) / 2 for samples in excerpt.values()))
    with progress("Training") as report:
        return train_on_energies(examples, report, level_intact=not _normalised(peaks))


def _normalised(peaks: Sequence[float]) -> bool:
    """What is left of such clips' level may tell classes apart, but no live sound has it."""
    low, high = NORMALISED_PEAK
    return bool(np.mean([low < peak < high for peak in peaks]) > NORMALISED_SHARE)
