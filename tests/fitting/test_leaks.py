import numpy as np
import pytest

from glassnet.columns.prepare import prepare
from glassnet.fitting.leaks import find_leaks

FIRST, SECOND, NOISE = np.random.default_rng(0).normal(size=(3, 100))
Y = FIRST + SECOND
CLASSES = np.where(Y > 0, "pass", "fail")


def leaks(y, *columns):
    prepared = prepare({f"c{k}": column for k, column in enumerate(columns)}, y)
    return find_leaks(prepared.schema, prepared.inputs, prepared.targets, np.arange(len(y)))


@pytest.mark.parametrize("leak", [1.8 * Y + 32, -1e200 * Y, np.exp(3 * Y), Y.round(2)])
def test_a_target_in_other_units_is_a_leak(leak):
    assert leaks(Y, FIRST, leak, SECOND) == [(1, 0)]


def test_the_target_that_leaks_is_named():
    assert leaks(np.column_stack([NOISE, Y]), 2 * Y, FIRST) == [(0, 1)]


@pytest.mark.parametrize("leak", [Y, np.where(Y > 0, "shipped", "scrapped")])
def test_an_input_that_settles_the_class_is_a_leak(leak):
    assert leaks(CLASSES, FIRST, leak) == [(1, 0)]


@pytest.mark.parametrize(
    ("y", "columns"),
    [
        (Y, [Y + 0.2 * NOISE, FIRST]),
        (CLASSES, [Y + 0.5 * NOISE, FIRST]),
        (Y, [2 * Y]),
        (Y, [FIRST, *(k * Y for k in range(1, 6))]),
        (Y[:10], [2 * Y[:10], FIRST[:10]]),
    ],
    ids=["a good input", "a good input of classes", "a curve", "a spectrum", "few rows"],
)
def test_what_is_no_leak(y, columns):
    assert leaks(y, *columns) == []
