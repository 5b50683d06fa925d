"""Fits the networks with AdamW. scikit-learn has neither of the two losses."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from roadside.arrays import Floats32

# From a batch's outputs and targets to the loss's gradient at each output.
Gradient = Callable[[Floats32, Floats32], Floats32]
_HIDDEN = (128, 64, 32)
_BATCH = 256
_RATE = 1.5e-3


def vehicle_gradient(outputs: Floats32, targets: Floats32) -> Floats32:
    """Cross-entropy, and for vehicles the Huber loss of middle and slope."""
    gradient = (outputs - targets).clip(-0.3, 0.3) * targets[:, :1] * np.float32([0, 4, 1])
    gradient[:, 0] = expit(outputs[:, 0]) - targets[:, 0]
    return gradient


def slope_gradient(outputs: Floats32, targets: Floats32) -> Floats32:
    """The log-likelihood of a Laplace distribution, as a few errors are large."""
    errors, scales = outputs[:, 0] - targets[:, 0], np.exp(outputs[:, 1]) / 2**0.5
    return np.column_stack((np.sign(errors) / scales, 1 - abs(errors) / scales))


def fit(
    inputs: Floats32,
    targets: Floats32,
    widths: Sequence[int],
    gradient: Gradient,
    epochs: int,
    decay: float,
) -> list[Floats32]:
    random = np.random.default_rng(0)
    layers = [
        random.normal(0, rows**-0.5, (rows + 1, columns)).astype(np.float32)
        for rows, columns in itertools.pairwise((inputs.shape[1], *widths))
    ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    count = len(inputs) // _BATCH
    orders = (random.permutation(count * _BATCH).reshape(count, -1) for _ in range(epochs))
    for step, batch in enumerate(itertools.chain.from_iterable(orders), start=1):
        values = [inputs[batch].astype(np.float32)]
        for layer in layers[:-1]:
            values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
        error = gradient(values[-1] @ layers[-1][:-1] + layers[-1][-1], targets[batch])
        rate = _RATE * min(step / 300, 1) * (1 - step / count / epochs)
        for layer, value, mean, square in reversed(
            [*zip(layers, values, means, squares, strict=True)]
        ):
            change = np.vstack((value.T @ error, error.sum(axis=0)))
            if layer is not layers[0]:
                error = error @ layer[:-1].T * (value > 0)
            mean += 0.1 * (change - mean)
            square += 0.005 * (change**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-6) + decay * layer)
            # Or the weights of an unused unit shrink to subnormal numbers, which are slow.
            if step % 100 == 0:
                for array in (layer, mean, square):
                    array += np.float32(1e-10) * (abs(array) < 1e-10)
    return layers


def train_networks(
    patches: Floats32, vehicles: Floats32, views: Floats32, changes: Floats32
) -> dict[str, np.ndarray]:
    """Each layer by its name in the model's file."""
    networks = {
        "vehicle": fit(patches, vehicles, (*_HIDDEN, 3), vehicle_gradient, epochs=8, decay=0.6),
        "slope": fit(views, changes, (*_HIDDEN, 2), slope_gradient, epochs=10, decay=0.3),
    }
    return {
        f"{name}{number}": layer.astype(np.float16)
        for name, layers in networks.items()
        for number, layer in enumerate(layers)
    }
