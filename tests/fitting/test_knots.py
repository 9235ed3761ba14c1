import numpy as np

from glassnet.fitting.features import Features, NumericFeature
from glassnet.fitting.knots import ramps_at_splits

RANDOM = np.random.default_rng(0)


def test_the_first_ramps_are_at_the_steps_even_where_one_depends_on_another():
    X = RANDOM.uniform(-1, 1, (1000, 4))
    y = (X[:, [1]] > 0.3) * (1 + (X[:, [3]] < -0.4)) + RANDOM.normal(0, 0.1, (1000, 1))
    ramps = ramps_at_splits(X, y, 2, RANDOM)
    assert [ramp.source for ramp in ramps] == [1, 3]
    middles = [(ramp.start + ramp.end) / 2 for ramp in ramps]
    np.testing.assert_allclose(middles, [0.3, -0.4], atol=0.03)


def test_between_few_levels_a_ramp_is_straight_and_two_levels_get_none():
    X = np.column_stack([RANDOM.choice([0.0, 1, 2], 90), RANDOM.choice([0.0, 1], 90)])
    ramps = ramps_at_splits(X, X[:, :1] % 2 + X[:, 1:], 10, RANDOM)
    features = Features((NumericFeature(0), NumericFeature(1)), ramps=ramps)
    values = features.values(np.array([[-5, 0], [0.25, 0], [1.5, 0.0]]))[:, 2:]
    np.testing.assert_allclose(values, [[-1, -1], [-0.5, -1], [1, 0]])
