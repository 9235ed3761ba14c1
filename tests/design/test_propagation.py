from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from design.known import formula_model, hill, quadratic_model, trials
from model.handmade import transformed_model
from scipy.stats import chi2, norm, uniform

import glassnet
from glassnet import InputError, propagate
from glassnet.model.targets import TargetTransform

SAMPLES = Path(__file__).parents[1] / "model" / "samples"
RANGES, MIDDLE = {"a": (-5.0, 5.0), "b": (-5.0, 5.0)}, {"a": 0, "b": 0}
LINES = {"y": lambda a, b: a * 3 + b, "z": lambda a, b: a * 3 + b + 10}


def test_scatter_and_noise_make_the_yield_and_doubt_makes_its_interval(caplog):
    model = formula_model(RANGES, {"y": LINES["y"]}, noise=0.2, doubt=0.1)
    table = propagate(model, MIDDLE, {"a": 0.1, "b": 0.2}, (-0.3, None))
    std = np.sqrt(0.09 + 0.04 + 0.04)
    expected = [0, std, -1.96 * std, 1.96 * std, *norm.cdf(np.array([0.3, 0.104, 0.496]) / std)]
    assert list(table) == ["mean", "std", "low", "high", "within", "within_low", "within_high"]
    np.testing.assert_allclose(table.loc["y"][:5], expected[:5], atol=0.003)
    np.testing.assert_allclose(table.loc["y"][5:], expected[5:], atol=0.02)
    shares = {"a": 9 / 17, "b": 4 / 17, "noise": 4 / 17}
    assert table.attrs["shares"]["y"] == pytest.approx(shares, abs=0.03)
    (note,) = caplog.messages
    assert "the tolerance of 'a' matters most" in note
    again = propagate(model, [0, 0], {0: 0.1, 1: 0.2}, {"y": (-0.3, None)})
    pd.testing.assert_frame_equal(table, again, check_exact=True)


def test_a_peak_skews_the_parts():
    model = formula_model(RANGES, {"y": lambda a, b: 0 - a * a - b * b})
    row = propagate(model, MIDDLE, {"a": 1, "b": 1}, (-3, None)).loc["y"]
    expected = [-2, 2, -chi2.ppf(0.975, 2), -chi2.ppf(0.025, 2), chi2.cdf(3, 2)]
    np.testing.assert_allclose(row[:5], expected, rtol=0.02, atol=0.005)


def test_the_joint_yield_knows_that_targets_share_their_scatter():
    model, limits = formula_model(RANGES, LINES, 1e-3), {"y": (0, None), "z": (10, None)}
    table = propagate(model, MIDDLE, {"a": uniform(-1, 4)}, limits)
    assert list(table.index) == ["y", "z", "all"]
    np.testing.assert_allclose(table["within"], 0.75, atol=0.002)
    by_noise = propagate(model, MIDDLE, limits=limits)["within"]
    np.testing.assert_allclose(by_noise, [0.5, 0.5, 0.25])


def test_a_limit_that_the_target_cannot_pass_costs_nothing():
    held = (TargetTransform(high=1),)
    model = formula_model(RANGES, {"y": lambda a, b: a + 1}, 0.1, 0.1, held)
    assert propagate(model, MIDDLE, {"a": 0.1}, (-1, 1))["within_low"]["y"] > 0.999
    with pytest.raises(InputError, match="no share of parts can have 'y' at least 2"):
        propagate(model, MIDDLE, {}, (2, None))


def test_an_angle_does_not_wrap_within_its_scatter():
    model = transformed_model()
    loads = np.linspace(0, 6, 200)
    headings = model.predict(pd.DataFrame({"load": loads, "speed": 100}))[:, 0]
    north = {"load": loads[headings.argmin()], "speed": 100}
    row = propagate(model, north, {"load": 0.2}, {"heading": (310, 410)}).loc["heading"]
    assert row["std"] < 15
    assert row["within"] > 0.99


def test_a_scatter_that_leaves_the_data_is_warned_of(caplog):
    propagate(formula_model(RANGES, LINES), {"a": 4, "b": 0}, {"a": 1})
    assert "16% of the scatter lies outside the data's range of 'a'" in caplog.text


@pytest.mark.parametrize("name", ["1-regression", "2-classifier", "1-bare-network", "3-regression"])
def test_an_older_model_answers_as_well_as_it_can(name):
    model = glassnet.load(SAMPLES / f"{name}.model.json")
    rows = pd.read_csv(SAMPLES / "rows.csv")
    row = (
        rows[model.inputs].dropna()[:1]
        if model.inputs[0] in rows
        else np.zeros((1, len(model.inputs)))
    )
    expected = model.predict(row) if model.task == "regression" else model.predict_proba(row)
    np.testing.assert_allclose(propagate(model, row)["mean"], np.ravel(expected))


@pytest.mark.parametrize(
    ("changes", "limits", "message"),
    [
        ({"layers": None}, None, "cannot be None"),
        ({"a": "wide"}, None, "cannot be 'wide'"),
        ({"kind": "z"}, None, "choose from 'p', 'q', 'r'"),
        ({"lairs": 1}, None, "lairs"),
        ({}, {"z": (0, 1)}, "not a target"),
        ({}, (2, 1), "crossed"),
        ({}, (1, 1), "exactly 1"),
        ({}, {"y": 3}, "a low and a high"),
        ({}, "maximize", "a low and a high"),
        ({}, (None, None), "a low and a high"),
    ],
)
def test_bad_input_is_refused(changes, limits, message):
    model, setting = (
        quadratic_model(trials(40), y=hill),
        {"a": 0.5, "b": 0.5, "layers": 3, "kind": "p"},
    )
    with pytest.raises(InputError, match=message):
        propagate(model, setting | changes, {"a": 0.1}, limits)
    with pytest.raises(InputError, match="lacks 'b', 'layers', 'kind'"):
        propagate(model, {"a": 0.5})
