import numpy as np
import pytest
from solvers.problems import SETTINGS, wave, whole_batch

from glassnet import DivergedError, Network
from glassnet.solvers.run import Run
from glassnet.solvers.settings import settings_for

X, Y = wave(noise=0.1)
COUNTS = np.round(np.exp(Y))[:, None]
LOSSES = [("squared_error", "identity"), ("huber", "identity"), ("poisson", "exp")]
ONLINE = {"solver": "sgd", "batch_size": 1, "shuffle": False}


def completed(network, examples, validation=None, **settings):
    run = Run(network, examples, settings_for(settings["solver"], settings), validation)
    return run.complete().log


@pytest.mark.parametrize(("loss", "output"), LOSSES)
@pytest.mark.parametrize("settings", [*map(whole_batch, SETTINGS), ONLINE])
def test_a_nan_target_is_a_row_of_no_weight(settings, loss, output):
    measured = np.arange(len(X)) % 2 == 0
    settings = settings | {"loss": loss, "epochs": 35 if settings["solver"] == "bayes" else 8}
    # Weights have a mean of 1, so they would be doubled. Two copies of the output double the loss.
    single, double = Network([2, 1], output=output), Network([2, 2], output=output)
    single.parameters[:], double.parameters[:] = 0.1, 0.1
    if settings["solver"] in ("lm", "bayes", "lbfgs"):  # their paths differ, but not their ends
        settings |= {"epochs": 200, "tol": 1e-14}
    halved = {"learning_rate": 0.005} if settings["solver"] == "sgd" else {}
    doubled = {"learning_rate": 0.01} if settings["solver"] == "sgd" else {}
    expected = completed(single, (X, COUNTS, 1.0 * measured), **settings | halved)
    blanked = np.where(measured[:, None], COUNTS, np.nan).repeat(2, axis=1)
    log = completed(double, (X, blanked, None), **settings | doubled)
    tolerance = 0.02 if settings["solver"] == "bayes" else 1e-5  # its prior is on twice the weights
    assert double.predict(X) == pytest.approx(single.predict(X).repeat(2, axis=1), abs=tolerance)
    assert log[-1, 0] == pytest.approx(expected[-1, 0], rel=tolerance)


@pytest.mark.parametrize("solver", SETTINGS)
def test_each_target_learns_from_the_rows_that_have_it(solver):
    truth = np.column_stack([Y, X[:, 0] - X[:, 1]])
    blanked = np.where(np.arange(len(X))[:, None] % 3 == [0, 1], np.nan, truth)
    network, examples = Network([2, 8, 2]), (X, blanked, None)
    log = completed(network, examples, examples, **SETTINGS[solver] | {"patience": 600})
    errors = (network.predict(X) - truth) ** 2
    assert log[:, 1].min() == pytest.approx(errors[~np.isnan(blanked)].sum() / len(X))
    assert errors.mean(axis=0).max() < 0.05


def test_bayes_does_not_count_unmeasured_targets_as_evidence():
    few, padded = Network([2, 1]), Network([2, 1])
    blanked = np.where(np.arange(len(X)) < 8, Y, np.nan)[:, None]
    completed(few, (X[:8], Y[:8, None], None), solver="bayes", tol=1e-14)
    completed(padded, (X, blanked, None), solver="bayes", tol=1e-14)
    assert padded.parameters == pytest.approx(few.parameters, abs=1e-4)


def test_divergence_is_still_noticed_and_explained():
    blanked = np.where(np.arange(len(X)) % 2, Y, np.nan)[:, None]
    with pytest.raises(DivergedError, match="learning_rate 50 is too large"):
        completed(Network([2, 1]), (X, blanked, None), solver="sgd", learning_rate=50)
