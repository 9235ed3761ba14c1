import numpy as np
import pandas as pd
import pytest
from scipy.stats import lognorm, norm

from glassnet.design.chance import chance_within
from glassnet.design.goal import Goal


class KnownErrors:
    """Has the intervals of a distribution, held below a ceiling."""

    def __init__(self, distribution, ceiling=np.inf):
        self.distribution, self.ceiling = distribution, ceiling

    def interval(self, X, level):
        return np.minimum(self.distribution.interval(level), self.ceiling)[:, None]


def chance(model, low, high, period=0.0):
    goal = Goal(["y"], np.zeros(1), np.array([low]), np.array([high]), np.array([period]))
    return chance_within(model, goal, pd.DataFrame({"x": [0]}))[0]


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 3), (0.5, np.inf), (0.4, 5)])
def test_a_skewed_distribution_is_followed(low, high):
    skewed = lognorm(0.6)
    expected = skewed.cdf(high) - skewed.cdf(low)
    assert chance(KnownErrors(skewed), low, high) == pytest.approx(expected, abs=0.01)


def test_a_limit_that_the_target_cannot_pass_is_always_kept():
    assert chance(KnownErrors(norm(99, 2), 100), 95, 100) == pytest.approx(norm.cdf(2))


def test_an_angle_is_taken_the_shorter_way_round():
    assert chance(KnownErrors(norm(358, 2)), -4, 20, period=360) == pytest.approx(norm.cdf(1))
