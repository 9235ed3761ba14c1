import numpy as np
import pytest
from model.handmade import transformed_model, transformed_rows
from scipy.stats import lognorm, norm

from glassnet.design.chance import Forecast, Forecaster
from glassnet.design.goal import Goal
from glassnet.model.model import state_of


def chance(distribution, low, high, period=0.0, ceiling=np.inf, doubt=0.0):
    scores = norm.ppf([0.005, 0.025, 0.1, 0.25, 0.75, 0.9, 0.975, 0.995])
    quantiles = np.minimum(distribution.ppf(norm.cdf(scores)), ceiling)[None, None]
    mean = np.full((1, 1), distribution.mean())
    goal = Goal(["y"], np.zeros(1), np.array([low]), np.array([high]), np.array([period]))
    return Forecast(mean, mean, doubt * mean, quantiles, scores).chance_within(goal)[0]


def test_a_forecast_has_the_models_own_intervals():
    model, (X, _) = transformed_model(), transformed_rows()
    forecast = Forecaster(state_of(model), [0.5, 0.9])(X.to_numpy())
    (low, high), (lower, higher) = model.interval(X, 0.5), model.interval(X, 0.9)
    np.testing.assert_allclose(forecast.quantiles, np.dstack([lower, low, high, higher]))
    np.testing.assert_allclose(forecast.std, model.std(X))


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 3), (0.5, np.inf), (0.4, 5)])
def test_a_skewed_distribution_is_followed(low, high):
    skewed = lognorm(0.6)
    expected = skewed.cdf(high) - skewed.cdf(low)
    assert chance(skewed, low, high) == pytest.approx(expected, abs=0.01)


def test_the_models_doubt_counts_for_more_than_noise_unless_the_prediction_is_at_the_limit():
    assert 0.7 < chance(norm(10, 1), -np.inf, 11.28, doubt=1) < 0.8
    assert chance(norm(10, 1), -np.inf, 10, doubt=1) == pytest.approx(0.5)


def test_a_limit_that_the_target_cannot_pass_is_always_kept():
    assert chance(norm(99, 2), 95, 100, ceiling=100) == pytest.approx(norm.cdf(2))


def test_an_angle_is_taken_the_shorter_way_round():
    assert chance(norm(358, 2), -4, 20, period=360) == pytest.approx(norm.cdf(1))
