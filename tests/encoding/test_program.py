"""Lowered features: their values, derivatives and names, and their formulas in infix notation."""

import numpy as np
import pytest
from exporters.cases import case, sample

import glassnet
from glassnet.encoding.infix import InfixPrinter, simplified
from glassnet.encoding.operations import Parameter, apply
from glassnet.encoding.program import Stage
from glassnet.model.model import state_of

A, B, C = map(Parameter, "abc")


def program_of(name):
    return state_of(case(name)).blend.features


def test_each_operation_gives_what_its_formula_says():
    program = program_of("every_operation")
    found = program.values(np.array([[1.5, 0.05], [np.nan, np.nan]]))
    weights = program.stages[3].table["weights"]
    for row, (p, q, q_in_ramp) in zip(found, [(1.5, 0.1, 0.05), (3, 2, -1)], strict=True):
        u = [np.log(q), np.log(p), min(-0.5 - (np.log(p) - q_in_ramp), np.log(p))]
        u += [30 / (30 + np.exp(u[0] ** 2 / 30)), 900 / (900 + np.exp(u[2] ** 2 / 900))]
        u += list(weights @ u[1:4] * [0.5, -2])
        assert row == pytest.approx([*u, weights[0] @ u[4:7]], rel=1e-13)


def test_many_rows_give_what_each_gives_alone():
    program, slots = program_of("one_target"), sample(case("one_target"), 10_000)
    out = np.empty((len(slots), program.count))
    assert program.values(slots, out) is out
    np.testing.assert_array_equal(
        out[::1111], [program.values(row[None])[0] for row in slots[::1111]]
    )


@pytest.mark.parametrize(
    ("name", "slot"), [("every_operation", 0), ("every_operation", 1), ("one_target", 0)]
)
def test_derivatives_match_finite_differences(name, slot):
    program, slots = program_of(name), sample(case(name), 30)[:-4]
    identity = np.tile(np.eye(program.count), (len(slots), 1, 1))
    found = program.backpropagate(slots, program.values(slots), identity)[:, :, slot]
    step = 1e-6 * np.eye(slots.shape[1])[slot]
    wanted = (program.values(slots + step) - program.values(slots - step)) / 2e-6
    assert np.abs(wanted).max() > 0.1
    np.testing.assert_allclose(found, wanted, atol=1e-7)


def test_the_slope_along_a_missing_input_is_zero():
    (slopes,) = case("every_operation").jacobian([[np.nan, 2.0]])[0]
    assert slopes[0] == 0 != slopes[1]


def test_each_feature_has_a_name_and_knows_its_inputs():
    state = state_of(case("one_target"))
    names = state.blend.features.names(state.schema.inputs)
    wanted = ["p", "metal is Steel 2", "load is missing", "sine of p", "load × load"]
    assert [names[k] for k in (1, 5, 8, 11, 13)] == wanted
    assert program_of("every_operation").dependencies[:6] == [
        (1,),
        (0,),
        (0, 1),
        (1,),
        (0, 1),
        (0, 1),
    ]


def test_the_direct_features_are_the_numeric_ones_and_the_indicators():
    program = program_of("one_target")
    assert (program.direct().count, program.count_of("numeric"), program.count_of("x")) == (
        10,
        4,
        0,
    )


def test_any_program_can_be_saved_and_explained(tmp_path):
    model = case("every_operation")
    model.save(tmp_path / "model.json")
    loaded, X = glassnet.load(tmp_path / "model.json"), sample(model)
    np.testing.assert_array_equal(loaded.jacobian(X), model.jacobian(X))
    assert "log(max(1.5, 0.2))" in str(glassnet.explain(loaded, [1.5, 2.0], 0.0))


class Symbols(InfixPrinter):
    def leaf(self, node):
        return node.column


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (A * B + C, "a * b + c"),
        ((A - B) / C, "(a - b) / c"),
        (A - (B - C), "a - (b - c)"),
        (A * (B * C), "a * (b * c)"),
        (apply("max", A + B, C) * A, "max(a + b, c) * a"),
        (A - Parameter("-2") * B, "a + 2 * b"),
    ],
)
def test_brackets_keep_the_order_of_work(expression, text):
    assert Symbols().format(expression) == text


def test_steps_that_do_nothing_are_left_out():
    stage = Stage("test", "", "", (A - B) / C, {"b": np.array([0.0, 1]), "c": np.array([2.0, 1])})
    assert [simplified(stage.formula, stage, row) for row in (0, 1)] == [A / C, A - B]
