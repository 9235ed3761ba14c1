import numpy as np
import pytest

from glassnet import InputError
from glassnet.columns.schema import Column
from glassnet.design.constraints import parse_constraints

COLUMNS = [*map(Column, ["a", "a-b", "flow (l/s)", "2theta"]), Column("kind", ("p", "q"))]
UNSEEN = [None] * len(COLUMNS)


@pytest.mark.parametrize(
    ("text", "coefficients", "low", "high"),
    [
        ("a + 2 * a-b <= 10", [1, 2, 0, 0], -np.inf, 10),
        ("FLOW (l/s) >= 0.5a - 1e-1", [-0.5, 0, 1, 0], -0.1, np.inf),
        ("-a / 4 + 3 = 2theta*2", [-0.25, 0, 0, -2], -3, -3),
    ],
)
def test_names_may_hold_signs_spaces_and_digits(text, coefficients, low, high):
    (constraint,) = parse_constraints(text, COLUMNS, UNSEEN)
    assert (constraint.coefficients[:4].tolist(), constraint.low, constraint.high) == (
        coefficients,
        low,
        high,
    )


def test_a_chain_is_two_constraints():
    first, second = parse_constraints("1 <= a <= 2", COLUMNS, UNSEEN)
    assert (first.coefficients[0], first.high, second.coefficients[0], second.high) == (
        -1,
        -1,
        1,
        2,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a + c <= 1", "'c', which is not an input"),
        ("a / 2theta <= 1", "cannot read"),
        ("a * a <= 1", "cannot read"),
        ("a / 0 <= 1", "cannot read"),
        ("a + 1", "cannot read"),
        ("a <= ", "cannot read"),
        ("1 < 2", "needs an input"),
        ("kind = 1", "categories"),
        (None, "must be text"),
    ],
)
def test_what_is_not_linear_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        list(parse_constraints(text, COLUMNS, UNSEEN))
