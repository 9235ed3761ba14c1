"""Constant columns, and data frames with integer labels or a shuffled index."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_val_score

from glassnet import MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X = np.random.default_rng(0).uniform(0, 2, (60, 2))
Y = 10 * X[:, 0] + X[:, 1]


@pytest.mark.parametrize("solver", ["adam", "lbfgs", "lm"])
def test_a_constant_input_has_no_effect(solver):
    pressure = np.column_stack([X[:, 0], np.full(len(X), 101325.1)])
    model = MLPRegressor((4,), solver=solver, max_iter=30, random_state=0).fit(pressure, X[:, 0])
    same, other = model.predict([[1, 101325.1], [1, 101300]])
    assert same == other
    assert not model.coefs_[0][1].any()


def test_an_input_that_varies_only_in_a_later_batch_is_learnt():
    model = MLPRegressor((4,), solver="adam", random_state=0).partial_fit(X * [1, 0], Y)
    assert model.partial_fit(X, Y).coefs_[0][1].any()


def test_integer_labels_are_matched_in_any_order():
    frame = pd.DataFrame(X)
    model = MLPRegressor((4,), solver="lbfgs", max_iter=30, random_state=0).fit(frame, Y)
    np.testing.assert_array_equal(model.predict(frame[[1, 0]]), model.predict(frame))


def test_an_index_in_another_order_gets_a_warning():
    with pytest.warns(UserWarning, match="paired by position"):
        MLPRegressor((2,), max_iter=1).fit(pd.DataFrame(X), pd.Series(Y)[::-1])


def test_a_shuffled_frame_stays_paired_with_an_array():
    frame = pd.DataFrame(X, index=np.random.default_rng(1).permutation(len(X)))
    assert MLPRegressor(effort="low", n_jobs=1).fit(frame, Y).score(frame, Y) > 0.99


def test_groups_go_to_the_splitter_under_metadata_routing():
    X, estimator = (
        np.linspace(0, 1, 40)[:, None],
        MLPRegressor(hidden_layer_sizes=(3,), activation="tanh", solver="lbfgs", random_state=0),
    )
    with config_context(enable_metadata_routing=True):
        routed = {"groups": np.arange(40) % 4}
        scores = cross_val_score(estimator, X, 2 * X[:, 0], cv=GroupKFold(2), params=routed)
    assert scores.min() > 0.9
