"""A model from labelled clips."""

from collections.abc import Iterable, Sequence

import numpy as np

from edge_node.features.bands import band_energies
from edge_node.training.folds import even_sample
from edge_node.training.paper import Clip, Method, train_as_published
from edge_node.training.svm import encode
from edge_node.training.trained import Trained
from edge_node.training.vehicles import Example, train_on_energies
from passby.clips import Report, read_excerpts
from passby.examples import Listed

# Nine in ten normalised clips peak within this ratio, even once resampled (IDMT-Traffic: 1.34).
NORMALISED_RATIO = 1.6
# The paper's recipes need the sound itself, which takes 60 kB for each clip and channel.
MOST_HELD_AS_SOUND = 10_000


def read_labelled(listed: Sequence[Listed], report: Report) -> Iterable[Clip]:
    encode([str(clip.label) for clip in listed])  # refuses bad labels before the long read
    read = read_excerpts(listed, report)
    return (Clip(excerpt, str(clip.label), clip.group) for clip, excerpt in read)


def thinned(listed: Sequence[Listed]) -> list[Listed]:
    """As many as fit in memory as sound."""
    _, codes = encode([str(clip.label) for clip in listed])
    return [listed[index] for index in even_sample(codes, MOST_HELD_AS_SOUND)]


def train_on_clips(
    clips: Iterable[Clip], method: Method | None = None, report: Report = lambda share: None
) -> Trained:
    """By one of the paper's methods, or else by the default recipe."""
    if method:
        return train_as_published(list(clips), method, report)
    examples, peaks = [], []
    for clip in clips:
        examples.append(Example(band_energies(clip.excerpt), clip.label, clip.group))
        peaks.append(max(float(np.ptp(samples)) for samples in clip.excerpt.values()))
    return train_on_energies(examples, report, level_intact=not _normalised(peaks))


def _normalised(peaks: Sequence[float]) -> bool:
    """What is left of such clips' level may tell classes apart, but no live sound has it."""
    low, high = np.quantile(peaks, [0.05, 0.95])
    return bool(high < NORMALISED_RATIO * low)
