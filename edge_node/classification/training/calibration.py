"""From an SVM's margins to probabilities: Platt's scaling, for any number of classes."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import log_softmax

from edge_node.classification.training.kernels import Rows
from roadside.arrays import Indices

# A margin of 1 against -1 is right about 98% of the time. Few examples leave the slope near here.
USUAL_SLOPE = 2.0
MIN_SLOPE = 0.1  # hardly better than a guess, but never the opposite of the margin
# Prior precisions: the slope and the offsets are nearly free, and one class's margin affects
# another class only on the evidence of many examples.
SLOPE_PRECISION, OFFSET_PRECISION, MIXING_PRECISION = 0.25, 0.25, 4.0


def calibrate(margins: Rows, codes: Indices, weights: Rows) -> tuple[Rows, Rows]:
    """The matrix and offsets that turn held-out margins, one for each class, into logits."""
    count = margins.shape[1]
    identity = np.eye(count)
    # A row for each class, since NumPy is slow to sum along many short rows.
    by_class, targets = margins.T.copy(), identity[codes].T.copy()
    # A class that could not be held out is no evidence against itself.
    unseen = np.where(targets.any(axis=1), 0.0, -1e3)
    precisions = np.repeat(
        [SLOPE_PRECISION, OFFSET_PRECISION, MIXING_PRECISION], [1, count, count**2]
    )

    def unpack(parameters: Rows) -> tuple[Rows, Rows]:
        mixing = parameters[1 + count :].reshape(count, count)
        return (USUAL_SLOPE + parameters[0]) * identity + mixing, parameters[1 : 1 + count]

    def cost(parameters: Rows) -> tuple[float, Rows]:
        matrix, offsets = unpack(parameters)
        logs = log_softmax(matrix.T @ by_class + (offsets + unseen)[:, None], axis=0)
        errors = (np.exp(logs) - targets) * weights
        by_matrix = by_class @ errors.T
        gradient = np.concatenate([[by_matrix.trace()], errors.sum(axis=1), by_matrix.ravel()])
        loss = -weights @ np.sum(logs * targets, axis=0) + precisions @ parameters**2 / 2
        return loss, gradient + precisions * parameters

    def fit(bounds: Bounds | None) -> tuple[Rows, Rows]:
        start = np.zeros(len(precisions))
        return unpack(minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x)

    matrix, offsets = fit(None)
    if np.array_equal(matrix.argmax(axis=1), np.arange(count)):
        return matrix, offsets
    # With very few examples, holding one out biases the SVM against its class. Reading margins
    # backwards would then score well here, and invert the finished model.
    free = np.r_[np.full(count, np.inf), np.zeros(count**2)]
    return fit(Bounds(np.r_[MIN_SLOPE - USUAL_SLOPE, -free], np.r_[np.inf, free]))
