"""A training set's classes, and which examples to hold out. A group is never on both sides."""

from collections.abc import Sequence

import numpy as np

from roadside.arrays import Flags, Indices
from roadside.errors import UserError

MAX_CLASSES, LONGEST_LABEL = 64, 100  # what a vote can carry
MIN_IN_CLASS = 3


def encode(labels: Sequence[str]) -> tuple[tuple[str, ...], Indices]:
    """The classes, and each label's index among them, if an SVM can be trained on these."""
    names, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    classes = tuple(names.tolist())
    if len(classes) > MAX_CLASSES:
        cause = f"has {len(classes)} different labels, and a model takes {MAX_CLASSES}"
        raise UserError("the training set", cause, "Label by class, not by example")
    if len(longest := max(classes, key=len, default="")) > LONGEST_LABEL:
        cause = f"has a label of {len(longest)} characters, {longest[:20]!r}..."
        raise UserError("the training set", cause, f"Keep labels within {LONGEST_LABEL}")
    if np.sum(counts >= MIN_IN_CLASS) < 2:
        found = ", ".join(f"{count} {name}" for name, count in zip(classes, counts, strict=True))
        remedy = f"Give at least {MIN_IN_CLASS} examples each of two classes"
        raise UserError("the training set", f"has only {found}", remedy)
    return classes, codes


def assign_folds(codes: Indices, groups: Indices, count: int) -> Indices:
    """Each example's fold. Groups are assigned in turn, by their rarest class, to spread it."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rank = np.bincount(codes).argsort(kind="stable").argsort()
    rarest = np.full(len(sizes), len(rank))
    np.minimum.at(rarest, groups, rank[codes])
    return (np.lexsort((-sizes, rarest)).argsort() % count)[groups]


def hold_out(codes: Indices, groups: Sequence[object], count: int) -> tuple[list[Flags], bool]:
    """The examples that each fold holds out, and whether those are whole groups.

    They are single examples only if no two classes could otherwise be held out at all.
    """
    folds = _fold_masks(codes, np.unique(list(map(str, groups)), return_inverse=True)[1], count)
    if folds and len(np.unique(codes[np.any(folds, axis=0)])) > 1:
        return folds, True
    return _fold_masks(codes, np.arange(len(codes)), count), False


def _fold_masks(codes: Indices, groups: Indices, count: int) -> list[Flags]:
    """A group that a class cannot do without stays on the training side."""
    assigned = assign_folds(codes, groups, count)
    folds = []
    for fold in range(count):
        held = assigned == fold
        untrained = ~np.isin(codes, codes[~held])
        held &= ~np.isin(groups, groups[untrained])
        if held.any():
            folds.append(held)
    return folds


def even_sample(codes: Indices, most: int) -> Indices:
    """Up to `most` examples in their order, subsampling the commonest classes first."""
    by_class, places = _places_in_class(codes, np.random.default_rng(0).permutation(len(codes)))
    return np.sort(by_class[places.argsort(kind="stable")[:most]])


def one_in(step: int, codes: Indices) -> Indices:
    """Of each class, its first example and every `step`th after that."""
    by_class, places = _places_in_class(codes, np.arange(len(codes)))
    return np.sort(by_class[places % step == 0])


def _places_in_class(codes: Indices, order: Indices) -> tuple[Indices, Indices]:
    """The examples by class and then in that order, and the place of each within its class."""
    by_class = order[codes[order].argsort(kind="stable")]
    return by_class, np.arange(len(codes)) - codes[by_class].searchsorted(codes[by_class])
