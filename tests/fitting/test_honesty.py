"""The summary's error, the error bars and the probabilities, against fresh rows."""

import numpy as np
import pandas as pd
import pytest
from fitting.simulated import rmse, table

from glassnet import InputError, fit


def growing_noise(rows, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 6, rows)
    return x, np.sin(x) + (0.02 + 0.05 * x) * random.normal(size=rows)


@pytest.fixture(scope="module")
def curve():
    return fit(*growing_noise(800, 0))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_intervals_hold_their_share(curve, level):
    x, y = growing_noise(5000, 1)
    low, high = curve.interval(x, level)
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(level, abs=0.04)


def test_error_bars_follow_the_noise_and_widen_away_from_the_data(curve):
    quiet, noisy, far = curve.std([1, 5, 15])
    assert (quiet, noisy) == pytest.approx((0.07, 0.27), rel=0.25)
    assert far > 3 * noisy


def test_the_summarys_error_is_that_on_new_rows(curve):
    told = curve.describe()["held_out"]
    assert told["rmse"] == pytest.approx(rmse(curve, *growing_noise(5000, 1)), rel=0.1)
    assert told["rmse"] < told["linear"]["rmse"] < told["constant"]["rmse"]


def test_probabilities_are_calibrated():
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (3000, 2))
    truth = 1 / (1 + np.exp(-2 * X[:, 0] * X[:, 1]))
    model = fit(X[:1500], random.random(1500) < truth[:1500])
    assert np.abs(model.predict_proba(X[1500:])[:, 1] - truth[1500:]).mean() < 0.05


def test_groups_keep_repeated_measurements_from_flattering_the_error():
    specimens, values = table(lambda X: 0, rows=30, inputs=3, noise=1)
    groups = np.repeat(np.arange(30), 10)
    X, y = specimens[groups], values[groups] + 0.01 * np.random.default_rng(1).normal(size=300)
    flattered, honest = (fit(X, y, groups=given).describe()["held_out"] for given in (None, groups))
    assert flattered["rmse"] < 0.1
    assert honest["rmse"] > 0.8 * values.std()
    assert "by group" in honest["method"]


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="same group"):
        fit(*table(rows=20), groups=np.zeros(20))


def test_the_saved_model_has_learnt_from_every_row():
    X, y = table(lambda X: X[:, 0], rows=50, inputs=1, noise=1)
    model = fit(X, y, hidden=(), solver="lm", alpha=0)
    np.testing.assert_allclose(model.predict([0, 1]), np.polyval(np.polyfit(X[:, 0], y, 1), [0, 1]))
    assert "Hidden units" not in str(model)


def test_a_new_label_gets_wide_bars_even_where_a_blank_had_a_meaning_of_its_own():
    random = np.random.default_rng(0)
    catalysts = random.choice(np.array(["Pd", "Ni", None]), 150)
    X = pd.DataFrame({"catalyst": catalysts, "heat": random.random(150)})
    y = X["catalyst"].map({"Pd": 80, "Ni": 50}).fillna(0) + random.normal(size=150)
    model = fit(X, y, effort="low")
    known, new = model.std({"catalyst": ["Pd", "Pt"], "heat": [0.5, 0.5]})
    assert known < 2
    assert new > 0.9 * y[X["catalyst"].notna()].std()


def test_rows_that_repeat_get_an_error_of_their_own():
    X, y = table(rows=300, inputs=4, noise=0.5)
    model = fit(np.vstack([X, X[:90]]), np.append(y, y[:90]), effort="low")
    held_out, new = model.describe()["held_out"], table(rows=2000, inputs=4, noise=0.5, seed=1)
    assert held_out["rmse"] == pytest.approx(model.score(*new)["rmse"], rel=0.15)
    assert held_out["repeated"]["rows"] > 50
