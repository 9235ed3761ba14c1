"""`fit` with a formula that networks correct, a base, known errors, slopes and limits."""

import numpy as np
import pandas as pd
import pytest
from fitting.simulated import error_from_truth, hills, table

import glassnet
from glassnet import InputError, fit

LAW = "A * exp(-E / (8.314 * T))"


def rates(low, high, rows, factor, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"T": random.uniform(low, high, rows), "z": random.random(rows)})
    y = 2e7 * np.exp(-5e4 / (8.314 * X["T"])) * factor(X)
    return X, y * (1 + 0.02 * random.normal(size=rows))


def hill_slopes(X):
    return np.column_stack([2 * np.cos(2 * X[:, 0]), 2 * X[:, 1]])


@pytest.fixture(scope="module")
def cheap():
    return fit(*table(lambda X: 0.5 * hills(X) + X[:, 0], rows=39, noise=0))


def test_a_factor_of_another_input_holds_far_beyond_the_rows():
    def factor(X):
        return 1 + 0.4 * np.sin(4 * X["z"])

    model, (X, y) = (
        fit(*rates(300, 360, 80, factor), formula=LAW, effort="low"),
        rates(420, 420, 200, factor, 1),
    )
    assert np.median(np.abs(model.predict(X) / y - 1)) < 0.04
    assert np.mean(y.between(*model.interval(X))) > 0.85
    assert model.constants.loc["E", "low"] < 5e4 < model.constants.loc["E", "high"]
    assert "as a factor that does not depend on its inputs" in str(model)
    assert "where z is from" in str(model)


def test_a_correction_along_its_own_input_fades():
    x = np.linspace(0, 5, 38)
    y = 2 * x + 0.5 * np.sin(4 * x) + 0.02 * np.random.default_rng(0).normal(size=38)
    model = fit(x, y, formula="a * x + b")
    (a, b), far = model.constants["value"], np.array([-20, 30])
    assert model.score(x, y)["rmse"] < 0.03
    np.testing.assert_allclose(model.predict(far), a * far + b)
    assert model.constants.loc["a", "low"] < 2 < model.constants.loc["a", "high"]


def test_a_formula_that_is_right_is_left_alone():
    model = fit(*rates(300, 360, 60, lambda X: 1), formula=LAW, effort="low")
    assert model.networks == []
    assert "networks added nothing" in str(model)


def test_a_base_saves_most_of_the_runs(cheap, tmp_path):
    X, y = table(rows=9, noise=0, seed=1)
    model = fit(X, y, base=cheap)
    assert error_from_truth(model) < 0.2 * error_from_truth(fit(X, y))
    assert model.inputs == ["x1", "x2"]
    assert "leak" not in str(model)
    model.save(tmp_path / "model.json")
    assert glassnet.load(tmp_path / "model.json").predict(X).tolist() == model.predict(X).tolist()
    assert glassnet.optimize(model, "minimize", count=1)["x1"][0] == pytest.approx(-0.79, abs=0.1)


def test_a_base_may_know_some_of_the_inputs():
    X, y = table(rows=12, noise=0)
    frame, angles = pd.DataFrame(X, columns=["angle", "size"]), np.linspace(-2, 2, 30)
    base = fit({"angle": angles}, np.sin(2 * angles))
    assert error_from_truth(fit(frame, y, base=base)) < 0.7 * error_from_truth(fit(frame, y))
    with pytest.raises(InputError, match=r"base needs '?angle"):
        fit(frame[["size"]], y, base=base)
    with pytest.raises(InputError, match="base does not keep to"):
        fit(frame, y, base=base, monotonic={"angle": 1})


@pytest.mark.parametrize("settings", [{}, {"hidden": 8, "networks": 2}], ids=["kernel", "networks"])
def test_slopes_stand_for_many_rows(settings):
    X, y = table(rows=14, noise=0)
    gradients = hill_slopes(X)
    gradients[0, 1] = np.nan
    errors = [error_from_truth(fit(X, y, slopes=given, **settings)) for given in (gradients, None)]
    assert errors[0] < 0.5 * errors[1]


def test_they_work_together(cheap):
    X, y = table(rows=30, noise=0.001)
    known = {"slopes": {"y": hill_slopes(X)}, "sigma": 0.001, "base": cheap}
    model = fit(X, y.clip(None, 3), censored=np.where(y > 3, 1, 0), formula="a * x2^2 + b", **known)
    assert error_from_truth(model) < 0.2


def test_known_errors_weigh_the_rows_and_are_checked():
    X, truth = table(rows=38, noise=0)
    sigma = np.where(np.arange(38) % 4, 0.02, 1.0)
    y = truth + sigma * np.random.default_rng(1).normal(size=38)
    assert error_from_truth(fit(X, y, sigma=sigma)) < 0.4 * error_from_truth(fit(X, y))
    X, y = table(lambda X: X[:, 0], rows=38, noise=0.1)
    for stated, verdict in [(0.1, "agree"), (0.03, "too small"), (0.3, "too large")]:
        assert verdict in str(fit(X, y, sigma=stated))


def test_a_result_below_a_limit_is_not_the_limit():
    def plane(X):
        return 2 * X[:, 0] + X[:, 1]

    X, y = table(plane, rows=38, noise=0.2)
    cells = pd.Series([value if value > -0.5 else "< -0.5" for value in y], name="y")
    model = fit(X, cells)
    assert error_from_truth(model, plane) < 0.25
    assert model.describe()["held_out"]["rmse"] == pytest.approx(0.2, rel=0.4)
    assert model.score(X, cells)["rows"] == np.sum(y > -0.5)


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"sigma": [1] * 9 + [0]}, "above 0, and is not in row 9"),
        ({"sigma": [1] * 3}, "sigma has 3 rows"),
        ({"sigma": "error"}, "X has no names"),
        ({"censored": [2] * 10}, "-1, 0 or 1"),
        ({"censored": [True] * 10}, "which side"),
        ({"censored": [-1] * 8 + [0, 0]}, "all but 2"),
        ({"slopes": np.ones((10, 3))}, "3 columns, but X has 2"),
        ({"slopes": np.full((10, 2), np.nan)}, "no number"),
        ({"base": "model.json"}, "a Model is needed"),
        ({"start": {"a": 1}}, "give formula too"),
        ({"networks": 0}, "networks"),
    ],
)
def test_bad_input_is_named(settings, told):
    with pytest.raises(InputError, match=told):
        fit(*table(rows=10), **settings)


def test_three_costly_runs_are_enough_even_if_two_lie_close_together():
    x, costly = np.linspace(0, 1, 30), np.array([0.3, 0.33, 0.95])
    base = fit(x, np.sin(7 * x), effort="low")
    model = fit(costly, 2 * np.sin(7 * costly) + 3 * costly, base=base, effort="low")
    np.testing.assert_allclose(model.predict(x), 2 * np.sin(7 * x) + 3 * x, atol=0.02)


def power_law(seed=0):
    random = np.random.default_rng(seed)
    X, noise = pd.DataFrame({"x": random.uniform(1, 5, 30)}), random.normal(size=30)
    return X, 2 * X["x"] ** 1.5, noise


def test_a_formula_with_no_value_in_part_of_the_box_can_be_optimised_and_explained(tmp_path):
    X, _, noise = power_law()
    X["z"] = X["x"] * np.random.default_rng(1).uniform(0, 0.9, 30)
    y = 3 * np.sqrt(X["x"] - X["z"]) + 0.05 * noise
    model = fit(X, y.rename("y"), formula="a * sqrt(x - z)")
    for goal, sign in [("maximize", 1), ("minimize", -1)]:
        best = glassnet.optimize(model, goal, extrapolate=True)["predicted_y"][0]
        assert sign * best >= (sign * y).max()
    assert model.importance(X, y).min() > 0.1
    np.testing.assert_allclose(model.contributions(X).sum(axis=1), model.predict(X))
    assert np.isfinite(model.interactions(X)).all(axis=None)


def test_a_formula_that_crosses_zero_beyond_the_rows_is_followed_there():
    X, _, noise = power_law()
    y = (11 - 2 * X["x"]) * (1 + 0.1 * noise)
    assert fit(X, y, formula="a - b * x").predict([8.0]) == pytest.approx([-5], abs=1)
    with pytest.raises(InputError, match="beyond what the formula can take"):
        fit(X, y.rename("y"), formula="a - b * x", log=["y"]).predict([8.0])


@pytest.mark.parametrize("seed", range(4))
def test_censoring_does_not_make_even_noise_seem_relative(seed):
    X, truth, noise = power_law(seed)
    y = truth + 0.3 * noise
    model = fit(X, y.clip(6), censored=np.where(y < 6, -1, 0), formula="a * x^b")
    assert model.std([1.2])[0] > 0.18


def test_one_exact_row_does_not_outweigh_the_others():
    (X, truth, noise), sigmas = power_law(), np.append(2e-5, np.full(29, 0.2))
    model = fit(X, truth + sigmas * noise, sigma=sigmas)
    assert model.score(X, truth)["rmse"] < 0.15
    assert model.describe()["held_out"]["rmse"] < 0.3


def test_cells_beyond_a_limit_are_not_scored_in_validation_nor_said_to_be_the_limit():
    X, truth, noise = power_law()
    cells = (truth + 0.3 * noise).map(lambda value: "<6" if value < 6 else str(value))
    model = fit(X, cells, validation=(X, cells))
    assert model.describe()["held_out"]["rmse"] < 0.4
    assert "knows nothing" not in str(model)


def test_slopes_that_play_no_part_are_named():
    X, truth, noise = power_law()
    model = fit(X, truth + 0.3 * noise, formula="a * x^b", slopes=3 * X**0.5, networks=0)
    assert "the slopes played no part" in str(model)
