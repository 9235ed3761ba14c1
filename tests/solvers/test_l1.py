"""The L1 penalty, against a step in NumPy and against scikit-learn's lasso."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso

from glassnet import InputError, Network, train
from glassnet.network.network import penalties
from glassnet.solvers.run import Run
from glassnet.solvers.settings import settings_for

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(64, 5))
Y = X @ [[2.0], [-1.0], [0.0], [0.02], [0.0]] + 3 + RANDOM.normal(0, 0.1, (64, 1))


def trained(network, solver, **given):
    return Run(network, (X, Y, None), settings_for(solver, given)).complete()


@pytest.mark.parametrize("batch_size", [1, 64])
def test_sgd_is_the_proximal_gradient_method(batch_size):
    fast, slow, rate, l1 = Network([5, 4, 1]), Network([5, 4, 1]), 0.02, 0.5
    trained(fast, "sgd", learning_rate=rate, l1=l1, batch_size=batch_size, shuffle=False, epochs=5)
    for first in list(range(0, len(X), batch_size)) * 5:
        rows = slice(first, first + batch_size)
        moved = slow.parameters - rate * slow.gradient(X[rows], Y[rows])
        slow.parameters = np.sign(moved) * np.maximum(np.abs(moved) - rate * penalties(slow, l1), 0)
    assert (slow.parameters == 0).any()
    assert_allclose(fast.parameters, slow.parameters, atol=1e-12)


@pytest.mark.parametrize(
    ("solver", "given"), [("sgd", {}), ("sgd", {"momentum": 0.9}), ("adam", {})], ids=str
)
def test_a_linear_network_ends_at_the_lasso_solution(solver, given):
    network = Network([5, 1])
    settings = {"l1": 0.2, "learning_rate": 0.02, "batch_size": 64, "epochs": 2000}
    train(network, X, Y, solver=solver, **settings, **given)
    lasso = Lasso(alpha=0.1, tol=1e-12).fit(X, Y[:, 0])  # its squared error has a factor ½
    assert_allclose(network.parameters, [*lasso.coef_, lasso.intercept_], atol=1e-6)
    assert_array_equal(network.parameters[2:5], 0)


def test_adam_shrinks_a_weight_with_no_gradient_by_the_learning_rate():
    network = Network([5, 1])
    before, settings = network.weights[0].copy(), {"l1": 0.1, "epochs": 1, "batch_size": 64}
    Run(network, (0 * X, Y, None), settings_for("adam", settings)).complete()
    assert_allclose(np.abs(before) - np.abs(network.weights[0]), 0.001, rtol=1e-5)


def test_the_penalty_counts_for_stopping_but_is_not_in_the_loss():
    network = Network([5, 1])
    loss, objective = trained(network, "sgd", l1=0.2, epochs=3, patience=10).log[-1]
    assert objective - loss == pytest.approx(0.2 * np.abs(network.weights[0]).sum())


@pytest.mark.parametrize("solver", ["rprop", "lbfgs", "lm", "bayes"])
def test_the_other_solvers_refuse_it(solver):
    with pytest.raises(InputError, match="cannot use l1"):
        train(Network([5, 1]), X, Y, solver=solver, l1=0.1)
