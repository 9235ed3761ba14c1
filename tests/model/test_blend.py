import numpy as np
import pytest

import glassnet
from glassnet import Network
from glassnet.encoding.features import Features, NumericFeature, ProductFeature
from glassnet.model.blend import Blend, Member, class_probabilities, class_slopes
from glassnet.model.model import state_of

SLOTS = np.random.default_rng(0).normal(size=(5000, 2))


def line(*weights):
    network = Network([len(weights), 1], init="zeros")
    network.weights[0][:, 0] = weights
    return network


# 3 × the first input, held within ±2; and the second input plus the product of both.
BLEND = Blend(
    Features((NumericFeature(0), NumericFeature(1)), products=(ProductFeature(0, 1),)).lower(),
    (Member(line(3), (0,), 0.25, bound=2), Member(line(1, 1), (1, 2), 0.75)),
)


def test_mean_variance_and_slopes_by_hand_over_several_blocks():
    assert len(SLOTS) > BLEND.block_rows
    first, second = SLOTS.T
    held, free = (3 * first).clip(-2, 2), second + first * second
    mean, variance = BLEND.mean_and_variance(BLEND.features.values(SLOTS))
    np.testing.assert_allclose(BLEND.mean(SLOTS), mean)
    np.testing.assert_allclose(mean[:, 0], 0.25 * held + 0.75 * free)
    np.testing.assert_allclose(variance[:, 0], 0.25 * 0.75 * (held - free) ** 2)
    slopes = [0.75 * (np.abs(held) < 2) + 0.75 * second, 0.75 * (1 + first)]
    np.testing.assert_allclose(BLEND.slopes(SLOTS)[:, 0].T, slopes)


@pytest.mark.parametrize("outputs", [1, 3])
def test_class_slopes_are_those_of_probabilities_that_sum_to_one(outputs):
    means, slopes = np.random.default_rng(0).uniform(0.1, 0.9, (2, 10, outputs))
    assert class_probabilities(means).sum(axis=1) == pytest.approx(1)
    rise = class_probabilities(means + 1e-6 * slopes) - class_probabilities(means - 1e-6 * slopes)
    found = class_slopes(means, slopes[:, :, None])[:, :, 0]
    np.testing.assert_allclose(found, rise / 2e-6, atol=1e-7)


def test_a_gaussian_process_is_told_from_a_trained_network():
    X = np.random.default_rng(0).uniform(-1, 1, (40, 4))
    model = glassnet.fit(X, np.exp(-(X**2).sum(axis=1)), effort="low", log=False)
    kinds = {member.is_radial_basis for member in state_of(model).blend.members}
    assert kinds == {"Gaussian process" in kind for kind in model.describe()["chosen"]}
    assert True in kinds
    assert not Member(Network([2, 3, 1], "logistic"), (0, 1)).is_radial_basis
