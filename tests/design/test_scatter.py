"""Tolerances, and `optimize` under them."""

import numpy as np
import pandas as pd
import pytest
from design.known import formula_model, hill, quadratic_model, trials
from scipy.stats import gamma, norm, uniform

from glassnet import InputError, optimize, propagate
from glassnet.design.scatter import Scatter
from glassnet.model.model import state_of
from glassnet.program.graph import apply

SQUARE = {"a": (0.0, 1.0), "b": (0.0, 1.0)}


def peaks(a, b):
    def peak(x, y, width):
        return apply("gaussian", (a - x) / width) * apply("gaussian", (b - y) / width)

    return peak(0.2, 0.3, 0.07) * 1.5 + peak(0.7, 0.65, 0.25)


def test_the_cubature_has_the_tolerances_means_and_covariances():
    state = state_of(formula_model(SQUARE, {"y": peaks}))
    points = Scatter.of(state, {"a": 2, 1: 0.5}).cubature(np.random.default_rng(0))
    np.testing.assert_allclose(points.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(np.cov(points.T, ddof=0), np.diag([4, 0.25]), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_under_tolerances_the_broad_peak_beats_the_high_one(seed):
    model, tolerances = formula_model(SQUARE, {"y": peaks}, 0.01), {"a": 0.06, "b": 0.06}
    assert optimize(model, "maximize", count=1)["a"][0] == pytest.approx(0.2, abs=0.01)
    best = optimize(model, "maximize", tolerances=tolerances, count=2, seed=seed).iloc[0]
    assert best[["a", "b"]].tolist() == pytest.approx([0.7, 0.65], abs=0.02)
    assert best["predicted_y"] == pytest.approx(1 / (1 + 2 * (0.06 / 0.25) ** 2), abs=0.005)


@pytest.mark.parametrize(
    ("tolerance", "confidence"),
    [(norm(0, 0.05), 0.9), (norm(0, 0.05), 0.99), (uniform(-0.1, 0.2), 0.95)],
)
def test_a_limit_is_kept_with_the_confidence_asked_and_little_more(tolerance, confidence):
    formulas = {"y": lambda a, b: a - (b - 0.5) * (b - 0.5), "z": lambda a, b: apply("exp", a * 6)}
    model, goal = formula_model(SQUARE, formulas, 0.01), {"y": "maximize", "z": (None, 50)}
    answers = optimize(model, goal, tolerances={"a": tolerance}, confidence=confidence, count=3)
    true_chances = tolerance.cdf(np.log(50) / 6 - answers["a"])
    np.testing.assert_allclose(answers["chance"], true_chances, atol=0.003)
    assert answers["chance"].min() >= confidence
    assert true_chances[0] < confidence + 0.3 * (1 - confidence)
    spread = propagate(model, answers.iloc[0], {"a": tolerance}).loc["z"]
    expected = spread[["mean", "low", "high"]].tolist()
    assert answers.loc[0, ["predicted_z", "z_low", "z_high"]].tolist() == pytest.approx(
        expected, rel=0.01
    )


def test_a_value_is_hit_on_average_and_a_seed_repeats():
    model = formula_model({"a": (0.0, 1.0)}, {"y": lambda a: apply("exp", a * 4)}, 0.01)
    answers = optimize(model, 10, tolerances={"a": 0.1})
    assert answers["a"][0] == pytest.approx((np.log(10) - 0.08) / 4, abs=2e-3)
    pd.testing.assert_frame_equal(
        answers, optimize(model, 10, tolerances={"a": 0.1}), check_exact=True
    )


def test_limits_that_the_scatter_breaks_and_a_scatter_past_the_data_get_notes(caplog):
    model = formula_model({"a": (0.0, 1.0)}, {"y": lambda a: a}, 0.01)
    assert optimize(model, (0.45, 0.55), tolerances={"a": 0.1})["chance"][0] == pytest.approx(
        0.38, abs=0.01
    )
    assert "cannot be kept with a chance of 0.9" in caplog.text
    optimize(model, "maximize", tolerances={"a": 0.1})
    assert "50% of the scatter lies outside the data's range of 'a'" in caplog.text


@pytest.mark.parametrize(
    ("tolerances", "message"),
    [
        ({"a": -1}, "never negative"),
        ({"a": np.nan}, "cannot be nan"),
        ({"a": (1, 2)}, "standard deviation"),
        ({"a": norm(0, -1)}, "valid parameters"),
        ({"a": gamma}, "valid parameters"),
        ({"kind": 1}, "is a category"),
        ({"layer": 1}, "layers"),
        ({"y": 1}, "a target"),
        (0.1, "must be a dict"),
    ],
)
def test_a_bad_tolerance_is_refused(tolerances, message):
    with pytest.raises(InputError, match=message):
        optimize(quadratic_model(trials(40), y=hill), "maximize", tolerances=tolerances)
