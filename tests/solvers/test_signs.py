import numpy as np
import pytest
from solvers.problems import SETTINGS, every_solver

from glassnet import Network
from glassnet.network.network import layers_of
from glassnet.solvers.run import Run
from glassnet.solvers.settings import settings_for


def run_for(network, X, y, signs, **settings):
    return Run(
        network, (X, y[:, None], None), settings_for(settings["solver"], settings), signs=signs
    )


@pytest.mark.parametrize("settings", [*SETTINGS.values(), {"solver": "sgd", "batch_size": 1}])
def test_signs_hold_after_every_epoch(settings):
    random, network = np.random.default_rng(0), Network([2, 5, 3, 1])
    signs = random.choice([-1.0, 0, 1], network.parameters.size)
    X = random.normal(size=(40, 2))
    run = run_for(network, X, np.sin(2 * X).sum(axis=1), signs, **settings | {"epochs": 40})
    pressed = 0
    while not run.done:
        run.advance(1)
        assert (signs * run.parameters >= 0).all()
        pressed += np.count_nonzero(run.parameters == 0)
    assert pressed


@every_solver
def test_a_linear_fit_ends_at_the_constrained_minimum(solver):
    random, network = np.random.default_rng(1), Network([12, 1])
    X = random.normal(size=(64, 12)) + random.normal(size=(64, 1))
    y, signs = X @ random.normal(size=12) / 4, np.array([1.0, -1] * 6 + [0])
    batches = {"batch_size": 64} if solver in ("sgd", "adam") else {}
    run = run_for(network, X, y, signs, **SETTINGS[solver] | batches)
    while not run.done:  # bayes changes its penalties after each step, even the last
        penalties = run.solver.penalties(network, run.settings).copy()
        run.advance(1)
    run.finish()
    weights = network.parameters
    slopes = network.gradient(X, y) + 2 * penalties * weights
    held = weights == 0  # Karush-Kuhn-Tucker: level where free, and pressed outward where held
    assert held.sum() >= 3
    assert np.abs(slopes[~held]).max() < 1e-3
    assert (signs * slopes)[held].min() > 0


def test_bayes_fits_a_monotone_curve_as_well_with_signs():
    x = np.linspace(-1.7, 1.7, 200)[:, None]
    truth = np.tanh(5 * (x + 0.8)) + np.tanh(3 * (x - 0.7))
    y = truth[:, 0] + np.random.default_rng(0).normal(0, 0.1, 200)
    free, rising = Network([1, 20, 1]), Network([1, 20, 1])
    signs = np.zeros_like(rising.parameters)
    for layer in layers_of(rising, signs):
        layer.weights[:] = 1
    run_for(free, x, y, None, solver="bayes", epochs=150).complete()
    run_for(rising, x, y, signs, solver="bayes", epochs=150).complete()
    assert rising.loss(x, truth) < 1.1 * free.loss(x, truth) < 0.03**2
    assert np.diff(rising.predict(np.linspace(-9, 9, 999))[:, 0]).min() > -1e-15
