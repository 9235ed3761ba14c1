"""The shape of a network, its views and its starting weights."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassnet import InputError, Network
from glassnet.network.activations import ACTIVATIONS
from glassnet.vocabulary import ACTIVATIONS as NAMES
from glassnet.vocabulary import INITS, OUTPUTS

shapes = st.lists(st.integers(1, 9), min_size=2, max_size=5)


@given(shapes)
def test_parameters_are_each_layers_weights_by_rows_then_its_biases(sizes):
    net = Network(sizes)
    net.parameters = np.arange(net.parameters.size)
    layers = zip(net.weights, net.biases, strict=True)
    assert np.array_equal(np.hstack([np.append(*layer) for layer in layers]), net.parameters)
    assert [weights.shape[0] for weights in net.weights] == sizes[:-1]
    assert [biases.shape[0] for biases in net.biases] == sizes[1:]


def test_every_way_of_writing_to_a_layer_reaches_the_parameters():
    net = Network([2, 1, 1], init="zeros")
    net.weights[0] = [[1], [2]]
    net.biases[0][0] = 3
    net.weights[-1] += 4
    net.biases[1] = 5
    assert net.parameters.tolist() == [1, 2, 3, 4, 5]


def test_a_copy_shares_nothing():
    net = Network([2, 3, 1])
    copy = net.copy()
    copy.weights[0][:] = 0
    assert net.weights[0].all()
    assert not copy.parameters[:6].any()


def test_predict_takes_a_table_one_row_one_column_or_no_rows():
    assert Network([3, 2]).predict(np.ones((5, 3))).shape == (5, 2)
    assert Network([3, 2]).predict([1, 2, 3]).shape == (1, 2)
    assert Network([1, 2]).predict([1, 2, 3]).shape == (3, 2)
    assert Network([1, 2]).predict(0.5).shape == (1, 2)
    assert Network([3, 2]).predict(np.ones((0, 3))).shape == (0, 2)


def test_predict_is_the_plain_formula_across_its_blocks():
    net, X = Network([2, 300, 2]), np.random.default_rng(0).normal(size=(500, 2))
    hidden = np.tanh(X @ net.weights[0] + net.biases[0])
    assert net.predict(X) == pytest.approx(hidden @ net.weights[1] + net.biases[1])


def test_each_activation_is_what_its_name_says():
    z = np.linspace(-4, 4, 9)
    gate = 1 / (1 + np.exp(-z))
    formulas = {"identity": z, "logistic": gate, "tanh": 2 / (1 + np.exp(-2 * z)) - 1}
    formulas |= {"relu": (z + np.abs(z)) / 2, "silu": z * gate, "sin": np.exp(1j * z).imag}
    formulas["exp"] = np.e**z
    assert set(formulas) == set(ACTIVATIONS) == {*NAMES, *OUTPUTS} - {"softmax"}
    for name, values in formulas.items():
        assert ACTIVATIONS[name].value(z) == pytest.approx(values), name
    assert Network([1, 1, 1], "sigmoid").activation == "logistic"


@pytest.mark.parametrize("activation", NAMES)
@pytest.mark.parametrize("output", [output for output in OUTPUTS if output != "exp"])
def test_huge_inputs_do_not_overflow(activation, output):
    net, X, y = Network([1, 4, 2], activation, output), [-1e9, 1e9], np.eye(2)
    loss = "squared_error" if output == "identity" else "log_loss"
    assert np.isfinite([net.loss(X, y, loss), *net.gradient(X, y, loss)]).all()


@pytest.mark.parametrize("init", [init for init in INITS if init != "zeros"])
def test_a_start_depends_on_the_seed_alone(init):
    first, again, other = (Network([3, 5, 2], init=init, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first.parameters, again.parameters)
    assert not np.isin(first.weights[0], other.weights[0]).any()


@pytest.mark.parametrize(
    ("init", "activation", "weights", "biases"),
    [
        ("zeros", "tanh", 0, 0),
        ("uniform", "tanh", 1, 1),
        ("glorot", "relu", (6 / 1024) ** 0.5, 0),
        ("he", "tanh", (6 / 24) ** 0.5, 0),
        ("auto", "tanh", (6 / 1024) ** 0.5, 24**-0.5),
        ("auto", "relu", (6 / 24) ** 0.5, 24**-0.5),
    ],
)
def test_each_start_fills_its_range(init, activation, weights, biases):
    net = Network([24, 1000, 1], activation, init=init)
    for drawn, bound in [(net.weights[0], weights), (net.biases[0], biases)]:
        assert [drawn.min(), drawn.max()] == pytest.approx([-bound, bound], rel=0.01)


def test_nguyen_widrow_gives_every_hidden_unit_the_same_steepness():
    net = Network([2, 25, 1], init="nguyen_widrow")
    assert np.linalg.norm(net.weights[0], axis=0) == pytest.approx(0.7 * 25**0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sizes": [3]}, "sizes must list inputs and outputs at least"),
        ({"sizes": 3}, "sizes must list inputs and outputs at least"),
        ({"sizes": [2, 0, 1]}, "width must be a whole number of at least 1, not 0"),
        ({"sizes": [2, 2.5, 1]}, "width must be a whole number"),
        ({"sizes": [1] * 101}, "can have 100 layers, not 101"),
        ({"sizes": [10**9, 10**9]}, "the limit is 10,000,000"),
        ({"activation": "tan"}, "activation cannot be 'tan' (did you mean 'tanh'?)"),
        ({"output": "relu"}, "choose from identity, logistic, softmax"),
        ({"output": "softmax"}, "softmax of one output is always 1"),
        ({"init": "normal"}, "init cannot be 'normal'"),
        ({"seed": -1}, "seed must be a whole number of at least 0"),
    ],
)
def test_a_network_that_cannot_be_built(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Network(**{"sizes": [2, 3, 1], **arguments})


def test_weights_that_do_not_fit_are_refused():
    net = Network([2, 1])
    with pytest.raises(InputError, match=r"has shape \(2,\), but the network needs \(3,\)"):
        net.parameters = [1, 2]
    with pytest.raises(InputError, match=r"parameters\[1\] is NaN"):
        net.parameters = [1, np.nan, 2]
    with pytest.raises(InputError, match=r"has shape \(2, 1\), not \(1, 2\)"):
        net.weights[0] = [[1, 2]]
    assert np.array_equal(net.parameters, Network([2, 1]).parameters)
