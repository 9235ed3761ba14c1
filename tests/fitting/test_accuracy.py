"""What `fit` reaches with no settings, on problems whose answer is known."""

import numpy as np
import pytest
from fitting.simulated import error_from_truth, hills, rmse, table

from glassnet import datasets, fit


@pytest.mark.parametrize(
    ("function", "low", "high", "points", "error"),
    [
        (np.sin, 0, 2 * np.pi, 200, 1e-7),
        (lambda x: np.sin(20 * x), 0, 2 * np.pi, 1000, 1e-4),
        (lambda x: 1 / (1 + 25 * x**2), -1, 1, 200, 1e-5),
    ],
    ids=["sine", "fast sine", "Runge"],
)
def test_clean_curves_are_fitted_to_many_digits(function, low, high, points, error):
    x = np.linspace(low, high, points)
    between = (x[1:] + x[:-1]) / 2
    assert rmse(fit(x, function(x)), between, function(between)) < error


def test_xor_from_its_four_rows():
    X, y = datasets.gate("xor")
    for seed in range(20):
        model = fit(X, y, seed=seed)
        assert model.predict(X).tolist() == y.tolist()
    assert "too few rows to hold any out" in str(model)


def test_noise_gives_a_constant_and_the_summary_says_so():
    X, y = table(lambda X: 0, inputs=5, noise=1)
    model = fit(X, y)
    assert model.predict(X).std() < 0.05
    assert "the target is noise" in str(model)


def test_a_noisy_line_is_fitted_as_by_least_squares():
    X, y = table(lambda X: X[:, 0], rows=100, inputs=1, noise=1)
    X_test, y_test = table(lambda X: X[:, 0], rows=2000, inputs=1, noise=1, seed=1)
    least_squares = np.polyval(np.polyfit(X[:, 0], y, 1), X_test[:, 0])
    model = fit(X, y)
    assert rmse(model, X_test, y_test) < 1.05 * np.sqrt(np.mean((least_squares - y_test) ** 2))
    assert "better than a linear model" in str(model)


def test_two_inputs_are_found_among_a_hundred():
    model = fit(*table(rows=300, inputs=100))
    assert error_from_truth(model, inputs=100) < 0.1


@pytest.fixture(scope="module")
def usual_error():
    return error_from_truth(fit(*table(), effort="low"))


@pytest.mark.parametrize(("factor", "shift"), [(1e-13, 0), (1e13, 0), (1, 1e9)])
def test_units_do_not_matter(factor, shift, usual_error):
    X, y = (part * factor + shift for part in table())
    test = (part * factor + shift for part in table(rows=1000, noise=0, seed=99))
    assert rmse(fit(X, y, effort="low"), *test) / factor < 1.2 * usual_error < 0.1


def test_a_constant_column_is_harmless_when_it_later_differs():
    X, y = table(rows=1000)
    model = fit(np.column_stack([X, np.full(1000, 0.1)]), y, effort="low")
    assert rmse(model, np.column_stack([X, np.full(1000, 50.0)]), hills(X)) < 0.05


def test_duplicate_columns_and_rows_and_a_wild_input(usual_error):
    X, y = table()
    X, y = np.vstack([X, X[:20]]), np.concatenate([y, y[:20] + 0.1])
    X[50, 0] = 1e9
    model = fit(X[:, [0, 1, 1]], y, effort="low")
    X_test, y_test = table(rows=1000, noise=0, seed=99)
    assert rmse(model, X_test[:, [0, 1, 1]], y_test) < 3 * usual_error


def test_a_constant_target():
    X, _ = table(rows=30)
    model = fit(X, np.full(30, 7.25), effort="low")
    np.testing.assert_allclose(model.predict(3 * X), 7.25)
    assert "The target is constant" in str(model)


def test_a_wild_target_is_named_and_huber_sets_it_aside():
    X, y = table(rows=300)
    y[7] = 1000
    model = fit(X, y, effort="low")
    told = str(model)
    assert "1 value far from the rest (as far as 1000), in row 7. Such rows were not learnt" in told
    assert error_from_truth(model) < 0.1
    assert "noise" not in told
    robust = fit(X, y, loss="huber")
    assert error_from_truth(robust) < 0.1
    assert np.median(robust.std(X)) < 0.3


def test_a_class_with_one_row():
    X, y = table()
    labels = np.where(y > 1, "high", "low").astype(object)
    labels[0] = "odd"
    model = fit(X, labels, effort="low")
    assert model.classes == ["high", "low", "odd"]
    assert np.mean(model.predict(X) == labels) > 0.9


@pytest.mark.parametrize("rows", [2, 4, 5, 6, 9])
def test_very_few_rows(rows):
    x = np.arange(float(rows))
    model = fit(x, 2 * x + 3)
    np.testing.assert_allclose(model.predict([0.5]), 4, atol=0.05)
    assert np.isfinite(model.std([0.5])).all()
