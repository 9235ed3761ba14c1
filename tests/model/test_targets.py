import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassnet.model.targets import TargetDecoder, TargetTransform
from glassnet.program.evaluation import Evaluator
from glassnet.program.graph import Inputs

ANGLE = TargetTransform(period=360, start=-180)
# An angle, which has two outputs; a logarithm; and a percentage.
DECODER = TargetDecoder(
    (ANGLE, TargetTransform(log=True), TargetTransform(low=0, high=100)),
    (0, 0, 1, 50),
    (0.7, 0.7, 2, 40),
)
OUTPUTS = np.random.default_rng(0).normal(size=(40, 4))


@given(st.floats(-179.9, 179.9), st.floats(1e-20, 1e20), st.floats(0, 100))
def test_decode_undoes_encode(angle, size, share):
    found = DECODER.decode(DECODER.encode(np.array([[angle, size, share]])))[0]
    assert found[[0, 2]] == pytest.approx([angle, share], abs=1e-9)
    assert found[1] == pytest.approx(size, rel=1e-9, abs=0)


def test_wild_outputs_stay_finite_and_within_the_limits():
    angle, size, share = DECODER.decode(1e6 * OUTPUTS).T
    assert np.abs(angle).max() <= 180
    assert 0 < size.min() < size.max() < np.finfo(np.float32).max
    assert set(share) == {0, 100}


def bounds_and_deviations(outputs, halves):
    both = Inputs(8)
    results = [*DECODER.bounds(both[:4], both[4:]), DECODER.deviations(both[:4], both[4:])]
    return [rows[0] for rows in Evaluator(results)(np.hstack([outputs, halves]))]


def test_bounds_of_each_kind():
    outputs, halves = DECODER.encode(np.array([[179, 10, 90]])), np.array([[0.3, 0.4, 0.5, 0.5]])
    low, high, deviations = bounds_and_deviations(outputs, halves)
    turn = np.degrees(0.7 * 0.5)
    assert low == pytest.approx([179 - turn, 10 / np.e, 70])
    assert high == pytest.approx([179 + turn, 10 * np.e, 100])
    assert deviations == pytest.approx([turn, 10, 20])


def test_an_angle_that_could_be_anything_is_uncertain_by_half_a_turn():
    assert bounds_and_deviations(np.zeros((1, 4)), np.ones((1, 4)))[2][0] == pytest.approx(180)


def test_only_an_angle_is_moved_to_its_target():
    predictions, targets = np.array([[179.0, 1, 1]] * 2), np.array([[-179, 900, 900], [np.nan] * 3])
    assert DECODER.nearest(predictions, targets).tolist() == [[-181, 1, 1], [179, 1, 1]]


def test_probabilities_add_up_to_one_for_each_target():
    decoder = TargetDecoder(
        (TargetTransform(classes=3), TargetTransform(classes=2, is_binary=True))
    )
    assert decoder.decode(np.array([[0.2, 0.2, 0.4, 0.3]]))[0] == pytest.approx(
        [0.25, 0.25, 0.5, 0.7, 0.3]
    )
