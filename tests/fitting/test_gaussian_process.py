import numpy as np
import pytest
from fitting.simulated import hills, table

from glassnet.fitting.config import ProcessConfig
from glassnet.fitting.gaussian_process import fit_kernel, radial_basis_network

CONFIG = ProcessConfig()


@pytest.fixture(scope="module")
def fitted():
    X, y = table(rows=120, inputs=3)
    y = y[:, None] - y.mean()
    return X, y, fit_kernel(X, y, None, CONFIG)


def posterior_mean(kernel, X, y, points):
    covariances = kernel.covariances(X, X) + kernel.noise_variance * np.eye(len(X))
    return kernel.covariances(points, X) @ np.linalg.solve(covariances, y)


def test_the_kernel_finds_the_noise_and_the_idle_input(fitted):
    kernel = fitted[2].kernel
    assert np.sqrt(kernel.noise_variance) == pytest.approx(0.1, rel=0.3)
    assert kernel.inverse_lengths[2] < kernel.inverse_lengths[:2].min() / 3


def test_residuals_are_those_of_leaving_a_row_out(fitted):
    X, y, found = fitted
    expected = y[0] - posterior_mean(found.kernel, X[1:], y[1:], X[:1])[0]
    np.testing.assert_allclose(found.residuals[0], expected, rtol=1e-6)


def test_the_network_gives_the_posterior_mean(fitted):
    X, y, found = fitted
    network = radial_basis_network(
        found.kernel, (X, y, None), 180, "identity", CONFIG, np.random.default_rng(0)
    )
    points = table(inputs=3, seed=1)[0]
    given = network.predict(np.hstack([points, points**2]))
    assert (given - posterior_mean(found.kernel, X, y, points)).std() < 0.02
    assert (given[:, 0] - hills(points)).std() < 0.15


def test_no_unit_is_centred_on_a_row(fitted):
    X, y, found = fitted
    network = radial_basis_network(
        found.kernel, (X, y, None), 60, "identity", CONFIG, np.random.default_rng(0)
    )
    linear, quadratic = np.split(network.weights[0], 2)
    centers = (-linear / quadratic / 2).T
    assert np.abs(centers[:, None] - X).max(axis=2).min() > 1e-3
