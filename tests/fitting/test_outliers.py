import numpy as np
import pytest

from glassnet.fitting.outliers import find_far_rows

LINE = np.linspace(0, 10, 100)


def far_rows(x, y, rows=None):
    found = find_far_rows(x[:, None], y[:, None], np.arange(len(x)) if rows is None else rows)
    return found.on_trend.tolist(), found.off_trend.tolist()


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (1000, 2000, ([100], [])),
        (-1000, -2000, ([100], [])),
        (5, 2000, ([], [100])),
        (1000, -2000, ([], [100])),
        (1000, 10, ([], [])),
        (11, 22, ([], [])),
    ],
)
def test_one_more_row_beside_a_line(x, y, expected):
    assert far_rows(np.append(LINE, x), np.append(2 * LINE, y)) == expected


def test_rows_keep_their_numbers_in_a_subset():
    assert far_rows(np.append(LINE, 5), np.append(2 * LINE, 2000), np.arange(50, 101))[1] == [100]


def test_many_far_rows_are_a_part_of_the_table():
    assert far_rows(LINE, np.where(np.arange(100) % 20, 2 * LINE, 2000)) == ([], [])


@pytest.mark.parametrize("seed", range(5))
def test_a_heavy_tail_is_no_slip(seed):
    assert far_rows(LINE, np.random.default_rng(seed).lognormal(0, 2.5, 100)) == ([], [])


def test_a_far_row_is_found_beside_a_partly_measured_target():
    x = np.append(LINE, 1000)
    targets = np.column_stack([2 * x, np.where(np.arange(101) % 2, x, np.nan)])
    found = find_far_rows(x[:, None], targets, np.arange(101))
    assert (found.on_trend.tolist(), found.off_trend.tolist()) == ([100], [])
