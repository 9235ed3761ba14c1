import numpy as np
import pytest
from fitting.simulated import hills, table

from glassnet.fitting.kernel import fit_kernel
from glassnet.fitting.kernel_machine import KernelUnits, Posterior, SparsePosterior

NEW = table(seed=1)[0]


def machine(X, y, most=5_000):
    fitted = fit_kernel(X, y[:, None])
    return KernelUnits.near(fitted.kernel, X, fitted.freedom, most, np.random.default_rng(0))


@pytest.mark.parametrize("noise", [0, 0.1])
def test_the_units_are_as_accurate_as_the_exact_mean(noise):
    X, y = table(rows=60, noise=noise)
    units = machine(X, y)
    exact = Posterior(units.kernel, X, y).means_and_variances(NEW)[0]
    sparse = units.values(NEW) @ SparsePosterior(units, X, y[:, None], None).weights
    assert np.std(sparse[:, 0] - hills(NEW)) < 1.3 * np.std(exact - hills(NEW)) < 0.01 + noise


def test_no_centre_is_a_row_and_their_number_is_capped():
    grid = np.array(np.meshgrid(*[[-1.0, 0, 1]] * 3)).reshape(3, -1).T
    X = np.tile(grid, (2, 1))
    centers = machine(X, X[:, 0] * X[:, 1] + X[:, 2]).centers
    assert np.abs(centers[:, None] - X).max(axis=2).min() > 0.1
    assert len(machine(*table(noise=0), most=240).centers) == 30


def test_leaving_one_out_equals_fitting_without_that_row():
    X, y = table(rows=40)
    units, y, weights = machine(X, y), y[:, None], np.linspace(0.5, 2, 40)
    predicted = SparsePosterior(units, X[:30], y[:30], weights[:30]).leave_one_out(
        X[30:], y[30:], weights[30:]
    )
    without_last = SparsePosterior(units, X[:-1], y[:-1], weights[:-1])
    np.testing.assert_allclose(
        predicted[-1], (units.values(X[-1:]) @ without_last.weights)[0], 1e-6
    )
