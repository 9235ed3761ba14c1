"""Tables on which a model could be confident and wrong, fitted with no advice."""

import numpy as np
import pandas as pd
import pytest
from fitting.simulated import rmse, table

from glassnet import InputError, fit, load


def coverage(model, X, y, **settings):
    low, high = model.interval(X, **settings)
    return np.mean((low <= y) & (y <= high))


def test_spikes_count_in_the_stated_error_but_do_not_bend_the_model():
    X, y = table(lambda X: 5 * X[:, 0], rows=1000)
    y[::125] += 300
    model = fit(X, y, effort="low")
    stated = model.describe()["held_out"]
    assert stated["rmse"] == pytest.approx(rmse(model, X, y), rel=0.1)
    assert stated["without_far_rows"]["rmse"] < 0.15


def test_each_target_has_a_support_of_its_own():
    X = np.random.default_rng(0).random((300, 2))
    y = np.column_stack([np.where(X[:, 0] < 0.3, 10 * X[:, 0] ** 2 + 1, np.nan), X.sum(axis=1)])
    model = fit(X, y + np.random.default_rng(1).normal(0, 0.02, y.shape), effort="low")
    assert model.unfamiliar([[0.9, 0.5], [0.15, 0.5]]).tolist() == [True, False]
    far, near = model.std([[0.9, 0.5], [0.15, 0.5]])
    assert far[0] > 10 * near[0]
    assert far[1] < 2 * near[1]


def test_under_a_logarithm_predictions_add_up_to_the_total():
    X, logs = table(lambda X: X[:, 0], rows=2000, noise=1)
    model = fit(X, np.exp(logs), effort="low", log=["y"])
    assert model.predict(X).sum() == pytest.approx(np.exp(X[:, 0] + 0.5).sum(), rel=0.1)
    assert coverage(model, X, np.exp(logs)) == pytest.approx(0.95, abs=0.02)


def test_a_linear_model_stays_straight():
    x = np.linspace(0, 10, 50)
    assert fit(x, 2 * x).predict([100, -1000]) == pytest.approx([200, -2000], rel=1e-4)


def test_targets_of_noise_do_a_curved_one_no_harm():
    X, y = table(rows=40)
    others, (X_new, y_new) = np.random.default_rng(1).normal(size=(40, 3)), table(noise=0, seed=1)
    beside = fit(X, np.column_stack([y, others]), effort="low").predict(X_new)[:, 0]
    assert np.std(beside - y_new) < 1.15 * rmse(fit(X, y, effort="low"), X_new, y_new)


def test_a_logged_target_beside_a_plain_one_can_be_saved(tmp_path):
    X, y = table(rows=60)
    model = fit(X, pd.DataFrame({"life": np.exp(y), "wear": y}), log=["life"], effort="low")
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(load(tmp_path / "model.json").interval(X), model.interval(X))


def test_a_target_with_one_value_is_refused():
    X, y = table(rows=20)
    with pytest.raises(InputError, match="'y2' has a value in 1 of the rows"):
        fit(X, np.column_stack([y, [5.3] + [np.nan] * 19]))


def test_a_wrong_direction_is_named_as_the_cause(caplog):
    told = str(fit(*table(lambda X: X[:, 0]), monotonic={0: -1}, effort="low"))
    assert "monotonic={'x1': 1}" in caplog.text
    assert "noise" not in told


def test_dropped_rows_and_a_fit_that_found_nothing_are_logged_without_flags(caplog):
    X, y = table(lambda X: 0, rows=60, noise=1)
    y[:3] = np.nan
    fit(X, y, effort="low")
    assert "3 of 60 rows" in caplog.text
    assert "no better than always guessing" in caplog.text
    assert "--" not in caplog.text


def test_the_error_bars_allow_for_new_specimens():
    random = np.random.default_rng(0)
    specimen = np.repeat(np.arange(160), 6)
    X = np.column_stack([random.random((160, 4))[specimen], np.tile(np.arange(6.0), 160)])
    y = X[:, 0] + X[:, 4] / 5 + random.normal(0, 0.3, 160)[specimen] + random.normal(0, 0.02, 960)
    order = random.permutation(360)
    model = fit(X[order], y[order], effort="low")
    assert "specimens" in str(model)
    assert coverage(model, X[360:], y[360:]) > 0.9
    assert model.std(X[:360]).mean() < model.std(X[360:]).mean() / 1.5


@pytest.mark.parametrize("seed", range(4))
def test_an_input_from_0_to_1_gets_no_logarithm_that_wrecks_its_slope(seed):
    random = np.random.default_rng(seed)
    X = random.random((80, 3)) ** [1, 1, 2]
    y = 100 * (X[:, 0] - 0.32) ** 2 + 10 * X[:, 1] + 20 * X[:, 2] + random.normal(size=80)
    slope = fit(X, y, effort="low").jacobian([[X[:, 0].min(), 0.5, 0.3]])[0, 0, 0]
    assert slope == pytest.approx(-64, rel=0.35)


@pytest.mark.parametrize("seed", range(3))
def test_a_class_of_15_rows_in_1000_is_learnt(seed):
    X, y = table(lambda X: X[:, 0] + X[:, 1], 1000, 4, 0.3, seed)
    is_rare = y > np.quantile(y, 0.985)
    chances = fit(X, is_rare, effort="low").predict_proba(X)[:, 1]
    assert chances[is_rare].mean() > 0.3
    assert chances.sum() == pytest.approx(15, rel=0.12)


def test_a_leak_is_named_with_advice_for_python():
    X, y = table()
    assert "Leave it out of X" in str(fit({"a": X[:, 0], "copy": 2 * y}, y, effort="low"))


def test_without_noise_the_interval_holds_the_true_curve_and_is_narrower():
    (X, y), (X_new, truth) = table(rows=300, noise=0.3), table(rows=1000, noise=0, seed=1)
    model = fit(X, y, effort="low")
    assert coverage(model, X_new, truth, noise=False) > 0.9
    assert model.std(X_new, noise=False).mean() < 0.6 * model.std(X_new).mean()
