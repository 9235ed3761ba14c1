import numpy as np
import pandas as pd
import pytest
from design.known import formula_model, hill, quadratic_model, trials
from model.handmade import transformed_model

from glassnet import InputError, invert
from glassnet.program.graph import apply

X, Z = {"x": (0.0, 10.0)}, 1.959964


@pytest.mark.parametrize("noise", [0.02, 1e-7])
def test_the_interval_is_where_the_curves_interval_holds_the_measurement(noise, caplog):
    model = formula_model(X, {"y": lambda x: x / (x + 2)}, noise)
    measured = pd.Series([0.2, 0.5, 0.7], list("abc"))
    table = invert(model, measured, "x")
    assert list(table) == ["x", "x_low", "x_high", "note"]
    assert list(table.index) == list("abc")
    ends = measured.to_numpy()[:, None] + np.array([0, -Z, Z]) * noise
    np.testing.assert_allclose(table.iloc[:, :3], 2 * ends / (1 - ends), atol=1e-8, rtol=1e-7)
    assert not any(table["note"])
    assert not caplog.text


def test_a_flat_end_leaves_the_interval_open_and_a_far_value_has_no_solution(caplog):
    model = formula_model(X, {"y": lambda x: apply("tanh", x)}, 0.02)
    table = invert(model, [0.995, 1.02, 1.5, np.nan, -0.2])
    np.testing.assert_allclose(
        table["x_low"][:2], np.arctanh([0.995 - Z / 50, 1.02 - Z / 50]), 1e-6
    )
    assert (table["x_high"][:2] == np.inf).all()
    assert (table["note"][:2] == "beyond the data: it may be above 10").all()
    assert table.iloc[2:4, :3].isna().all(axis=None)
    assert table["note"][2:4].str.startswith("no solution").all()
    assert table["x"][4] == pytest.approx(np.arctanh(-0.2))
    assert table["note"][4] == "beyond the data: it may be below 0"
    assert "in 5 of 5 rows" in caplog.text


def test_a_curve_that_turns_has_two_solutions_or_one_or_none():
    model = formula_model(X, {"y": lambda x: (x - 5) * (x - 5)}, 0.1)
    table = invert(model, [9, 0.1, -0.1, -1])
    assert table["note"][0] == "several solutions: 1.968 to 2.033, or 7.967 to 8.032"
    assert table.loc[0, ["x_low", "x_high"]].tolist() == pytest.approx([1.968, 8.032], abs=1e-3)
    assert table["note"][1].startswith("several solutions: the curve turns")
    assert table["x"][2] == pytest.approx(5, abs=0.01)
    assert table["note"][2].startswith("no exact solution")
    assert table["note"][3] == "no solution: the curve never reaches this"


def test_targets_are_used_together_with_the_other_inputs():
    formulas = {"y": lambda x, t: x + t, "z": lambda x, t: x - t}
    model = formula_model(X | {"t": (0.0, 3.0)}, formulas, 0.1)
    measured = {"t": [1, 2, 1, 9], "y": [5.1, 6, 5, 13], "Z": [2.9, np.nan, 6, -5]}
    table = invert(model, measured)
    np.testing.assert_allclose(table["x"][:2], 4)
    np.testing.assert_allclose(table["x_high"][:2] - 4, [Z * 0.1 / np.sqrt(2), Z * 0.1], 1e-5)
    assert table["note"][2] == "no solution: the targets disagree"
    assert "unlike the training rows" in table["note"][3]


@pytest.mark.parametrize("target", ["heading", "life"])
def test_an_angle_and_a_logarithm_are_inverted(target):
    model, rows = transformed_model(), pd.DataFrame({"load": [1.0, 2.8, 4.0], "speed": 100})
    measured = rows[["speed"]].assign(
        **{target: model.predict(rows)[:, model.targets.index(target)]}
    )
    table = invert(model, measured, "load", level=0.5)
    np.testing.assert_allclose(table["load"], rows["load"], atol=1e-6)
    assert not any(table["note"])


@pytest.mark.parametrize(
    ("dropped", "unknown", "message"),
    [
        ([], "kind", "is a category"),
        ([], "y", "is a target"),
        ([], "c", "no column"),
        ([], None, "say which input"),
        (["y"], "a", "no column has a measurement of 'y'"),
        (["b"], "a", "'b'"),
    ],
)
def test_bad_input_is_refused(dropped, unknown, message):
    rows = trials(40)
    with pytest.raises(InputError, match=message):
        invert(quadratic_model(rows, y=hill), rows.assign(y=1).drop(columns=dropped), unknown)
