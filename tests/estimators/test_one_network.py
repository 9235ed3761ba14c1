"""The estimators when they are told how to train."""

import pickle
import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from estimators.tasks import TARGETS, WEIGHTS, X, answers, estimator_for, flat
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glassnet
from glassnet import DivergedError, InputError, MLPClassifier, MLPRegressor
from glassnet.estimators import one_network
from glassnet.estimators.monitor import TrainingMonitor
from glassnet.vocabulary import SOLVERS

every_task = pytest.mark.parametrize("task", TARGETS)
RAW = X * [1000, 0.001, 1] + [5000, 0, -3]  # columns in very different units
Y = TARGETS["number"]
QUICK = {"hidden_layer_sizes": (8,), "learning_rate_init": 0.02, "batch_size": 32, "max_iter": 60}


def fitted(task, X=RAW, **arguments):
    return estimator_for(task, **QUICK | arguments).fit(X, TARGETS[task])


@every_task
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_learns_every_task_in_any_units(task, solver):
    assert fitted(task, solver=solver).score(RAW, TARGETS[task]) > 0.88


@pytest.mark.parametrize("hidden", [(), (5,), (5, 4)])
def test_coefs_are_in_the_users_units(hidden):
    y = TARGETS["numbers"] * [1e6, 1e-3] + [3e6, 7]
    estimator = MLPRegressor(hidden, "tanh", solver="lm", max_iter=20, random_state=0).fit(RAW, y)
    values = RAW
    for weights, biases in zip(estimator.coefs_, estimator.intercepts_, strict=True):
        sums = values @ weights + biases
        values = np.tanh(sums)
    assert estimator.predict(RAW) == pytest.approx(sums, rel=1e-9)
    assert estimator.score(RAW, y) > 0.8


@every_task
def test_the_model_can_be_saved_and_gives_the_same_answers(task, tmp_path):
    frame = pd.DataFrame(RAW, columns=["load", "gap", "angle"])
    estimator = fitted(task, frame)
    estimator.model_.save(tmp_path / "model.json")
    model = glassnet.load(tmp_path / "model.json")
    assert model.inputs == estimator.feature_names_in_.tolist() == ["load", "gap", "angle"]
    assert model.predict(frame) == pytest.approx(estimator.predict(frame))
    assert model.outside(RAW[:2] * [[1], [99]]).tolist() == [False, True]
    assert "130 rows" in str(model)
    with pytest.raises(ValueError, match="feature names should match"):
        estimator.predict(frame[["gap", "load", "angle"]])


@pytest.mark.parametrize("early_stopping", [False, True])
def test_return_std_measures_the_noise_of_each_target(early_stopping):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (1500, 1))
    y = [50, 2] * np.sin(x) + random.normal(0, [5, 0.1], (len(x), 2))
    estimator = MLPRegressor((5,), "tanh", solver="lm", early_stopping=early_stopping)
    predicted, std = estimator.set_params(random_state=0).fit(x, y).predict(x, return_std=True)
    assert np.array_equal(predicted, estimator.predict(x))
    assert std == pytest.approx(np.tile([5, 0.1], (len(x), 1)), rel=0.15)
    assert estimator.fit(x, y[:, 0]).predict(x, return_std=True)[1].shape == (len(x),)


def test_the_error_bars_of_a_network_that_overfits_cover_new_rows():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (2080, 3))
    y = np.sin(x[:, 0]) + random.normal(0, 0.3, len(x))
    estimator = MLPRegressor((50, 50), solver="lbfgs", random_state=0).fit(x[:80], y[:80])
    assert estimator.score(x[:80], y[:80]) > 0.99
    before = estimator.predict(x)
    low, high = estimator.model_.interval(x[80:], 0.95)
    assert 0.88 < np.mean((low < y[80:]) & (y[80:] < high)) < 0.995
    assert np.array_equal(estimator.predict(x), before)


def test_copies_of_a_row_do_not_vouch_for_each_other():
    noise = np.random.default_rng(0).normal(size=30)
    estimator = MLPRegressor((30,), solver="lbfgs", random_state=0)
    estimator.fit(np.tile(X[:30], (4, 1)), np.tile(noise, 4))
    assert estimator.predict(X[:1], return_std=True)[1] > 0.8


def with_a_changed_weight(estimator):
    estimator.coefs_[0][0, 0] += 1
    return estimator


@pytest.mark.parametrize(
    "change",
    [
        lambda estimator: estimator.partial_fit(RAW, Y),
        lambda estimator: estimator.set_params(warm_start=True).fit(RAW, Y),
        lambda estimator: estimator.fit(RAW[:4], Y[:4]),
        lambda estimator: pickle.loads(pickle.dumps(estimator.fit(RAW, Y))),
        with_a_changed_weight,
    ],
    ids=["partial_fit", "warm start", "four rows", "pickled first", "by hand"],
)
def test_error_bars_that_no_held_out_rows_support_are_refused(change):
    estimator = MLPRegressor((4,), max_iter=5, random_state=0).fit(RAW, Y)
    deviations = estimator.predict(RAW, return_std=True)[1]
    copy = pickle.loads(pickle.dumps(estimator))
    assert np.array_equal(copy.predict(RAW, return_std=True)[1], deviations)
    changed = change(estimator)
    with pytest.raises(ValueError, match="measured on held-out rows"):
        changed.predict(RAW, return_std=True)
    with pytest.raises(ValueError, match="no error bars"):
        changed.model_.interval(RAW)


def test_fit_trains_one_network_and_a_pickle_holds_no_rows(monkeypatch):
    monkeypatch.setattr(one_network, "_cross_validated_error", lambda *_: pytest.fail("it ran"))
    estimator = MLPRegressor((4,), max_iter=5).fit(np.tile(RAW, (20, 1)), np.tile(Y, 20))
    assert estimator.predict(RAW).shape == Y.shape
    assert len(pickle.dumps(estimator)) < 20 * Y.nbytes


@pytest.mark.parametrize("task", ["number", "classes"])
@pytest.mark.parametrize(
    "arguments",
    [{"solver": name} for name in SOLVERS]
    + [{"early_stopping": True}, {"solver": "sgd", "learning_rate": "invscaling"}],
    ids=str,
)
def test_many_warm_starts_equal_one_long_run_even_through_pickling(task, arguments):
    arguments = {"tol": 0, "n_iter_no_change": np.inf, "activation": "tanh", **arguments}
    whole = fitted(task, max_iter=36, **arguments)
    pieces = estimator_for(task, **QUICK | arguments).set_params(max_iter=3, warm_start=True)
    for _ in range(12):
        pieces = pickle.loads(pickle.dumps(pieces.fit(RAW, TARGETS[task])))
    assert np.array_equal(flat(pieces), flat(whole))
    assert pieces.loss_curve_ == whole.loss_curve_
    assert pieces.validation_scores_ == whole.validation_scores_
    assert (pieces.n_iter_, pieces.t_) == (3, whole.t_)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_a_warm_start_on_other_data_learns_it(early_stopping):
    estimator = fitted("number", warm_start=True, early_stopping=early_stopping, max_iter=500)
    assert estimator.fit(RAW, -Y).score(RAW, -Y) > 0.9


def test_partial_fits_equal_one_long_run_and_the_model_does_not_grow():
    estimator, sizes = estimator_for("number", **QUICK), []
    for _ in range(50):
        estimator = pickle.loads(pickle.dumps(estimator.partial_fit(RAW, Y)))
        sizes.append(len(pickle.dumps(estimator)))
    assert np.array_equal(flat(estimator), flat(fitted("number", max_iter=50, tol=0)))
    assert sizes[-1] - sizes[9] <= 40 * 9 + 8  # one number an epoch, in loss_curve_


def test_partial_fit_freezes_the_scaling_and_needs_no_arguments():
    estimator = MLPRegressor(random_state=0).partial_fit(RAW, Y)
    before = estimator.predict(RAW)
    estimator.set_params(learning_rate_init=1e-12).partial_fit(RAW[:5] * 3, Y[:5] + 100)
    assert estimator.predict(RAW) == pytest.approx(before)


def test_partial_fit_one_row_at_a_time():
    y = TARGETS["classes"]
    estimator = estimator_for("classes", learning_rate_init=0.01)
    for row in range(len(X)):
        estimator.partial_fit(X[[row]], y[[row]], classes=[7, 5, 3, 99])
    assert estimator.classes_.tolist() == [3, 5, 7, 99]
    assert estimator.score(X, y) > 0.8


@every_task
def test_weights_set_by_hand_are_used_to_predict_and_to_train_on(task):
    source, other = fitted(task), fitted(task, RAW * 2 + 1, max_iter=1, warm_start=True)
    blank = estimator_for(task, warm_start=True)
    if hasattr(source, "classes_"):
        blank.classes_, blank.out_activation_ = source.classes_, source.out_activation_
    for estimator in (other, blank):
        estimator.coefs_, estimator.intercepts_ = source.coefs_, source.intercepts_
        assert answers(estimator, RAW) == pytest.approx(answers(source, RAW))
        estimator.set_params(learning_rate_init=1e-12, max_iter=1).fit(RAW, TARGETS[task])
        assert answers(estimator, RAW) == pytest.approx(answers(source, RAW), abs=1e-8)
    other.coefs_[0][:] = 0
    assert np.ptp(answers(other, RAW), axis=0).max() < 1e-12
    assert len(np.unique(other.model_.predict(RAW), axis=0)) == 1


def test_random_state_and_shuffle():
    def weights(**arguments):
        return flat(fitted("number", max_iter=3, **arguments)).tolist()

    assert weights() == weights() == weights(random_state=np.random.RandomState(0))
    assert weights() != weights(shuffle=False)
    assert weights(random_state=None) != weights(random_state=None)


@pytest.mark.parametrize("solver", ["adam", "lm"])
@pytest.mark.parametrize("y", [[0.5, 2.0], ["cat", "dog"], [[0, 1], [1, 0]]], ids=str)
def test_early_stopping_on_two_rows(solver, y):
    kind = MLPRegressor if y == [0.5, 2.0] else MLPClassifier
    estimator = kind((3,), solver=solver, early_stopping=True, random_state=0).fit(X[:2], y)
    assert np.isfinite([*estimator.validation_scores_, *answers(estimator).ravel()]).all()


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["a", "A", "NA"]),
        np.array(["x", "y", "z"], dtype=object),
        np.array([-1.0, 0.0, 4.0]),
        np.array([False, True, True]),
    ],
    ids=str,
)
def test_early_stopping_with_labels_of_any_kind(labels):
    y = labels[X.argmax(axis=1)]
    estimator = MLPClassifier(**QUICK, early_stopping=True, random_state=0).fit(X, y)
    assert estimator.best_validation_score_ == max(estimator.validation_scores_) > 0.9
    assert estimator.predict(X).dtype == y.dtype
    assert estimator.model_.predict(X).tolist() == estimator.predict(X).tolist()


def test_class_weight_is_a_weight_for_each_row_of_the_class():
    y = TARGETS["binary"]
    counts = {label: WEIGHTS[y == label].sum() for label in ("no", "yes")}
    balanced = {label: WEIGHTS.sum() / 2 / count for label, count in counts.items()}
    for given, by_class in [({"yes": 4}, {"no": 1, "yes": 4}), ("balanced", balanced)]:
        found = estimator_for("binary", **QUICK, class_weight=given).fit(X, y, WEIGHTS)
        expected = estimator_for("binary", **QUICK).fit(X, y, WEIGHTS * [by_class[k] for k in y])
        assert flat(found) == pytest.approx(flat(expected))
    eager = fitted("labels", class_weight=[{0: 1, 1: 50}, {0: 1, 1: 1}, {0: 1, 1: 1}])
    assert eager.predict(RAW)[:, 0].sum() > fitted("labels").predict(RAW)[:, 0].sum()


def test_any_layout_gives_the_same_result_and_is_left_unchanged():
    whole = np.round(3 * X) * (X > [0, 0, 1.7])
    frozen = whole.copy()
    frozen.flags.writeable = False
    forms = [frozen, np.asfortranarray(whole), whole.repeat(2, axis=1)[:, ::2], whole.astype(int)]
    forms += [scipy.sparse.csc_matrix(whole), scipy.sparse.coo_array(whole), whole.tolist()]
    y, weights = Y.copy(), WEIGHTS.copy()
    expected = estimator_for("number", **QUICK).fit(whole, y, weights).predict(whole)
    for form in forms:
        found = estimator_for("number", **QUICK).fit(form, y, weights).predict(form)
        assert found == pytest.approx(expected)
        assert np.array_equal(form.toarray() if scipy.sparse.issparse(form) else form, frozen)
    assert np.array_equal([y, weights], [Y, WEIGHTS])


def test_scaling_leaves_standard_columns_and_rare_flags_as_they_are():
    inputs = np.column_stack([StandardScaler().fit_transform(RAW), np.arange(len(X)) % 20 == 0])
    scaled, unscaled = (fitted("classes", inputs, scale=scale) for scale in (True, False))
    assert flat(scaled) == pytest.approx(flat(unscaled))


def test_several_threads_fit_at_once():
    def weights(seed):
        return flat(fitted("classes", solver=SOLVERS[seed % 6], random_state=seed, max_iter=20))

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(weights, range(12))), list(map(weights, range(12))))


def test_a_grid_search_over_a_pipeline_in_two_processes():
    pipeline = make_pipeline(StandardScaler(), MLPRegressor(solver="lbfgs", random_state=0))
    grid = {"mlpregressor__hidden_layer_sizes": [(), (6,)], "mlpregressor__alpha": [1e3, 0.1]}
    search = GridSearchCV(pipeline, grid, n_jobs=2, cv=3, error_score="raise").fit(RAW, Y)
    assert list(search.best_params_.values()) == [0.1, (6,)]
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("solver", SOLVERS)
def test_it_warns_only_when_max_iter_is_what_stopped_it(solver):
    with pytest.warns(ConvergenceWarning, match=r"Maximum iterations \(2\)") as caught:
        fitted("number", solver=solver, max_iter=2)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert fitted("number", solver=solver, max_iter=5000).n_iter_ < 5000
        MLPRegressor(max_iter=1).partial_fit(X, Y)


def test_verbose_prints_each_epoch_and_why_it_stopped(capsys):
    fitted("number")
    assert capsys.readouterr().out == ""
    estimator = fitted("number", verbose=True, early_stopping=True, tol=1)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == f"Iteration 1, loss = {estimator.loss_curve_[0]:.8f}"
    assert lines[1] == f"Validation score: {estimator.validation_scores_[0]:f}"
    assert lines[-1].endswith("Stopping.")


def test_ctrl_c_keeps_what_was_learnt(monkeypatch):
    expected, record = fitted("number", max_iter=5), TrainingMonitor.__call__

    def impatient(monitor, epoch, loss):
        record(monitor, epoch, loss)
        if epoch == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(TrainingMonitor, "__call__", impatient)
    with pytest.warns(UserWarning, match="interrupted"):
        assert np.array_equal(flat(fitted("number")), flat(expected))


@pytest.mark.parametrize("warm_start", [False, True])
def test_a_failed_fit_leaves_the_earlier_one(warm_start):
    estimator = fitted("number", warm_start=warm_start)
    before = estimator.predict(RAW)
    with pytest.raises(DivergedError, match="lower learning_rate_init from 50") as caught:
        estimator.set_params(solver="sgd", learning_rate_init=50).fit(RAW, Y)
    assert isinstance(caught.value, ValueError)
    with pytest.raises(InputError, match="130 rows, but y has 5"):
        estimator.fit(RAW, Y[:5])
    assert np.array_equal(estimator.predict(RAW), before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hidden_layer_sizes": (5, 0)}, "each of hidden_layer_sizes must be a whole number"),
        ({"solver": "newton"}, "solver cannot be 'newton'"),
        ({"learning_rate": 0.01}, "the step's size is learning_rate_init"),
        ({"batch_size": "all"}, "batch_size must be a whole number"),
        ({"beta_1": 1}, "beta_1 must be a number of at least 0 and below 1"),
        ({"shuffle": "no"}, "shuffle must be True or False"),
        ({"scale": "no"}, "scale must be True or False"),
        ({"loss": "poisson"}, "loss 'poisson' is not offered"),
        ({"early_stopping": True, "validation_fraction": 0}, "validation_fraction above 0"),
        ({"solver": "lm", "hidden_layer_sizes": (100, 100)}, "takes up to 5,000 weights"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        MLPRegressor(**arguments).fit(X, Y)


def test_what_training_on_refuses():
    y = TARGETS["classes"]
    started = fitted("classes", warm_start=True)
    refusals = {
        "classes must be passed": lambda: MLPClassifier().partial_fit(X, y),
        "not in classes_: 7": lambda: MLPClassifier().partial_fit(X, y, classes=[3, 5]),
        "were 3, 5, 7, and are now 3, 5": lambda: started.fit(X[y < 7], y[y < 7]),
        "now 1, 2": lambda: started.partial_fit(X, y, classes=[1, 2]),
        "but had 1 before": lambda: fitted("number").partial_fit(X, TARGETS["numbers"]),
        "early_stopping": lambda: MLPRegressor(early_stopping=True).partial_fit(X, Y),
        "all rows at once": lambda: fitted("classes", class_weight="balanced").partial_fit(X, y),
        "only 0 and 1": lambda: MLPClassifier().fit(X, np.column_stack([y, y])),
        r"trained on has \(8,\)": lambda: started.set_params(hidden_layer_sizes=9).fit(X, y),
        "past the limit": lambda: MLPRegressor().fit(scipy.sparse.eye(20_000), np.ones(20_000)),
    }
    for message, call in refusals.items():
        with pytest.raises(InputError, match=message):
            call()
    started.coefs_ = started.coefs_[::-1]
    with pytest.raises(InputError, match="each layer needs"):
        started.predict(X)
    assert not hasattr(MLPClassifier(solver="lbfgs"), "partial_fit")
