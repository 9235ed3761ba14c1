"""The estimators with no training arguments. Low effort only makes them quick."""

import pickle

import numpy as np
import pandas as pd
import pytest
from estimators.tasks import TARGETS, WEIGHTS, X, answers, estimator_for
from sklearn.base import clone

import glassnet
from glassnet import InputError, MLPClassifier, MLPRegressor


@pytest.fixture(scope="module", params=TARGETS)
def task_and_estimator(request):
    task = request.param
    return task, estimator_for(task, effort="low").fit(X, TARGETS[task])


def test_it_learns_every_task_and_its_model_can_be_saved(task_and_estimator, tmp_path):
    task, estimator = task_and_estimator
    assert estimator.score(X, TARGETS[task]) > 0.85
    assert estimator.n_iter_ == len(estimator.loss_curve_) >= 1
    estimator.model_.save(tmp_path / "model.json")
    assert np.array_equal(glassnet.load(tmp_path / "model.json").predict(X), estimator.predict(X))
    with pytest.raises(AttributeError, match="give hidden_layer_sizes or a solver"):
        estimator.coefs_  # noqa: B018


def test_partial_fit_trains_the_blend_further_and_does_not_ruin_it(task_and_estimator):
    task, estimator = task_and_estimator
    other = pickle.loads(pickle.dumps(estimator)).partial_fit(X, TARGETS[task])
    assert other.score(X, TARGETS[task]) > 0.8
    reversed_y = TARGETS[task][::-1]
    before = len(other.loss_curve_)
    for _ in range(5):
        other.partial_fit(X, reversed_y)
    assert other.loss_curve_[-1] < other.loss_curve_[before]
    assert not np.array_equal(answers(other), answers(estimator))
    assert other.model_.describe()["held_out"] is None


@pytest.mark.parametrize("batch", [100, 2700])
def test_partial_fit_follows_a_shifted_target_and_drops_the_old_error_bars(batch, tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (3500, 2))
    y = np.sin(x[:, 0]) + x[:, 1] / 2 + random.normal(0, 0.05, len(x))
    estimator = MLPRegressor(effort="low").fit(x[:100], y[:100])
    y += 20 + x[:, 0]
    for start in range(100, 2800, batch):
        estimator.partial_fit(x[start : start + batch], y[start : start + batch])
    assert estimator.score(x[2800:], y[2800:]) > 0.95
    estimator.model_.save(tmp_path / "model.json")
    model = glassnet.load(tmp_path / "model.json")
    assert model.predict(x) == pytest.approx(estimator.predict(x))
    with pytest.raises(InputError, match="no error bars"):
        model.interval(x)


def test_partial_fit_a_row_at_a_time_keeps_what_was_learnt():
    y = TARGETS["number"]
    estimator = MLPRegressor(effort="low").fit(X[:60], y[:60])
    before = estimator.score(X[90:], y[90:])
    for row in range(60, 90):
        estimator.partial_fit(X[[row]], y[[row]])
    assert estimator.score(X[90:], y[90:]) > before - 0.01


def test_partial_fit_follows_a_boundary_that_moves():
    x = np.random.default_rng(0).uniform(-2, 2, (1500, 2))
    estimator = MLPClassifier(effort="low").fit(x[:100], x[:100, 0] > 0)
    moved = x[:, 0] > 0.8
    for rows in np.split(np.arange(100, 1100), 10):
        estimator.partial_fit(x[rows], moved[rows])
    assert estimator.score(x[1100:], moved[1100:]) > 0.93


def test_the_regressor_is_fit():
    y = TARGETS["number"]
    model = glassnet.fit(X, y, sample_weight=WEIGHTS, effort="low")
    predicted, std = MLPRegressor(effort="low").fit(X, y, WEIGHTS).predict(X, return_std=True)
    assert np.array_equal(predicted, model.predict(X))
    assert np.array_equal(std, model.std(X))


def test_the_classifier_is_fit():
    y = TARGETS["classes"]
    model = glassnet.fit(X, y, task="classification", seed=3, effort="low")
    estimator = MLPClassifier(effort="low", random_state=3).fit(X, y)
    assert np.array_equal(estimator.predict_proba(X), model.predict_proba(X))
    assert estimator.classes_.tolist() == estimator.model_.classes == model.classes


def test_a_data_frame_may_hold_text_and_gaps():
    frame = pd.DataFrame({"load": X[:, 0], "metal": np.where(X[:, 1] > 0, "steel", "brass")})
    y = pd.Series(X[:, 0] + 3 * (X[:, 1] > 0), name="strain")
    frame.loc[5, "load"] = np.nan
    estimator = MLPRegressor(effort="low").fit(frame, y)
    assert estimator.score(frame, y) > 0.95
    assert estimator.feature_names_in_.tolist() == estimator.model_.inputs == ["load", "metal"]
    assert estimator.model_.targets == ["strain"]
    assert estimator.predict(frame, return_std=True)[1].shape == y.shape
    with pytest.warns(UserWarning, match="feature names"):
        by_position = [estimator.predict(rows) for rows in (frame.to_numpy(), [[1.0, "steel"]])]
    assert np.array_equal(by_position[0], estimator.predict(frame))
    assert by_position[1] == pytest.approx([4], abs=0.3)


def test_labels_are_taken_as_they_are_and_a_class_of_no_weight_is_never_predicted():
    y = np.array(["a", "A", "NA"])[X.argmax(axis=1)]
    estimator = MLPClassifier(effort="low", class_weight={"A": 0}).fit(X, y)
    assert estimator.classes_.tolist() == ["A", "NA", "a"]
    assert not estimator.predict_proba(X)[:, 0].any()
    assert estimator.score(X[y != "A"], y[y != "A"]) > 0.9
    assert estimator.model_.predict(X).tolist() == estimator.predict(X).tolist()


@pytest.mark.parametrize("varying", [1, 2])
def test_a_label_that_never_varies_is_always_predicted(varying):
    y = np.column_stack([np.ones(len(X), int), TARGETS["labels"][:, :varying], np.zeros(len(X))])
    estimator = MLPClassifier(effort="low").fit(X, y)
    assert estimator.score(X, y) > 0.85
    assert (estimator.predict_proba(X)[:, [0, -1]] == [1, 0]).all()


def test_one_class_is_refused():
    with pytest.raises(InputError, match="only one class"):
        MLPClassifier().fit(X, ["same"] * len(X))


def test_a_training_argument_switches_modes_and_leaves_nothing_stale(capsys):
    estimator = MLPRegressor(effort="low", verbose=True).fit(X[:20], TARGETS["number"][:20])
    assert "Regression of 'y'" in capsys.readouterr().out
    estimator.set_params(max_iter=2).fit(X, TARGETS["number"])
    assert [network.sizes for network in estimator.model_.networks] == [(3, 100, 1)]
    assert len(estimator.loss_curve_) == 2
    assert not hasattr(estimator.set_params(max_iter=None).fit(X[:20], X[:20, 0]), "coefs_")


def test_a_constant_target_needs_no_training():
    estimator = MLPRegressor(effort="low").fit(X, np.full(len(X), 5.0))
    assert estimator.predict(X) == pytest.approx(5)
    assert estimator.loss_ == pytest.approx(0)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_weights": 30, "monotonic": {0: 1}, "log": False},
        {"max_error": 50, "limits": {"y": (-1, 1e3)}, "periods": {1: 7}},
    ],
)
def test_what_the_user_knows_reaches_fit(settings):
    estimator = clone(MLPRegressor(effort="low", **settings)).fit(X, TARGETS["number"])
    model = glassnet.fit(X, TARGETS["number"], effort="low", **settings)
    assert np.array_equal(estimator.predict(X), model.predict(X))


@pytest.mark.parametrize("task", ["number", "classes"])
@pytest.mark.parametrize(("role", "method"), [("groups", "by group"), ("time", "forward in time")])
def test_groups_and_time_are_paired_with_the_rows_by_position(task, role, method):
    frame, values = pd.DataFrame(X).add_prefix("x"), np.arange(len(X)) // 7
    reordered = pd.Series(values, frame.index[::-1])
    first, second = (
        estimator_for(task, effort="low", max_weights=20).fit(frame, TARGETS[task], **{role: given})
        for given in (values, reordered)
    )
    assert method in first.model_.describe()["held_out"]["method"]
    assert first.model_.describe() == second.model_.describe()


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda y: MLPRegressor(max_iter=5, monotonic={0: 1}).fit(X, y), "monotonic .* max_iter"),
        (lambda y: MLPRegressor(warm_start=True).fit(X, y, time=True), "time .* warm_start"),
        (lambda y: MLPRegressor(max_weights=9).partial_fit(X, y), "max_weights .* partial_fit"),
        (
            lambda y: MLPRegressor(effort="low", monotonic={0: 1}).fit(X, y).partial_fit(X, y),
            "keep the model monotonic",
        ),
        (
            lambda y: MLPRegressor(effort="low", log="y").fit(X, np.exp(y)).partial_fit(X, 0 * y),
            "logarithm",
        ),
    ],
)
def test_what_cannot_be_obeyed_is_refused(call, complaint):
    with pytest.raises(InputError, match=complaint):
        call(TARGETS["number"])
