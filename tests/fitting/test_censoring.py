import numpy as np
from scipy.stats import truncnorm

from glassnet.fitting.censoring import beyond_limits, imputed


def test_the_moments_are_those_of_a_truncated_normal():
    limits, sides = np.array([0.5, 3, -40, 1]), np.array([-1, 1, -1, 0])
    means, deviations = beyond_limits(np.zeros(4), np.ones(4), limits, sides)
    wanted = truncnorm([-np.inf, 3, -np.inf], [0.5, np.inf, -40])
    np.testing.assert_allclose(means, [*wanted.mean(), 1])
    np.testing.assert_allclose(deviations, [*wanted.std(), 0], rtol=1e-3)


def test_imputed_values_keep_to_their_side_and_follow_the_curve():
    random, x = np.random.default_rng(0), np.linspace(-2, 2, 80)
    y = np.sin(2 * x) + 0.03 * random.normal(size=80)
    sides = (y > 0.7) * 1.0 - (y < -0.7)
    values, doubts, _ = imputed(x[:, None], y.clip(-0.7, 0.7), sides, np.ones(80), random)
    assert (values[sides == 0] == y[sides == 0]).all()
    assert (sides * values >= 0.7 * np.abs(sides)).all()
    assert np.abs(values - y).max() < 0.2
    assert ((doubts > 0) == (sides != 0)).all()
