import numpy as np
import pytest
from exporters.cases import BUILDERS, case, sample

from glassnet.model.model import state_of
from glassnet.program.differentiation import jacobian
from glassnet.program.evaluation import evaluate
from glassnet.program.functions import FUNCTIONS
from glassnet.program.graph import REDUCTIONS, Inputs, Reduction, apply, concatenate

X = Inputs(4)
ROWS = np.random.default_rng(0).uniform(0.2, 2, (30, 4))


def assert_matches_differences(result, inputs, rows, tolerance=1e-6):
    slopes = evaluate(jacobian(result, inputs), rows).reshape(len(rows), result.size, -1)
    steps = 1e-6 * np.eye(inputs.size)
    rises = [evaluate(result, rows + step) - evaluate(result, rows - step) for step in steps]
    assert np.abs(rises).max() > 0
    np.testing.assert_allclose(slopes, np.stack(rises, axis=2) / 2e-6, tolerance, tolerance)


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"less", "indicator"}))
def test_every_function(name):
    constants = {"soft_clip": (0.8, 1.2, 0.3), "if_missing": (1,), "missing_if": (0,)}
    others = constants.get(name, [X[2]] * (FUNCTIONS[name].arity - 1))
    assert_matches_differences(apply(name, X[:2], *others), X, ROWS)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_reduction_of_elements_that_repeat(name):
    assert_matches_differences(Reduction(name, concatenate([X, X[[3, 3]] * X[0]]), 2), X, ROWS)


@pytest.mark.parametrize("name", ["every_operation", "transforms", "counts"])
def test_whole_models(name):
    program, rows = state_of(BUILDERS[name]()).program, sample(case(name), 30)[:-4]
    assert_matches_differences(program.results["outputs"], program.inputs, rows, 1e-4)


def test_the_slope_along_a_missing_input_is_zero():
    (slopes,) = case("every_operation").jacobian([[np.nan, 2.0]])[0]
    assert slopes[0] == 0 != slopes[1]
