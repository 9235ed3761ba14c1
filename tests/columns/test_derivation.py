from itertools import product

import numpy as np
import pytest

from glassnet.columns.derivation import find_derivation

A, B, C = np.random.default_rng(0).uniform(10, 50, (3, 24)).round(1)


def derivation(values, *sources):
    return find_derivation(np.column_stack([*sources, values]), len(sources), range(len(sources)))


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ((1.8 * A + 32).round(2), "1.8 * a + 32"),
        ((B / A).round(3), "b / a"),
        (A * C, "a * c"),
        ((100 * A / (A + B)).round(1), "100 * a / (a + b)"),
        (np.log10(C).round(3), "log10(c)"),
        ((1000 / B).round(2), "1000 / b"),
        (A + 2 * B - C, "a + 2 * b - c"),
    ],
)
def test_a_formula_is_found_from_half_the_rows_and_gives_the_rest(values, text):
    formula = derivation(values[:12], A[:12], B[:12], C[:12])
    assert formula.text("abc") == text
    assert formula.values(np.column_stack([A, B, C])) == pytest.approx(values, rel=1e-4)


def test_a_coded_factor_follows_a_setting_that_was_rounded():
    coded = np.array([-1, 1, -1, 1, 0, 0, -1.682, 1.682])
    formula = derivation(coded, (100 + 20 * coded).round())
    assert formula.values(np.array([[110.0]]))[0] == pytest.approx(0.5, abs=0.01)


def test_settings_are_not_mistaken_for_formulas():
    a, b, c = np.array([*product([-1, 1], repeat=3), (0, 0, 0)]).T
    assert derivation(a * b, a, b, c) is None  # the generator of a fractional design
    assert derivation(100 - A - B, A, B) is None  # a mixture
    assert derivation(C, A, B) is None
    assert derivation(np.arange(8) * 5, np.arange(8) + 100) is None  # raised together
    assert derivation(2 * A[:4], A[:4]) is None
