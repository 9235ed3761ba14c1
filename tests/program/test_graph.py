import pickle

import numpy as np
import pytest

from glassnet.program.evaluation import evaluate, run, with_parameters
from glassnet.program.functions import infix
from glassnet.program.graph import (
    Affine,
    Constant,
    Gather,
    Inputs,
    Parameter,
    Program,
    Reduction,
    concatenate,
    distances,
    element,
    element_names,
)

X = Inputs(3)
ROWS = np.array([[1.0, 2, 3], [-4, 0, 3]])


def test_each_operation_by_hand():
    results = {
        "gather": X[[2, 0]] * 2,
        "affine": Affine(X, [[1], [10], [100]], 0.5),
        "runs": Reduction("max", concatenate([X, 0 - X]), 2),
        "distances": distances(X, [[1, 2, 3], [-4, 4, 0]]),
    }
    values = {name: rows.tolist() for name, rows in run(Program(X, results), ROWS).items()}
    assert values == {
        "gather": [[6, 2], [6, -8]],
        "affine": [[321.5], [296.5]],
        "runs": [[3, -1], [3, 4]],
        "distances": [[0, 38**0.5], [29**0.5, 5]],
    }


@pytest.mark.parametrize(
    "build",
    [
        lambda: X + X[:2],
        lambda: Gather(X, [3]),
        lambda: Affine(X, np.ones((2, 2))),
        lambda: Reduction("add", X, 2),
        lambda: Constant([]),
    ],
)
def test_sizes_that_do_not_fit_are_refused(build):
    with pytest.raises(ValueError, match=r"size|far|fit|equal|empty"):
        build()


def test_steps_that_do_nothing_are_left_out():
    assert ((X - 0) / 1)[[0, 1, 2]] is X


def test_an_element_is_traced_through_copies():
    doubled = (X * 2).named("doubled", "", elements="abc")
    both = concatenate([X[:1] + 1, doubled])[[3, 0]]
    assert element(both, 0) == (doubled, 2)
    assert element_names(both) == ["c", "value 2"]


def test_parameters_are_folded_into_constants_in_a_copy():
    program = Program(X, {"y": X * (Parameter("gain") + 1)})
    folded = with_parameters(program, gain=2)
    assert (len(folded.values), len(program.values)) == (3, 5)
    assert run(folded, ROWS)["y"].tolist() == (3 * ROWS).tolist()


def test_a_long_chain_can_be_pickled():
    value = X
    for _ in range(5000):
        value += 1
    copy = pickle.loads(pickle.dumps(Program(X, {"y": value})))
    assert evaluate(copy.results["y"], ROWS).tolist() == (ROWS + 5000).tolist()


def test_brackets_keep_the_order_of_work():
    def text(node, least=0):
        if isinstance(node, str):
            return node
        signs = {"add": " + ", "subtract": " - ", "multiply": " * "}
        return infix(
            node[0], lambda side, precedence: text(node[1 + side], precedence), signs, least
        )

    assert text(("add", ("multiply", "a", "b"), "c")) == "a * b + c"
    assert text(("multiply", ("subtract", "a", "b"), ("multiply", "c", "d"))) == "(a - b) * (c * d)"
    assert text(("subtract", "a", ("multiply", "-2", "b"))) == "a + 2 * b"
