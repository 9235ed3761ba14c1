import numpy as np
import pytest

from glassnet.model.sensitivity import permutation_importance

FIRST, SECOND, JITTER = np.random.default_rng(0).normal(size=(3, 4000))


def importance(columns, weights):
    slots = np.column_stack(columns)
    before, truth = slots.copy(), np.nan_to_num(slots) @ weights

    def loss(shuffled):
        return np.mean((np.nan_to_num(shuffled) @ weights - truth) ** 2)

    rises = permutation_importance(slots, loss, np.random.default_rng(0))
    np.testing.assert_array_equal(slots, before)
    return rises


def test_an_input_counts_for_twice_its_variance():
    assert importance([FIRST, SECOND, JITTER], [2, 1, 0]) == pytest.approx([8, 2, 0], rel=0.1)


@pytest.mark.parametrize("sign", [1, -1])
def test_twins_whose_weights_cancel_share_what_they_do_together(sign):
    rises = importance([FIRST, sign * (FIRST + 1e-3 * JITTER), SECOND], [50.5, -49.5 * sign, 1])
    assert rises == pytest.approx([1, 1, 2], rel=0.15)


def test_a_constant_or_blank_column_counts_for_nothing():
    rises = importance([np.ones(4000), np.full(4000, np.nan), FIRST], [1, 1, 1])
    assert rises == pytest.approx([0, 0, 2], rel=0.1)
