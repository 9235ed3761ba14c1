"""A formula alone: `fit` as a replacement for `curve_fit`."""

import re

import numpy as np
import pandas as pd
import pytest
from exporters.runners import run_c
from scipy.optimize import curve_fit

import glassnet
from glassnet import InputError

RANDOM = np.random.default_rng(0)
T = np.linspace(0, 10, 30)
NOISE = RANDOM.normal(size=30)
X, Y = pd.DataFrame({"time": T}), 5 * np.exp(-0.4 * T) + 1 + 0.05 * NOISE
DECAY = "a * exp(-k * time) + c"


def alone(formula=DECAY, X=X, y=Y, **settings):
    return glassnet.fit(X, y, formula=formula, networks=0, **settings)


def decay(time, a, k, c):
    return a * np.exp(-k * time) + c


@pytest.mark.parametrize("start", [None, {"k": 30}, {"a": 1, "k": 1, "c": 0}])
def test_it_agrees_with_scipy(start):
    model, (values, covariance) = alone(start=start), curve_fit(decay, T, Y, ftol=1e-14)
    np.testing.assert_allclose(model.constants["value"], values, rtol=1e-6)
    np.testing.assert_allclose(
        model.constants["std_error"], covariance.diagonal() ** 0.5, rtol=1e-4
    )
    far, (a, k, _) = np.array([-3.0, 5, 40]), values
    np.testing.assert_allclose(model.predict(far), decay(far, *values), rtol=1e-6)
    np.testing.assert_allclose(model.jacobian(far).ravel(), -a * k * np.exp(-k * far), rtol=1e-5)
    slopes = np.array([np.exp(-k * 5), -a * 5 * np.exp(-k * 5), 1])
    assert model.std([5], noise=False) == pytest.approx(
        (slopes @ covariance @ slopes) ** 0.5, rel=0.1
    )
    assert model.networks == []


def test_peaks_are_found_with_no_start():
    x = np.linspace(400, 700, 120)
    y = 3 * np.exp(-(((x - 480) / 12) ** 2)) + 2 * np.exp(-(((x - 610) / 25) ** 2))
    formula = "h1 * exp(-((x - m1) / w1)^2) + h2 * exp(-((x - m2) / w2)^2)"
    values = alone(formula, x, y + 0.02 * RANDOM.normal(size=120)).constants["value"]
    np.testing.assert_allclose(sorted(values[["m1", "m2"]]), [480, 610], atol=0.5)


def test_constants_that_cannot_be_told_apart_get_no_error():
    model = alone("a * b * exp(-k * time) + c")
    assert model.constants["std_error"].isna().tolist() == [True, True, False, False]
    assert model.constants.loc["k"].tolist() == pytest.approx(alone().constants.loc["k"].tolist())
    assert "cannot tell apart a, b" in str(model).replace("'", "")


def test_a_bound_is_kept_and_named():
    model = alone(start={"k": (0, 0.3)})
    assert model.constants.loc["k", ["value", "high"]].tolist() == pytest.approx([0.3, 0.3])
    assert "is at a bound" in str(model)


def test_known_errors_weigh_the_rows_and_set_the_least_error():
    sigma = np.where(np.arange(30) % 2, 1.0, 0.01)
    y = decay(T, 5, 0.4, 1) + 0.5 * sigma * NOISE
    values, covariance = curve_fit(decay, T, y, sigma=sigma, absolute_sigma=True)
    model = alone(X=X.assign(error=sigma), y=y, sigma="error")
    np.testing.assert_allclose(model.constants["value"], values, rtol=1e-5)
    np.testing.assert_allclose(
        model.constants["std_error"], covariance.diagonal() ** 0.5, rtol=1e-3
    )
    assert model.inputs == ["time"]


def test_results_below_a_limit_do_not_bias_it():
    x = np.linspace(0, 1, 200)
    y = 4 * x + 0.5 * RANDOM.normal(size=200)
    cells = [value if value > 1.6 else "<1.6" for value in y]
    constants = alone("a * x + b", x, cells).constants
    assert (constants["low"] < [4, 0]).all()
    assert (constants["high"] > [4, 0]).all()
    assert (
        constants.loc["a", "std_error"] > alone("a * x + b", x, y).constants.loc["a", "std_error"]
    )


def test_a_few_rows_a_count_and_a_constant_column_all_serve():
    model = alone("a * n * p + b", {"n": [1, 2, 3, 4], "p": [2.0] * 4}, [3.1, 4.9, 7.0, 9.1])
    assert model.constants.index.tolist() == ["a", "b"]
    low, high = model.interval({"n": [3], "p": [2]})
    assert 6.3 < low[0] < 7 < high[0] < 7.7


def test_a_formula_with_no_constant_is_only_scored():
    model = alone("5 * exp(-0.4 * time) + 1")
    assert model.constants.empty
    assert model.describe()["held_out"]["rmse"] == pytest.approx(0.05 * NOISE.std(), rel=0.15)


def test_where_it_has_no_answer_neither_the_model_nor_an_export_gives_one(tmp_path):
    model = alone("a * sqrt(time) + b")
    with pytest.raises(InputError, match="beyond what the formula can take"):
        model.predict([-1, 1])
    glassnet.export(model, tmp_path / "model.c", precision="float32")
    results = run_c(tmp_path / "model.c", np.array([[-1.0], [1]]), "float")
    assert np.isnan(results).ravel().tolist() == [True, False]


def test_it_says_where_a_formula_is_wrong():
    assert re.search(
        r"Take care:\n  - The formula is too \w+, by about", str(alone("a * time + b"))
    )


def test_the_file_and_the_equations_keep_it_as_written(tmp_path):
    model = alone()
    model.save(tmp_path / "model.json")
    glassnet.export(loaded := glassnet.load(tmp_path / "model.json"), tmp_path / "model.txt")
    pd.testing.assert_frame_equal(loaded.constants, model.constants)
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert DECAY in (tmp_path / "model.txt").read_text()
    assert DECAY in loaded._repr_html_()


@pytest.mark.parametrize(
    ("formula", "settings", "told"),
    [
        ("a * exp(-k * Time)", {}, "'Time' is no column, but 'time' is"),
        ("a * exp(-k * tme)", {}, "'tme' is no column, but 'time' is"),
        ("a * time + `flow rate`", {}, "no column 'flow rate'"),
        ("a * x", {}, "reads no column"),
        ("a * log(time)", {}, "not finite in row 0"),
        ("a / time", {}, "not finite in row 0"),
        ("z = a * time", {}, "is for 'z'"),
        ("a * time + y", {}, "its own target"),
        (DECAY, {"start": {"K": 1}}, "start names 'K'"),
        (DECAY, {"start": {"k": (2, 1)}}, "low below high"),
        (DECAY, {"loss": "huber"}, "least squares"),
        (DECAY, {"monotonic": {"time": 1}}, "the formula does not keep to"),
        (DECAY, {"X": X[:3], "y": Y[:3]}, "more than 3 rows"),
        (DECAY, {"y": np.c_[Y, -Y]}, "one target"),
        (DECAY, {"X": X.assign(time=np.where(T[4] == T, np.nan, T))}, "row 4: a column that"),
        (DECAY, {"X": X.assign(time=["a", "b"] * 15)}, "does not hold numbers"),
    ],
)
def test_bad_input_is_named(formula, settings, told):
    with pytest.raises(InputError, match=told):
        alone(formula, **settings)
