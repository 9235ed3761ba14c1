import numpy as np

from glassnet import Network
from glassnet.model.blend import Blend, Member, with_wider_bounds
from glassnet.program.evaluation import evaluate
from glassnet.program.graph import Inputs, Program, concatenate

SLOTS, X = np.random.default_rng(0).normal(size=(5000, 2)), Inputs(2)


def line(*weights):
    network = Network([len(weights), 1], init="zeros")
    network.weights[0][:, 0] = weights
    return network


# 3 × the first input, held within ±2; and the second input plus the product of both.
BLEND = Blend(
    [Member(line(3), X[0], 0.25, 2), Member(line(1, 1), concatenate([X[1], X[0] * X[1]]), 0.75)]
)


def test_mean_and_spread_by_hand():
    first, second = SLOTS.T
    held, free = (3 * first).clip(-2, 2), second + first * second
    np.testing.assert_allclose(evaluate(BLEND.mean, SLOTS)[:, 0], 0.25 * held + 0.75 * free)
    spread = evaluate(BLEND.spread(), SLOTS)[:, 0]
    np.testing.assert_allclose(spread**2, 0.25 * 0.75 * (held - free) ** 2, atol=1e-20)


def test_a_network_comes_back_from_the_graph():
    network = Network([2, 4, 3, 2], "silu", "softmax")
    blend = Blend([Member(network, X)])
    back = blend.labels[0].member(blend.last_layers[0]).network
    assert (repr(back), back.parameters.tolist()) == (repr(network), network.parameters.tolist())


def test_bounds_can_be_widened():
    program, labels = with_wider_bounds(Program(X, {"mean": BLEND.mean}), BLEND.labels, 8)
    assert [label.bound for label in labels] == [8, None]
    assert evaluate(program.results["mean"], np.array([[10.0, 0]])).item() == 2
