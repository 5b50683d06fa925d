"""The three ways in which Cao Wei (2010) chooses features."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np
from sklearn.svm import SVC

from edge_node.classification.training.kernels import Rows, kernel_matrix, total_variance
from edge_node.classification.training.svm import unchecked
from roadside.arrays import Flags, Indices

POPULATION, CROSSOVER = 10, 0.85  # as published
# The paper gives neither. On planted features, fitness has stopped rising by then.
GENERATIONS = 40
MARGIN_EPSILON = 0.2
ROUGH_TOLERANCE = 0.1  # of a margin: enough to compare SVMs, in 40% of libsvm's steps


def genetic_selection(rows: Rows, codes: Indices, held: Flags, seed: int = 0) -> Indices:
    """The features with which an SVM does best on the `held` rows, by a genetic algorithm."""
    random, length = np.random.default_rng(seed), rows.shape[1]
    order = held.argsort(kind="stable")
    rows, codes, split = rows[order], codes[order], int((~held).sum())

    @cache  # a child is often like a parent
    def fitness(gene: bytes) -> float:
        return _accuracy(rows, codes, split, np.frombuffer(gene, bool))

    genes = random.random((POPULATION, length)) < 0.5
    scores = np.array([fitness(gene.tobytes()) for gene in genes])
    for _ in range(GENERATIONS):
        children = genes[random.permutation(POPULATION)]
        for pair in children.reshape(-1, 2, length):
            if random.random() < CROSSOVER:
                cut = random.integers(1, length)
                pair[:, cut:] = pair[::-1, cut:].copy()
        children ^= random.random(children.shape) < 1 / length
        genes = np.vstack([genes, children])
        scores = np.append(scores, [fitness(child.tobytes()) for child in children])
        # The fittest of both generations survive; of equals, those with fewer features.
        survivors = np.lexsort((genes.sum(axis=1), -scores))[:POPULATION]
        genes, scores = genes[survivors], scores[survivors]
    return np.flatnonzero(genes[0])


def _accuracy(rows: Rows, codes: Indices, split: int, gene: Flags) -> float:
    """Of an SVM that is trained on the rows before `split`, on the others."""
    if not gene.any():
        return 0.0
    points = rows[:, gene]
    kernel = kernel_matrix("gaussian", 1 / total_variance(points), points, points[:split])
    with unchecked():
        svc = SVC(kernel="precomputed", tol=ROUGH_TOLERANCE).fit(kernel[:split], codes[:split])
        return float(np.mean(svc.predict(kernel[split:]) == codes[split:]))


def angle_importance(rows: Rows, codes: Indices) -> Rows:
    """The L-J ranking of Hermes and Buhmann: 1 if an axis lies along the gradient, 0 if across."""
    angles = [np.arccos(units).mean(axis=0) for units in _margin_gradients(rows, codes)]
    return 1 - np.mean(angles, axis=0) / (np.pi / 2)


def gradient_importance(rows: Rows, codes: Indices) -> Rows:
    """The paper's improved ranking, which sums the unit gradients and skips the angles."""
    sums = [units.sum(axis=0) for units in _margin_gradients(rows, codes)]
    return np.mean([total / (total.sum() or 1) for total in sums], axis=0)


def decision_gradients(svc: SVC, points: Rows) -> Rows:
    """The gradient of a two-class Gaussian SVM's decision function at each point."""
    weighted = kernel_matrix("gaussian", svc.gamma, points, svc.support_vectors_)
    weighted *= svc.dual_coef_
    return 2 * svc.gamma * (weighted @ svc.support_vectors_ - weighted.sum(1)[:, None] * points)


def _margin_gradients(rows: Rows, codes: Indices) -> Iterator[Rows]:
    """For each pair of classes, the absolute unit gradients at the rows near the margin."""
    for pair in combinations(np.unique(codes), 2):
        inside = np.isin(codes, pair)
        points = rows[inside].astype(np.float64)
        svc = SVC(gamma=1 / total_variance(points)).fit(points, codes[inside])
        off_margin = np.abs(np.abs(svc.decision_function(points)) - 1)
        near = off_margin <= max(MARGIN_EPSILON, off_margin.min())
        gradients = np.abs(decision_gradients(svc, points[near]))
        yield gradients / (np.linalg.norm(gradients, axis=1, keepdims=True) + 1e-30)
