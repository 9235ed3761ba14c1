import numpy as np
import pytest

from glassnet.fitting.components import count_components, whitening

RANDOM = np.random.default_rng(0)


def low_rank(rows, width, noise):
    signal = RANDOM.normal(size=(rows, 3)) @ RANDOM.normal(size=(3, width))
    return signal + noise * RANDOM.normal(size=signal.shape)


@pytest.mark.parametrize("shape", [(200, 30), (30, 200)])
def test_whitened_components_are_uncorrelated_and_of_one_size(shape):
    values = low_rank(*shape, noise=0.01)
    components = values @ whitening(values, 5)
    np.testing.assert_allclose(components.T @ components / len(values), np.eye(5), atol=1e-6)


@pytest.mark.parametrize(("noise", "count"), [(0, 3), (0.1, 3), (5, 0)])
def test_components_are_counted_above_the_noise_or_not_at_all(noise, count):
    values = low_rank(200, 40, noise)
    assert count_components(values) == count
