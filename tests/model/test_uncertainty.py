import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from glassnet import Network
from glassnet.encoding.features import Features, NumericFeature
from glassnet.model.uncertainty import (
    LEVELS,
    Extrapolation,
    constant_uncertainty,
    half_widths,
    normal_width,
)

# The rows lie within 1 of 0, in a box that reaches to 100.
BALL = Extrapolation((1.0,), ((0.0,),), (1.0,), (-100.0,), (100.0,), (0.5,), 2.0, 1.5, 4.0, 0.1)
NOISY = replace(
    constant_uncertainty([0.1]),
    features=Features((NumericFeature(0),)).lower(),
    disagreement=(0.5,),
    curve_shares=(0.25,),
    blank_variances=((0.7,),),
    extrapolation=BALL,
)


def variances(uncertainty, x, spread=0.0, mean=0.0):
    slots = np.array(x, float).reshape(-1, 1)
    found = uncertainty.variances(
        slots, slots, np.full_like(slots, mean), np.full_like(slots, spread)
    )
    return found.observation[:, 0], found.curve[:, 0]


def test_widths_are_as_measured_at_the_levels_and_grow_between_and_beyond():
    assert normal_width(0.95) == pytest.approx(1.959964)
    measured = ((0.5, 1.1, 1.6, 2.2, 4.0),)
    assert [half_widths(measured, level)[0] for level in LEVELS] == pytest.approx(measured[0])
    widths = [half_widths(measured, level)[0] for level in np.linspace(0.01, 0.9999, 60)]
    assert (np.diff(widths) > 0).all()


def test_among_the_rows_it_is_noise_and_disagreement():
    observation, curve = variances(NOISY, [0, 0.9], spread=0.002)
    assert observation == pytest.approx(0.01 + 0.5 * 0.002, rel=1e-3)
    assert curve == pytest.approx(observation / 4)


def test_it_widens_with_distance_and_levels_off_within_the_box():
    observation, curve = variances(NOISY, [1, 1.1, 2, 10, 100, 200])
    assert (np.diff(observation) > 0).all()
    assert observation[1] == pytest.approx(0.01 + 0.05**2, rel=1e-3)
    assert observation[4] == pytest.approx(2.01, rel=1e-2)
    assert observation[5] > 1000
    assert curve[4] == pytest.approx(observation[4], rel=1e-2)


@given(st.floats(-100, 100), st.floats(0, 1e30))
def test_no_disagreement_makes_it_explode_within_the_box(x, spread):
    observation, curve = variances(NOISY, [x], spread)
    assert 0 < curve[0] <= observation[0] <= 0.01 + 2 + 4


def test_a_blank_adds_its_own_variance_to_both():
    assert np.diff(variances(NOISY, [0, np.nan])).ravel() == pytest.approx([0.7, 0.7])


def test_the_noise_network_is_held_to_its_range():
    line = Network([2, 1], init="zeros")
    line.weights[0][0] = 1
    growing = replace(NOISY, noise=line, noise_inputs=(0,), noise_ranges=((-2, 1),))
    observation, _ = variances(replace(growing, extrapolation=None), [-1e6, 0.5, 1e6])
    assert observation == pytest.approx(np.exp([-2, 0.5, 1]))


@pytest.mark.parametrize(("mean", "most"), [(1, np.exp(-2)), (10, 0.02)])
def test_a_logarithms_ceiling_falls_as_the_prediction_grows(mean, most):
    logged = replace(NOISY, extrapolation=replace(BALL, log_ceilings=((0.0, 2.0, 0.02),)))
    assert variances(logged, [50], mean=mean)[0] == pytest.approx(most)
