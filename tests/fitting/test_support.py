import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassnet.columns.schema import Column
from glassnet.fitting.features import Features, NumericFeature
from glassnet.fitting.support import Support, cluster_means, k_means
from glassnet.program.evaluation import evaluate
from glassnet.program.graph import Inputs


def support_of(rows):
    features = Features(tuple(map(NumericFeature, range(rows.shape[1]))))
    return Support.of(features, rows, np.arange(len(rows)), rows[:, :1])


def excludes(support, rows):
    return evaluate(support.novelty(Inputs(rows.shape[1])), rows)[:, 0] > 1


def correlated(count, width, seed):
    random = np.random.default_rng(seed)
    mixing = np.random.default_rng(0).normal(size=(2, width))
    return random.normal(size=(count, 2)) @ mixing + random.normal(0, 0.05, (count, width))


@pytest.mark.parametrize("width", [6, 60])
def test_new_rows_pass_and_their_shuffled_columns_do_not(width):
    support, new = support_of(correlated(400, width, 1)), correlated(1000, width, 2)
    assert excludes(support, new).mean() < 0.06
    assert excludes(support, np.random.default_rng(0).permuted(new, axis=0)).mean() > 0.9


def test_the_gap_between_two_clusters_is_unfamiliar():
    rows = np.random.default_rng(0).normal(0, 0.1, (200, 2)) + np.tile([[1], [-1]], (100, 1))
    found = excludes(support_of(rows), np.array([[0.0, 0], [1, -1], [1, 1], [-1, -1]]))
    assert found.tolist() == [True, True, False, False]


def test_a_setting_between_tested_levels_is_familiar():
    levels = np.array(np.meshgrid(*[[-1.2, 0, 1.2]] * 3)).reshape(3, -1).T
    assert not excludes(support_of(np.tile(levels, (4, 1))), np.array([[0.6, -0.6, 0.6]]))[0]


@pytest.mark.parametrize("repeats", [1, 30])
def test_no_typical_row_is_a_row_even_if_rows_are_replicated(repeats):
    rows = correlated(240 // repeats, 3, 1)
    centers = support_of(np.tile(rows, (repeats, 1))).typical_rows(tuple(map(Column, "abc")))
    assert np.abs(centers[:, None] - rows).max(axis=2).min() > 1e-3


def test_typical_rows_lie_among_the_rows_and_not_between_two_clusters():
    side, random = np.arange(100) % 2, np.random.default_rng(0)
    slots = np.column_stack([side, 1 - side, side]) + random.normal(0, [0.05, 0.05, 0], (100, 3))
    centers = support_of(slots).typical_rows((Column("a"), Column("b"), Column("kind", ("p", "q"))))
    assert set(centers[:, 2]) == {0, 1}
    assert np.abs(slots - centers[:, None]).max(axis=2).min(axis=1).max() < 0.1


def test_too_few_rows_to_set_a_threshold_flag_nothing():
    assert not excludes(support_of(np.eye(3)), np.full((1, 3), 50.0))[0]


def test_separate_blobs_are_found():
    centers = np.array([[0, 0], [0, 10], [10, 0]])
    points = np.repeat(centers, 20, axis=0) + np.random.default_rng(0).normal(0, 0.1, (60, 2))
    labels = k_means(points, 3)
    np.testing.assert_allclose(
        cluster_means(points, labels)[labels], np.repeat(centers, 20, axis=0), atol=0.1
    )


@given(st.integers(1, 40), st.integers(0, 12), st.integers(1, 6), st.integers(0, 99))
def test_no_cluster_is_too_small_even_among_equal_points(rows, count, min_size, seed):
    points = np.random.default_rng(seed).integers(0, 4, (rows, 2)).astype(float)
    sizes = np.bincount(k_means(points, count, min_size))
    assert len(sizes) <= max(count, 1)
    assert sizes.min() >= min(min_size, rows)
