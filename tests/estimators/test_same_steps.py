"""With scale=False and no shuffling, the estimators take scikit-learn's own steps."""

import inspect

import numpy as np
import pytest
from estimators.tasks import TARGETS, WEIGHTS, X, answers, estimator_for, flat
from sklearn import neural_network

from glassnet import MLPClassifier, MLPRegressor
from glassnet.estimators.hyperparameters import Hyperparameters

every_task = pytest.mark.parametrize("task", TARGETS)


def pair(task, **arguments):
    arguments = {"hidden_layer_sizes": (6, 4), "shuffle": False, "max_iter": 8, **arguments}
    ours = estimator_for(task, scale=False, **arguments)
    return ours, getattr(neural_network, type(ours).__name__)(random_state=0, **arguments)


def assert_alike(ours, theirs):
    assert flat(ours) == pytest.approx(flat(theirs), abs=1e-8)
    assert answers(ours) == pytest.approx(answers(theirs), abs=1e-7)
    assert ours.predict(X).dtype == theirs.predict(X).dtype
    for name in ("n_iter_", "t_", "n_layers_", "n_outputs_", "out_activation_", "n_features_in_"):
        assert getattr(ours, name) == getattr(theirs, name), name


@every_task
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["even", "weighted"])
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"batch_size": 32, "beta_1": 0.7, "beta_2": 0.9, "epsilon": 0.01, "activation": "tanh"},
        {"batch_size": 100, "learning_rate": "invscaling", "momentum": 0.1},  # adam ignores both
        {"solver": "sgd", "batch_size": 50, "activation": "logistic", "learning_rate_init": 0.1},
        {"solver": "sgd", "batch_size": 1, "momentum": 0, "max_iter": 1},
        {"solver": "sgd", "nesterovs_momentum": False, "activation": "identity", "momentum": 1},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.2, "hidden_layer_sizes": 5},
    ],
    ids=str,
)
def test_the_same_weights(task, weights, arguments):
    ours, theirs = (
        estimator.fit(X, TARGETS[task], weights) for estimator in pair(task, alpha=0.3, **arguments)
    )
    assert_alike(ours, theirs)
    if weights is None or "batch_size" not in arguments:
        exact = "batch_size" not in arguments
        assert ours.loss_curve_ == pytest.approx(theirs.loss_curve_, rel=1e-9 if exact else 0.01)
        assert [ours.loss_, ours.best_loss_] == [ours.loss_curve_[-1], min(ours.loss_curve_)]


@every_task
@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("arguments", [{}, {"solver": "sgd", "learning_rate": "adaptive"}], ids=str)
def test_the_same_last_epoch(task, early_stopping, arguments):
    arguments = {"max_iter": 500, "tol": 0.005, "n_iter_no_change": 4, **arguments}
    arguments |= {"learning_rate_init": 0.02, "validation_fraction": 0.3, "activation": "tanh"}
    ours, theirs = (
        estimator.fit(X, TARGETS[task], WEIGHTS)
        for estimator in pair(task, early_stopping=early_stopping, **arguments)
    )
    assert_alike(ours, theirs)
    assert ours.n_iter_ < 500
    for name in ("validation_scores_", "best_validation_score_", "best_loss_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name)), name


@every_task
@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_the_same_partial_fits_from_weights_set_by_hand(task, solver):
    y = TARGETS[task]
    classes = {"classes": np.unique(y) if y.ndim == 1 else range(3)} if "number" not in task else {}
    estimators = pair(task, solver=solver, learning_rate_init=0.05, batch_size=4)
    for estimator in estimators:
        for step, rows in enumerate(np.array_split(np.arange(len(X)), 9)):
            estimator.partial_fit(X[rows], y[rows], **classes)
            if step == 3:
                estimator.coefs_[0][1] = 0
                estimator.intercepts_ = [biases + 0.1 for biases in estimator.intercepts_]
    assert_alike(*estimators)
    assert len(estimators[0].loss_curve_) == 9


@every_task
def test_lbfgs_finds_the_same_minimum(task):
    arguments = {"solver": "lbfgs", "hidden_layer_sizes": (), "alpha": 20, "max_iter": 200}
    ours, theirs = (
        estimator.fit(X, TARGETS[task], WEIGHTS) for estimator in pair(task, **arguments)
    )
    assert ours.n_iter_ < 30
    # With several numbers, scikit-learn's lbfgs is given a loss that its gradient does not match.
    if task != "numbers":
        assert answers(ours) == pytest.approx(answers(theirs), abs=0.002)
        assert ours.loss_ == pytest.approx(theirs.loss_, rel=1e-5)


@pytest.mark.parametrize("kind", [MLPRegressor, MLPClassifier])
def test_every_argument_method_and_attribute_of_scikit_learn_is_here(kind):
    theirs = getattr(neural_network, kind.__name__)(early_stopping=True)
    defaults = theirs.get_params() | {"batch_size": 200, "early_stopping": False}
    assert set(defaults) <= set(inspect.signature(kind).parameters)
    assert vars(Hyperparameters()) == {
        name: defaults.get(name, "squared_error") for name in vars(Hyperparameters())
    }
    ours = kind(**theirs.get_params()).fit(X, TARGETS["classes"])
    public = [name for name in dir(theirs.fit(X, TARGETS["classes"])) if name[0] != "_"]
    assert [name for name in public if not hasattr(ours, name)] == []
