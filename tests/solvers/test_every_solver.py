"""One suite of problems, which every solver must pass."""

import numpy as np
import pytest
from solvers.problems import SETTINGS, every_solver, small_network, trained, wave, whole_batch

from glassnet import Network, train

penalised = pytest.mark.parametrize("solver", [name for name in SETTINGS if name != "bayes"])


def noisy_plane(rows=200):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 3))
    return X, X @ [1, -2, 0.5] + 3 + random.normal(0, 0.1, rows)


@every_solver
def test_a_line_reaches_least_squares(solver):
    X, y = noisy_plane()
    network = Network([3, 1])
    train(network, X, y, **whole_batch(solver, epochs=2000))
    exact = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y)[0]
    assert network.parameters == pytest.approx(exact, abs=1e-3 if solver == "bayes" else 1e-5)


@penalised
def test_alpha_gives_ridge_regression_with_a_free_bias(solver):
    X, y = noisy_plane()
    network = Network([3, 1])
    history = train(network, X, y, alpha=0.3, **whole_batch(solver, epochs=2000))
    design = np.column_stack([X, np.ones(len(X))])
    exact = np.linalg.solve(design.T @ design + len(X) * np.diag([0.3] * 3 + [0]), design.T @ y)
    assert network.parameters == pytest.approx(exact, abs=1e-4)
    assert history.loss[-1] == pytest.approx(network.loss(X, y), rel=1e-4)  # without the penalty


@every_solver
@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "silu", "sin"])
def test_a_curved_surface(solver, activation):
    network = Network([2, 10, 1], activation)
    train(network, *wave(150), **SETTINGS[solver])
    assert network.loss(*wave(seed=1)) < 0.02  # a plane leaves 0.13


@pytest.mark.parametrize("solver", ["sgd", "adam", "rprop", "lbfgs"])
def test_float32(solver):
    network, _ = trained(*wave(150), dtype=np.float32, **SETTINGS[solver])
    assert network.loss(*wave(seed=1)) < 0.02
    assert network.parameters.dtype == np.float64
    assert np.array_equal(network.parameters, network.parameters.astype(np.float32))


@every_solver
def test_several_outputs_through_two_hidden_layers(solver):
    X, first = wave(150)
    y = np.column_stack([first, X[:, 0] * X[:, 1], np.cos(2 * X[:, 1])])
    network = Network([2, 8, 8, 3])
    train(network, X, y, **SETTINGS[solver])
    assert (((network.predict(X) - y) ** 2).mean(axis=0) < 0.03 * y.var(axis=0)).all()


@every_solver
@pytest.mark.parametrize("loss", ["squared_error", "huber", "log_loss"])
@pytest.mark.parametrize("output", ["logistic", "softmax"])
def test_classes_in_opposite_quadrants(solver, output, loss):
    X = wave(200)[0]
    X += 0.1 * np.sign(X)
    inside = X[:, 0] * X[:, 1] > 0
    y = inside if output == "logistic" else np.column_stack([inside, ~inside])
    network = Network([2, 8, y.ndim], output=output)
    train(network, X, y, loss=loss, **SETTINGS[solver])
    assert ((network.predict(X)[:, 0] > 0.5) == inside).mean() > 0.97


@penalised
@pytest.mark.parametrize(
    ("output", "loss"), [("identity", "huber"), ("logistic", "log_loss"), ("softmax", "log_loss")]
)
def test_a_convex_loss_ends_where_its_gradient_is_zero(solver, output, loss):
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 2))
    scores = X @ random.normal(size=(2, 3)) + 2 * random.normal(size=(100, 3))
    y = scores if loss == "huber" else np.eye(3)[scores.argmax(axis=1)]
    terms = {"loss": loss, "alpha": 0.01, "sample_weight": random.uniform(0, 2, 100)}
    network = Network([2, 3], output=output)
    train(network, X, y, **terms, **whole_batch(solver, epochs=2000))
    assert np.abs(network.gradient(X, y, **terms)).max() < 1e-4


@every_solver
def test_huber_shrugs_off_wild_rows(solver):
    X, clean = noisy_plane()
    y = clean + 100 * (np.arange(len(X)) % 25 == 0)
    errors = {}
    for loss in ("huber", "squared_error"):
        network = Network([3, 1])
        train(network, X, y, loss=loss, **whole_batch(solver, epochs=1000))
        errors[loss] = network.loss(X, clean)
    assert errors["huber"] < 0.03 < 10 < errors["squared_error"]


@penalised
def test_a_weight_counts_as_repeated_rows(solver):
    X, y = wave(noise=0.1)
    counts = np.arange(len(X)) % 4
    settings = whole_batch(solver, epochs=15, alpha=0.001)
    weighted, history = trained(X, y, sample_weight=counts, **settings)
    repeated, expected = trained(X.repeat(counts, axis=0), y.repeat(counts), **settings)
    assert weighted.parameters == pytest.approx(repeated.parameters, abs=1e-7)
    assert history.loss == pytest.approx(expected.loss)


@every_solver
def test_rows_of_no_weight_and_the_scale_of_the_weights_change_nothing(solver):
    X, y = wave(noise=0.1)
    kept = np.arange(len(X)) % 3 > 0
    settings = whole_batch(solver, epochs=40)
    weighted, _ = trained(X, np.where(kept, y, 50), sample_weight=7e9 * kept, **settings)
    dropped, _ = trained(X[kept], y[kept], **settings)
    assert weighted.parameters == pytest.approx(dropped.parameters, abs=1e-4)


@every_solver
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_fewer_rows_than_weights(solver, rows):
    X, y = wave(rows)
    network = Network([2, 20, 1])
    train(network, X, y, **whole_batch(solver))
    # With so few rows the evidence may rightly call the rest noise.
    assert network.loss(X, y) < (y.var() + 1e-6 if solver == "bayes" else 1e-3)


@pytest.mark.parametrize("solver", ["lm", "bayes"])
def test_a_failed_factorisation_is_a_rejected_step(solver):
    """Two equal, huge columns: the first damping is lost in rounding, so JᵀJ has no factor."""
    x = 2.0**30 * np.array([1, -1, 1, -1])
    X, network = np.column_stack([x, x]), Network([2, 1], init="zeros")
    with pytest.raises(np.linalg.LinAlgError):
        np.linalg.cholesky(X.T @ X + 0.05 * len(X) * np.eye(2))
    train(network, X, x / 2**30, solver=solver)
    assert network.loss(X, x / 2**30) < 1e-12


@every_solver
def test_early_stopping_restores_the_best_weights(solver):
    held = wave(100, noise=0.5, seed=1)
    network = Network([2, 20, 1], init="uniform")
    settings = SETTINGS[solver] | {"validation": held, "patience": 8}
    history = train(network, *wave(20, noise=0.5), **settings)
    best = history.validation_loss.argmin()
    assert history.stop_reason == "early_stopping"
    assert len(history.loss) == len(history.validation_loss) == best + 1 + 8
    assert network.loss(*held) == pytest.approx(history.validation_loss[best], rel=1e-12)
    assert f"from epoch {best + 1}," in history.message


@every_solver
def test_the_best_weights_are_kept_even_if_the_epochs_run_out(solver):
    X, y = wave()
    settings = SETTINGS[solver] | {"epochs": 20, "patience": 100}
    network, history = trained(X, y, validation=(X, -y), **settings)
    assert history.stop_reason == "epochs"
    assert network.loss(X, -y) == pytest.approx(history.validation_loss.min())
    assert history.validation_loss.min() < history.validation_loss[-1]


@every_solver
def test_a_plateau_says_what_to_try_next(solver):
    """From all zeros only the last bias can ever move."""
    network = Network([2, 6, 1], init="zeros")
    history = train(network, *wave(), tol=1e-6, **whole_batch(solver))
    assert history.stop_reason == "stalled"
    assert "plateau" in history.message
    assert "another seed or init" in history.message


@every_solver
def test_tol_stops_a_run_that_has_converged_and_0_does_not(solver):
    X, y = wave(noise=0.2)
    _, history = trained(X, y, tol=0.01, **whole_batch(solver, epochs=2000))
    assert history.stop_reason == "converged"
    _, longer = trained(X, y, tol=0, **whole_batch(solver, epochs=len(history.loss) + 5))
    assert longer.stop_reason == "epochs"


@pytest.mark.parametrize("solver", ["lbfgs", "lm"])
def test_a_checked_step_never_raises_the_loss(solver):
    X, y = wave(noise=0.1)
    network, history = trained(X, y, **SETTINGS[solver])
    assert (np.diff(history.loss, prepend=small_network().loss(X, y)) <= 0).all()
    assert history.loss[-1] == pytest.approx(network.loss(X, y))


def test_bayes_does_not_learn_the_noise_that_lm_does():
    X, y = wave(60, noise=0.2)
    errors = {}
    for solver in ("lm", "bayes"):
        network = Network([2, 15, 1])
        train(network, X, y, solver=solver, epochs=200)
        errors[solver] = network.loss(*wave(500, seed=1))
    assert errors["bayes"] < 0.2**2 < errors["lm"]


def test_bayes_uses_the_evidence_even_if_its_warm_up_converges():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(60, 10)), random.normal(size=60)
    least_squares = np.linalg.lstsq(np.column_stack([X, np.ones(60)]), y)[0][:-1]
    for seed in range(5):
        network = Network([10, 1], seed=seed)
        train(network, X, y, solver="bayes")
        assert np.median(np.abs(network.weights[0][:, 0] / least_squares)) < 0.3


def test_uneven_weights_do_not_make_bayes_overfit():
    def error(seed, weighted):
        random = np.random.default_rng(seed)
        X, new = random.uniform(-1.7, 1.7, (2, 300, 3))
        truth, expected = (np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 2 for x in (X, new))
        y, weights = truth + 0.2 * random.normal(size=300), random.exponential(size=300)
        network = Network([3, 16, 1], seed=seed)
        train(network, X, y, solver="bayes", epochs=150, sample_weight=weights**weighted)
        return np.sqrt(np.mean((network.predict(new)[:, 0] - expected) ** 2))

    # Such weights halve the effective number of rows.
    assert np.median([error(seed, True) / error(seed, False) for seed in range(7)]) < 2**0.5


def test_lm_without_acceleration_still_reaches_the_minimum():
    X, y = wave(1000, noise=0.1)
    network = Network([2, 3, 1])
    history = train(network, X, y, solver="lm", alpha=1e-4, epochs=300, tol=0)
    assert np.any(history.loss[1:-5] > (1 - 1e-5) * history.loss[:-6])  # so steps were plain
    assert np.abs(network.gradient(X, y, alpha=1e-4)).max() < 1e-6
