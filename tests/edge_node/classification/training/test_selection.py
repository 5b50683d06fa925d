import numpy as np
import pytest
from sklearn.svm import SVC

from edge_node.classification.training.selection import (
    angle_importance,
    decision_gradients,
    genetic_selection,
    gradient_importance,
)

PLANTED = [3, 11, 17]


@pytest.fixture(scope="module")
def planted():
    """Three classes, each marked by one feature, among 21 features of noise."""
    codes = np.arange(240) % 3
    rows = np.random.default_rng(0).normal(size=(240, 24))
    rows[np.arange(240), np.take(PLANTED, codes)] += 2
    return rows, codes


@pytest.mark.parametrize("importance", [angle_importance, gradient_importance])
def test_a_ranking_puts_planted_features_first(planted, importance):
    assert sorted(np.argsort(-importance(*planted))[:3]) == PLANTED


def test_genetic_selection_keeps_planted_features_and_drops_noise(planted):
    kept = genetic_selection(*planted, held=np.arange(240) >= 120)
    assert set(PLANTED) <= set(kept)
    assert len(kept) <= 15


def test_gradients_match_finite_differences(planted):
    rows, codes = planted
    machine = SVC(gamma=0.05).fit(rows, codes == 0)
    decide, points = machine.decision_function, rows[:10]
    slopes = [(decide(points + step) - decide(points - step)) / 2e-5 for step in 1e-5 * np.eye(24)]
    np.testing.assert_allclose(decision_gradients(machine, points), np.transpose(slopes), atol=1e-6)
