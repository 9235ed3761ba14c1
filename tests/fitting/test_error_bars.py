from dataclasses import replace

import numpy as np
import pytest
from fitting.simulated import LOW
from hypothesis import given
from hypothesis import strategies as st

from glassnet import Network
from glassnet.fitting.error_bars import ErrorBars, Extrapolation, Noise
from glassnet.fitting.features import Features, NumericFeature
from glassnet.fitting.support import Support
from glassnet.model.intervals import NORMAL_WIDTHS
from glassnet.program.evaluation import Evaluator
from glassnet.program.graph import Inputs

FEATURES, ROWS = Features((NumericFeature(0),)), np.linspace(-1, 1, 9)[:, None]
SUPPORT = Support.of(FEATURES, ROWS, np.arange(9), ROWS)
# The rows lie within 1 of 0, in a box that reaches to 100.
BALL = Extrapolation(
    SUPPORT, SUPPORT.clusters, *map(np.array, ([1.0], [[0.0]], [1.0], [[-100.0]], [[100.0]], [0.5]))
)
NOISE = replace(Noise.even(1).times(np.array([0.01])), disagreement=np.array([0.5]))
NOISY = ErrorBars(
    LOW, FEATURES, NOISE, NORMAL_WIDTHS[None], np.array([0.25]), BALL, None, np.array([[0.7]])
)
CEILING = 0.01 + LOW.distance_ceiling**2


def variances(bars, x, spread=0.0, mean=0.0):
    """Of an observation, and of the curve."""
    row = Inputs(1)
    zero = FEATURES.graph(row) * 0
    deviations = bars.deviations(row, zero + mean, zero + spread**0.5)
    return [rows[:, 0] ** 2 for rows in Evaluator(deviations)(np.array(x, float)[:, None])]


def test_among_the_rows_it_is_noise_and_disagreement():
    observation, curve = variances(NOISY, [0, 0.9], spread=0.002)
    assert observation == pytest.approx(0.01 + 0.5 * 0.002, rel=1e-3)
    assert curve == pytest.approx(observation / 4)


def test_it_widens_with_distance_and_levels_off_within_the_box():
    observation, curve = variances(NOISY, [1, 1.1, 2, 10, 100, 200])
    assert (np.diff(observation) > 0).all()
    assert observation[1] == pytest.approx(0.01 + 0.05**2, rel=1e-3)
    assert observation[4] == pytest.approx(CEILING, rel=1e-2)
    assert observation[5] > 1000
    assert curve[4] == pytest.approx(observation[4], rel=1e-2)


@given(st.floats(-100, 100), st.floats(0, 1e30))
def test_no_disagreement_makes_it_explode_within_the_box(x, spread):
    observation, curve = variances(NOISY, [x], spread)
    assert 0 < curve[0] <= observation[0] <= CEILING + LOW.disagreement_ceiling**2 + 1e-9


def test_a_blank_adds_its_own_variance_to_both():
    assert np.diff(variances(NOISY, [0, np.nan])).ravel() == pytest.approx([0.7, 0.7])


def test_the_noise_network_is_held_to_its_range():
    line = Network([2, 1], init="zeros")
    line.weights[0][0] = 1
    growing = replace(NOISY, noise=Noise(line, (0,), *np.array([[-2.0], [1], [0]])))
    observation, _ = variances(replace(growing, extrapolation=None), [-1e6, 0.5, 1e6])
    assert observation == pytest.approx(np.exp([-2, 0.5, 1]))


@pytest.mark.parametrize(("mean", "most"), [(1, np.exp(-2)), (10, 0.02)])
def test_a_logarithms_ceiling_falls_as_the_prediction_grows(mean, most):
    logged = replace(NOISY, log_ceilings=np.array([[0.0, 2.0, 0.02]]))
    assert variances(logged, [50], mean=mean)[0] == pytest.approx(most)
