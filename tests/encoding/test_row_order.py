import numpy as np
import pytest

from glassnet.encoding.row_order import (
    has_wandering_input,
    is_smooth_sweep,
    is_sorted_by_target,
    lag_correlation,
)

STEPS, NOISE = np.arange(300.0), np.random.default_rng(0).normal(size=300)


def test_lag_correlation():
    assert lag_correlation(np.exp(STEPS)) == pytest.approx(1, abs=0.01)
    assert lag_correlation((-1) ** STEPS) == pytest.approx(-1)
    assert abs(lag_correlation(NOISE)) < 0.15
    assert lag_correlation(np.ones(10)) == 0


def test_lag_correlation_can_leave_out_pairs():
    twice = np.repeat(NOISE, 2)
    assert lag_correlation(twice) > 0.4
    assert abs(lag_correlation(twice, np.diff(twice) != 0)) < 0.15


@pytest.mark.parametrize(
    ("column", "wanders"),
    [
        (np.sin(STEPS / 15), True),
        (np.where(STEPS % 7, np.sin(STEPS / 15), np.nan), True),
        (NOISE, False),
        (np.sort(NOISE), False),
        (STEPS // 20 % 3, False),
    ],
    ids=["slow", "slow with blanks", "fresh draws", "sorted", "a design's levels"],
)
def test_a_wandering_input(column, wanders):
    assert has_wandering_input(np.column_stack([NOISE[::-1], column])) == wanders


def test_sorted_targets():
    assert is_sorted_by_target(-np.sort(NOISE)[:, None], are_classes=False)
    assert is_sorted_by_target((STEPS // 100 * 2 % 3)[:, None], are_classes=True)
    assert not is_sorted_by_target(NOISE[:, None], are_classes=False)
    assert not is_sorted_by_target((STEPS % 3)[:, None], are_classes=True)


def test_a_smooth_sweep_needs_a_sorted_input_and_a_smooth_target():
    curve = np.sin(STEPS / 15)[:, None]
    assert is_smooth_sweep(STEPS[:, None], curve)
    assert not is_smooth_sweep(NOISE[:, None], curve)
    assert not is_smooth_sweep(STEPS[:, None], NOISE.cumsum()[:, None])
