import numpy as np
import pandas as pd
import pytest

from glassnet import InputError
from glassnet.columns.prepare import prepare
from glassnet.columns.row_roles import combined_weights, group_numbers, row_times

DAYS = ["2024-01-05", "2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"]
X = pd.DataFrame({"day": DAYS, "load": [1.5, 0.5, 2.5, 4.5, 3.5]})
# The second row has no target, so it has no role either.
NUMBERS = prepare(X, [1.1, np.nan, 2.2, 3.3, 4.4])
CLASSES = prepare(X, ["a", None, "a", "a", "b"])


def test_weights_that_count_have_a_mean_of_one():
    assert combined_weights(NUMBERS, [2, 99, 0, 4, 6], None).tolist() == [0.5, 0, 1, 1.5]
    assert combined_weights(NUMBERS, [3, 99, 3, 3, 3], None) is None


def test_balanced_classes_weigh_the_same_after_the_rows_own_weights():
    weights = combined_weights(CLASSES, [1, 1, 2, 3, 1], "balanced")
    np.testing.assert_allclose(weights, [1 / 3, 2 / 3, 1, 2])
    np.testing.assert_allclose(combined_weights(CLASSES, None, {"b": 5}), [0.5, 0.5, 0.5, 2.5])


def test_a_row_with_no_group_is_alone():
    groups = group_numbers(NUMBERS, ["p", "p", None, None, "p"])
    assert pd.factorize(groups)[0].tolist() == [0, 1, 2, 0]


def test_a_group_may_take_several_columns():
    groups = group_numbers(NUMBERS, pd.DataFrame({"a": [1, 1, 1, 2, 1], "b": list("xxyxx")}))
    assert pd.factorize(groups)[0].tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("time", "order", "name"),
    [
        (True, [0, 1, 2, 3], None),
        ("DAY", [1, 2, 3, 0], "day"),
        (-1, [0, 1, 3, 2], "load"),
        ([4, np.nan, 3, 2, 1], [3, 2, 1, 0], None),
    ],
)
def test_times(time, order, name):
    times, column = row_times(NUMBERS, X, time)
    assert (np.argsort(times).tolist(), column) == (order, name)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: combined_weights(NUMBERS, [0, 1, 0, 0, 0], None), "weight of zero"),
        (lambda: combined_weights(NUMBERS, None, "balanced"), "for classification"),
        (lambda: combined_weights(CLASSES, None, {"c": 2}), "names 'c'"),
        (lambda: group_numbers(NUMBERS, [1, 2]), "groups has 2 rows"),
        (lambda: row_times(NUMBERS, X, 2), "X has 2"),
        (lambda: row_times(NUMBERS, X, [1, 2]), "time has 2 rows"),
        (lambda: row_times(NUMBERS, X, [np.nan, 1, 2, 3, 4]), "missing in 1"),
    ],
)
def test_refusals(call, complaint):
    with pytest.raises(InputError, match=complaint):
        call()
