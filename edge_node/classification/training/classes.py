"""The classes in a training set, and whether a model can be made of them."""

from collections.abc import Sequence

import numpy as np

from roadside.arrays import Indices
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
