import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassnet.encoding.decoder import TargetDecoder, TargetTransform

ANGLE = TargetTransform(period=360, start=-180)
# An angle, which has two outputs; a logarithm; and a percentage.
DECODER = TargetDecoder(
    (0, 0, 1, 50),
    (0.7, 0.7, 2, 40),
    (ANGLE, TargetTransform(log=True), TargetTransform(low=0, high=100)),
)
OUTPUTS = np.random.default_rng(0).normal(size=(40, 4))


@given(st.floats(-179.9, 179.9), st.floats(1e-20, 1e20), st.floats(0, 100))
def test_values_undo_encode(angle, size, share):
    found = DECODER.values(DECODER.encode(np.array([[angle, size, share]])))[0]
    assert found[[0, 2]] == pytest.approx([angle, share], abs=1e-9)
    assert found[1] == pytest.approx(size, rel=1e-9, abs=0)


def test_wild_outputs_stay_finite_and_within_the_limits():
    angle, size, share = DECODER.values(1e6 * OUTPUTS).T
    assert np.abs(angle).max() <= 180
    assert 0 < size.min() < size.max() < np.finfo(np.float32).max
    assert set(share) == {0, 100}


def test_slopes_are_those_of_finite_differences():
    steps = 1e-6 * np.eye(4)
    rises = [DECODER.values(OUTPUTS + step) - DECODER.values(OUTPUTS - step) for step in steps]
    found = DECODER.slopes(OUTPUTS, np.tile(np.eye(4), (40, 1, 1)))
    np.testing.assert_allclose(found, np.stack(rises, axis=2) / 2e-6, rtol=1e-5, atol=1e-6)
    assert set(found[:, 2, 3]) == {0, 40}


def test_bounds_of_each_kind():
    outputs, halves = DECODER.encode(np.array([[179, 10, 90]])), np.array([[0.3, 0.4, 0.5, 0.5]])
    (low,), (high,) = DECODER.bounds(outputs, halves)
    turn = np.degrees(0.7 * 0.5)
    assert low == pytest.approx([179 - turn, 10 / np.e, 70])
    assert high == pytest.approx([179 + turn, 10 * np.e, 100])
    assert DECODER.deviations(outputs, halves)[0] == pytest.approx([turn, 10, 20])


def test_an_angle_that_could_be_anything_is_uncertain_by_half_a_turn():
    assert DECODER.deviations(np.zeros((1, 4)), np.ones((1, 4)))[0, 0] == pytest.approx(180)


def test_only_an_angle_is_moved_to_its_target():
    predictions, targets = np.array([[179.0, 1, 1]] * 2), np.array([[-179, 900, 900], [np.nan] * 3])
    assert DECODER.nearest(predictions, targets).tolist() == [[-181, 1, 1], [179, 1, 1]]


def test_a_classifiers_outputs_are_left_alone():
    assert np.array_equal(TargetDecoder().values(OUTPUTS), OUTPUTS)
