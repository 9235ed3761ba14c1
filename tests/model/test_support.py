import numpy as np
import pytest

from glassnet.encoding.features import Features, NumericFeature
from glassnet.model.support import fit_support


def support_of(rows, complete=()):
    features = Features(tuple(map(NumericFeature, range(rows.shape[1]))))
    return fit_support(features.lower(), rows, complete)


def correlated(count, width, seed):
    random = np.random.default_rng(seed)
    mixing = np.random.default_rng(0).normal(size=(2, width))
    return random.normal(size=(count, 2)) @ mixing + random.normal(0, 0.05, (count, width))


@pytest.mark.parametrize("width", [6, 60])
def test_new_rows_pass_and_their_shuffled_columns_do_not(width):
    support, new = support_of(correlated(400, width, 1)), correlated(1000, width, 2)
    assert support.excludes(new).mean() < 0.06
    assert support.excludes(np.random.default_rng(0).permuted(new, axis=0)).mean() > 0.9


def test_the_gap_between_two_clusters_is_unfamiliar():
    rows = np.random.default_rng(0).normal(0, 0.1, (200, 2)) + np.tile([[1], [-1]], (100, 1))
    found = support_of(rows).excludes(np.array([[0.0, 0], [1, -1], [1, 1], [-1, -1]]))
    assert found.tolist() == [True, True, False, False]


def test_a_setting_between_tested_levels_is_familiar():
    levels = np.array(np.meshgrid(*[[-1.2, 0, 1.2]] * 3)).reshape(3, -1).T
    assert not support_of(np.tile(levels, (4, 1))).excludes(np.array([[0.6, -0.6, 0.6]]))[0]


def test_a_blank_is_unfamiliar_only_where_training_had_none():
    support = support_of(np.random.default_rng(0).normal(size=(100, 2)), complete=(0,))
    assert support.excludes(np.array([[np.nan, 0], [0, np.nan]])).tolist() == [True, False]


def test_no_row_is_stored():
    rows = correlated(200, 3, 1)
    support = support_of(rows)
    centers = np.array([gaussian.center for gaussian in support.gaussians]) + support.mean
    assert np.abs(centers[:, None] - rows).max(axis=2).min() > 1e-3


def test_too_few_rows_to_set_a_threshold_flag_nothing():
    assert not support_of(np.eye(3)).excludes(np.full((1, 3), 50.0))[0]
