import numpy as np

from glassnet.columns.prepare import prepare
from glassnet.fitting.repeats import find_specimens, first_copies

X = np.random.default_rng(0).normal(size=(30, 3))
Y = X.sum(axis=1)


def firsts(inputs, y):
    table = prepare(inputs, y)
    return first_copies(table.schema, table.inputs, table.targets, np.arange(len(y))).tolist()


def test_a_copy_points_to_its_first_even_with_blanks_and_signed_zeros():
    inputs = np.vstack([X, X[[4, 7]]])
    inputs[[4, 30], 0], inputs[[7, 31], 1] = np.nan, [0.0, -0.0]
    assert firsts(inputs, np.append(Y, Y[[4, 7]])) == [*range(30), 4, 7]


def test_a_second_measurement_is_no_copy():
    assert firsts(np.vstack([X, X]), np.append(Y, Y + 0.1)) == list(range(60))


def test_rows_that_agree_by_chance_are_no_copies():
    levels = np.random.default_rng(0).integers(0, 3, (200, 2))
    assert firsts(levels, levels.sum(axis=1)) == list(range(200))


def test_specimens_share_all_inputs_but_one():
    ages = np.tile([7.0, 28, 90], 30)
    groups, varying = find_specimens(np.insert(np.repeat(X, 3, axis=0), 1, ages, axis=1))
    assert varying == 1
    assert groups.tolist() == np.repeat(range(30), 3).tolist()


def test_replicates_share_every_input():
    groups, varying = find_specimens(np.vstack([X, X]))
    assert (groups.tolist(), varying) == ([*range(30)] * 2, None)


def test_the_same_values_in_other_columns_are_another_specimen():
    assert find_specimens(np.vstack([X, X[:, [1, 2, 0]]])) is None
