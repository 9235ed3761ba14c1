import numpy as np
import pytest

from glassnet import fit
from glassnet.fitting.drift import lag_correlations

STEPS, NOISE = np.arange(300.0), np.random.default_rng(0).normal(size=300)


def lag_correlation(values, *pairs):
    return lag_correlations(values[:, None], *pairs).item()


def test_lag_correlation():
    assert lag_correlation(np.exp(STEPS)) == pytest.approx(1, abs=0.01)
    assert lag_correlation((-1) ** STEPS) == pytest.approx(-1)
    assert abs(lag_correlation(NOISE)) < 0.15
    assert lag_correlation(np.ones(10)) == 0


def test_lag_correlation_can_leave_out_pairs():
    twice = np.repeat(NOISE, 2)
    assert lag_correlation(twice) > 0.4
    assert abs(lag_correlation(twice, np.diff(twice) != 0)) < 0.15


def logger(rows, seed=0):
    """The target also follows a slow cause that is not measured."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, 2))
    return X, X @ [2, 1] + 0.05 * random.normal(size=rows).cumsum() + 0.05 * random.normal(
        size=rows
    )


def wandering_logger(rows, seed=0):
    """Its inputs change slowly too, so that a model can recognise a row's neighbours."""
    random, steps = np.random.default_rng(seed), np.arange(rows)[:, None]
    X = np.sin(steps / [17, 29, 43] + random.uniform(0, 6, 3)) + 0.02 * random.normal(
        size=(rows, 3)
    )
    return X, X[:, 0] + steps[:, 0] / 300 + 0.03 * random.normal(size=rows)


def held_out(X, y, **settings):
    return fit(X, y, effort="low", **settings).describe()["held_out"]


def test_drift_governs_the_headline_and_the_error_bars(caplog):
    X, y = wandering_logger(700)
    model = fit(X[:500], y[:500], effort="low")
    stated, (low, high) = model.describe()["held_out"], model.interval(X[500:])
    assert stated["rmse"] == stated["later"]["rmse"] > 2 * stated["shuffled"]["rmse"]
    assert np.mean((low <= y[500:]) & (y[500:] <= high)) > 0.85
    assert "drift" in caplog.text
    assert "time=False" in caplog.text
    assert "later" not in held_out(X[:500], y[:500], time=False)


def test_a_lagged_target_does_not_hide_drift():
    random, X, y = np.random.default_rng(0), *logger(600)
    y = np.linspace(0, 3, 600) ** 2 + np.sin(STEPS.repeat(2) / 9) + 0.05 * random.normal(size=600)
    assert "later" in held_out(np.column_stack([X[1:], y[:-1]]), np.tanh(y[1:] / 9) + y[1:] ** 2)


@pytest.mark.parametrize("order", ["shuffled", "by the target", "by an input"])
def test_an_order_that_is_not_time_is_no_drift(order):
    X, y = wandering_logger(300)
    y = np.sin(3 * X[:, 0]) + 0.05 * NOISE if order == "by an input" else y
    rows = np.argsort({"shuffled": NOISE, "by the target": y, "by an input": X[:, 0]}[order])
    assert "later" not in held_out(X[rows], y[rows])
