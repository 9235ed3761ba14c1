import numpy as np
from fitting.simulated import LOW, dataset, table
from hypothesis import given
from hypothesis import strategies as st

from glassnet.columns.row_roles import RowRoles
from glassnet.fitting.splits import (
    cluster_splits,
    group_splits,
    held_out_rows,
    plan_splits,
)


def plan_of(*arguments, **options):
    return plan_splits(dataset(*arguments, **options)[0], LOW, np.random.default_rng(0))


def test_each_row_but_the_extremes_is_held_out_once():
    X, y = table(rows=100)
    folds = plan_of(X, y).folds
    never = set(range(100)) - set(held_out_rows(folds))
    assert never == {*X.argmin(axis=0), *X.argmax(axis=0)}
    assert all(sorted([*train, *test]) == list(range(100)) for train, test in folds)


def test_a_scarce_target_is_dealt_evenly():
    X, y = table(rows=100)
    scarce = np.where(np.arange(100) % 10 == 3, y, np.nan)
    folds = plan_of(X, np.column_stack([y, scarce])).folds
    assert all(1 <= np.isfinite(scarce[test]).sum() <= 2 for _, test in folds)


@given(st.lists(st.integers(0, 8), min_size=4, max_size=40).filter(lambda own: len(set(own)) > 1))
def test_a_group_is_never_on_both_sides(labels):
    groups, random = np.array(labels), np.random.default_rng(0)
    splits = group_splits(np.arange(len(groups)), groups, 5, LOW, random)
    assert splits
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in splits)


@given(st.lists(st.integers(0, 20), min_size=6, max_size=40).filter(lambda own: len(set(own)) > 1))
def test_forward_splits_train_only_on_the_past(hours):
    times = np.array(hours, float)
    splits = plan_of(*table(rows=len(times)), RowRoles(times=times)).folds
    assert all(times[train].max() < times[test].min() for train, test in splits)
    assert times[splits[0].test].max() == times.max()


def test_a_sample_for_the_search_keeps_a_rare_class_and_weighs_the_rest_up():
    X, y = table(lambda X: X[:, 0], rows=50_000, inputs=1, noise=1)
    is_rare = y > np.quantile(y, 0.998)
    plan = plan_of(X, is_rare)
    rows = np.concatenate(plan.folds[0])
    assert len(rows) < 21_000
    assert is_rare[rows].sum() == 100
    assert abs(np.average(is_rare[rows], weights=plan.weights[rows]) - 0.002) < 1e-4
    assert is_rare[held_out_rows(plan.folds)].sum() >= 30


def test_clusters_are_held_out_whole():
    X = np.repeat(10 * np.eye(8), 10, axis=0) + np.random.default_rng(0).normal(0, 0.1, (80, 8))
    data, _ = dataset(X, X[:, 0])
    splits = cluster_splits(data, data.rows, LOW)
    assert len(splits) > 1
    assert all(set(train // 10).isdisjoint(test // 10) for train, test in splits)
