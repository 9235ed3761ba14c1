import numpy as np
import pytest
from fitting.simulated import table

from glassnet.fitting.kernel import _Likelihood, fit_kernel, hyperparameter_count
from glassnet.program.evaluation import evaluate
from glassnet.program.graph import Inputs

RANDOM = np.random.default_rng(0)


def fitted(function, rows=60, inputs=3, noise=0.0, **settings):
    X, y = table(function, rows, inputs, noise)
    return X, y - y.mean(), fit_kernel(X, (y - y.mean())[:, None], **settings)


@pytest.mark.parametrize("rows", [15, 45], ids=["in NumPy", "compiled"])
def test_the_gradient_matches_finite_differences(rows):
    likelihood = _Likelihood(
        RANDOM.normal(size=(rows, 3)), RANDOM.normal(size=(rows, 2)), RANDOM.uniform(1, 2, rows)
    )
    position = 0.5 * RANDOM.normal(size=hyperparameter_count(3))
    rises = [
        likelihood.loss_and_gradient(position + step)[0]
        - likelihood.loss_and_gradient(position - step)[0]
        for step in 1e-6 * np.eye(len(position))
    ]
    np.testing.assert_allclose(
        likelihood.loss_and_gradient(position)[1], np.divide(rises, 2e-6), atol=1e-6
    )


@pytest.mark.parametrize("rows", [30, 61], ids=["in NumPy", "compiled"])
def test_the_graph_is_the_kernel_that_was_fitted(rows):
    X, y, (kernel, _, residuals, variances, _) = fitted(
        lambda X: np.sin(X).prod(axis=1), rows, noise=0.05
    )
    covariances = kernel.covariances(X, X)
    np.testing.assert_allclose(covariances, evaluate(kernel.graph(Inputs(3), X), X), atol=1e-12)
    np.testing.assert_allclose(covariances.diagonal(), kernel.variances_at(X))
    precision = np.linalg.inv(covariances + kernel.noise * np.eye(len(X)))
    np.testing.assert_allclose(residuals[:, 0], precision @ y / precision.diagonal(), atol=1e-4)
    np.testing.assert_allclose(variances[:, 0], 1 / precision.diagonal(), rtol=1e-3)


def test_it_finds_the_noise_and_ignores_an_idle_input():
    kernel = fitted(lambda X: np.sin(2 * X[:, 0]) * X[:, 1], rows=120, noise=0.1)[2].kernel
    assert kernel.noise**0.5 == pytest.approx(0.1, rel=0.25)
    assert kernel.relevances[2] < 0.01 * kernel.relevances[:2].min()


def test_an_exact_additive_function_is_learnt_from_few_rows():
    _, y, result = fitted(lambda X: np.sin(X).sum(axis=1), rows=60, inputs=6)
    assert result.residuals.std() < 0.002 * y.std()


def test_a_shifted_prior_gives_another_kernel():
    shift = np.eye(hyperparameter_count(3))[-1]  # of the noise
    low, high = (
        fitted(lambda X: X[:, 0], 8, noise=0.3, prior_shift=size * shift)[2] for size in (-3, 3)
    )
    assert high.kernel.noise > 2 * low.kernel.noise


def test_only_a_noisy_function_gives_a_noisy_kernel():
    exact, noisy = (fitted(lambda X: np.sin(X[:, 0]), noise=noise)[2] for noise in (0, 0.3))
    assert (exact.kernel.is_noisy, noisy.kernel.is_noisy) == (False, True)
