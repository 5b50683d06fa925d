import numpy as np
import pytest

from central_hub.trajectories.solvers import SOLVERS, half_threshold, lower_bound, solve_half


def planted(problems=20, columns=60, length=40, nonzeros=4):
    random = np.random.default_rng(0)
    atoms = random.normal(size=(problems, columns, length))
    atoms /= np.linalg.norm(atoms, axis=2, keepdims=True)
    x = np.zeros((problems, columns))
    x[:, :nonzeros] = random.uniform(1, 2, (problems, nonzeros))
    x = random.permuted(x * random.choice([-1, 1], x.shape), axis=1)
    return atoms, (x[:, None] @ atoms)[:, 0], x


@pytest.mark.parametrize("t", [0.01, 0.5, 2.0])
def test_half_thresholding_finds_the_minimum_that_brute_force_does(t):
    z, grid = np.linspace(-3, 3, 100), np.arange(-6000, 6001) / 2000
    costs = (grid - z[:, None]) ** 2 + t * np.sqrt(np.abs(grid))
    assert half_threshold(z, t) == pytest.approx(grid[costs.argmin(axis=1)], abs=5e-4)


@pytest.mark.parametrize("solver", ["half", "reweighted"])
def test_a_planted_sparse_answer_is_recovered(solver):
    atoms, targets, x = planted()
    found = SOLVERS[solver](atoms, targets, 0.1)
    assert ((found != 0) == (x != 0)).all()
    assert found == pytest.approx(x, abs=0.1)


def test_a_planted_answer_is_recovered_from_its_sparsity_alone():
    atoms, targets, x = planted()
    found = solve_half(atoms, targets, 0.0, nonzeros=4)
    assert (np.count_nonzero(found, axis=1) == 4).all()
    assert np.mean(np.abs(found - x).max(axis=1) < 0.02) >= 0.9  # a few end in a local minimum


def test_a_lower_p_gives_fewer_nonzeros_in_noise():
    atoms, targets, _ = planted()
    targets += np.random.default_rng(1).normal(0, 0.05, targets.shape)
    half, l1, l2 = (np.count_nonzero(SOLVERS[s](atoms, targets, 0.1)) for s in ("half", "l1", "l2"))
    assert 20 * 4 <= half < l1 < l2


def test_l1_meets_its_conditions_of_optimality():
    atoms, targets, _ = planted()
    x = SOLVERS["l1"](atoms, targets, 0.1)
    slopes = 2 * (atoms @ (targets - (x[:, None] @ atoms)[:, 0])[:, :, None])[:, :, 0]
    assert slopes[x != 0] == pytest.approx(0.1 * np.sign(x[x != 0]), abs=0.005)


def test_the_lower_bound_is_just_under_the_least_local_minimum():
    z, grid = np.linspace(0, 2, 400)[:, None], np.linspace(1e-4, 2, 4000)
    costs = (grid - z) ** 2 + np.sqrt(grid)
    minima = (costs[:, 1:-1] < costs[:, :-2]) & (costs[:, 1:-1] < costs[:, 2:])
    least = grid[1:-1][minima.any(axis=0)].min()
    assert 0.8 * least < lower_bound(1.0, np.ones(1), np.ones(1), np.ones(1))[0] <= least


def test_a_problem_has_the_same_answer_alone_as_in_a_stack():
    atoms, targets, _ = planted()
    alone = solve_half(atoms[3:4], targets[3:4], 0.1)
    assert alone[0] == pytest.approx(solve_half(atoms, targets, 0.1)[3])
