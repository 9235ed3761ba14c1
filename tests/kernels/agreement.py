"""Checks of the compiled engine against the NumPy one. Other processes run them too."""

from unittest.mock import patch

import numpy as np
from network.cases import KINDS, assert_close, random_case

from glassnet import Model, train
from glassnet.model.model import state_of
from glassnet.network.activations import activate
from glassnet.network.backprop import backward, forward
from glassnet.network.losses import LOSSES, residual_weights
from glassnet.network.network import layers_of, penalties
from glassnet.parallel import Signals
from glassnet.program.assembly import CompiledProgram
from glassnet.program.differentiation import jacobian
from glassnet.program.evaluation import Evaluator
from glassnet.solvers import marquardt
from glassnet.solvers.run import Run
from glassnet.solvers.settings import Settings, settings_for
from glassnet.sweeps.data import as_given
from glassnet.sweeps.grid import NetworkConfig
from glassnet.sweeps.lane_trainer import LaneTrainer

TOLERANCE = {"float64": 1e-11, "float32": 1e-4}
TANH = ("tanh", "identity", "squared_error")
WIDE = [[8, 16, 1], [8, 64, 64, 1], [64, 128, 128, 10], [1, 70, 3], [150, 2], [3, 1, 97, 49, 2]]


def sums_of(network, X, parameters=None):
    return forward(layers_of(network, parameters), X)[-1].sums


def gentleness(network):
    """What a learning rate is multiplied by, since a long step would make exp overflow."""
    return 0.02 if network.output == "exp" else 1


def check_forward(case, dtype):
    """With the expected outputs as targets, the loss is the square of the kernels' error."""
    network, expected = case.network, case.network.predict(case.X)
    settings = {"solver": "sgd", "epochs": 1, "batch_size": max(len(case.X), 2), "dtype": dtype}
    error, size = (
        np.sqrt(train(network.copy(), case.X, y, **settings).loss[0])
        for y in (expected, np.zeros_like(expected))
    )
    assert_close(size, np.sqrt((expected**2).sum(axis=1).mean()), TOLERANCE[dtype], network)
    assert error <= TOLERANCE[dtype] * size, network


def check_gradient(case, dtype):
    """One plain step on all rows moves the parameters by the gradient."""
    before, X, y = case.network, case.X, case.y
    after, rate = before.copy(), 0.5 * gentleness(before)
    held = (X[::2] + 0.1, y[::2])
    settings = {"learning_rate": rate, "batch_size": max(len(X), 2), "validation": held}
    history = train(after, X, y, solver="sgd", epochs=1, dtype=dtype, **settings, **case.terms)
    gradient = (before.parameters - after.parameters) / rate
    tolerance = TOLERANCE[dtype]
    assert_close(gradient, before.gradient(X, y, **case.terms), tolerance, before)
    loss = before.loss(X, y, case.loss, sample_weight=case.sample_weight)
    assert_close(history.loss[0], loss, tolerance, "loss")
    assert_close(history.validation_loss[0], after.loss(*held, case.loss), tolerance, "validation")


def check_single_rows(case, dtype):
    X, y = case.X[:9], case.y[:9]
    weights = None if case.sample_weight is None else case.sample_weight[:9] + 0.1
    fast, slow, losses = case.network.copy(), case.network.copy(), []
    rate = 0.2 / sum(fast.sizes) * gentleness(fast)
    shares = np.ones(len(X)) if weights is None else weights / weights.mean()
    for row, share in enumerate(shares):
        losses.append(share * slow.loss(X[[row]], y[[row]], case.loss))
        slow.parameters -= rate * share * slow.gradient(X[[row]], y[[row]], case.loss)
    settings = {"learning_rate": rate, "batch_size": 1, "shuffle": False, "dtype": dtype}
    terms = {"loss": case.loss, "sample_weight": weights}
    history = train(fast, X, y, solver="sgd", epochs=1, **settings, **terms)
    start, tolerance = case.network.parameters, TOLERANCE[dtype]
    assert_close(fast.parameters - start, slow.parameters - start, 30 * tolerance, fast)
    assert_close(history.loss[0], np.mean(losses), tolerance, "loss")


def sums_by_parameter(network, X):
    """∂z/∂parameters, as (rows, outputs, parameters)."""
    layers = layers_of(network)
    seen, by_output = forward(layers, X), []
    for unit in np.eye(network.sizes[-1]):
        parts = []
        for saw, found in zip(
            seen, backward(layers, seen, np.tile(unit, (len(X), 1))), strict=True
        ):
            by_weights = saw.inputs[:, :, None] * found.errors[:, None, :]
            parts += [by_weights.reshape(len(X), -1), found.errors]
        by_output.append(np.hstack(parts))
    return np.stack(by_output, axis=1)


def curvature_by_sums(case):
    """Half the Gauss-Newton curvature of each row's weighted loss, as (rows, outputs, outputs)."""
    output, eye = case.network.output, np.eye(case.y.shape[1])
    predicted = activate(output, sums_of(case.network, case.X))
    column = predicted[:, :, None]
    slopes = {
        "identity": eye + 0 * column,
        "logistic": eye * column * (1 - column),
        "exp": eye * column,
        "softmax": column * (eye - predicted[:, None, :]),
    }[output]
    if LOSSES[case.loss].is_likelihood:
        curvature = slopes / 2
    else:
        curvature = slopes @ (slopes * residual_weights(case.loss, predicted - case.y)[:, :, None])
    weights = np.ones(len(case.X)) if case.sample_weight is None else case.sample_weight
    return curvature * (weights / weights.mean())[:, None, None]


def marquardt_step(case, jacobian, curvature, matrix):
    """The parameters after one accelerated step, with the damping raised until it helps."""
    network, X, y = case.network, case.X, case.y
    trial, start = network.copy(), network.parameters
    downhill = -len(X) / 2 * network.gradient(X, y, **case.terms)
    damping, growth, probe = 0.01, 2, 0.1
    while damping < 1e12:
        damped = matrix + len(X) * np.diag(penalties(network, case.alpha) + damping)
        velocity = np.linalg.solve(damped, downhill)
        shift = sums_of(network, X, start + probe * velocity) - sums_of(network, X)
        bend = 2 / probe * (shift / probe - jacobian @ velocity)
        acceleration = -np.linalg.solve(damped, np.einsum("rop,roq,rq", jacobian, curvature, bend))
        trial.parameters = start + velocity + acceleration / 2
        gentle = np.linalg.norm(acceleration) <= 0.75 * np.linalg.norm(velocity)
        if gentle and trial.loss(X, y, **case.terms) < network.loss(X, y, **case.terms):
            return trial.parameters
        damping, growth = damping * growth, 2 * growth
    raise AssertionError("no step helps")


def working_arrays(network, *data, **settings):
    """Train, and return the last arguments of the second-order kernel by their types' names."""
    with patch.object(marquardt, "marquardt", wraps=marquardt.marquardt) as spy:
        train(network, *data, **settings)
    return {type(argument).__name__: argument for argument in spy.call_args.args}


def check_gauss_newton(case):
    start, after = case.network.parameters, case.network.copy()
    arrays = working_arrays(after, case.X, case.y, solver="lm", epochs=1, **case.terms)
    jacobian, curvature = sums_by_parameter(case.network, case.X), curvature_by_sums(case)
    matrix = np.tensordot(jacobian, curvature @ jacobian, axes=([0, 1], [0, 1]))
    found = arrays["Curvature"].matrix[: len(start), : len(start)]
    assert_close(np.triu(found), np.triu(matrix), 1e-11, f"JᵀJ of {after}")
    expected = marquardt_step(case, jacobian, curvature, matrix)
    assert_close(after.parameters - start, expected - start, 1e-7, f"the step of {after}")


def check_posterior_variances(case):
    """`bayes` reads the diagonal of the inverse curvature off its Cholesky factor."""
    settings = {"solver": "bayes", "loss": case.loss, "epochs": 33}
    arrays = working_arrays(case.network.copy(), case.X, case.y, **settings)
    count = case.network.parameters.size
    inverse = np.linalg.inv(np.triu(arrays["StepWorkspace"].factor[:count, :count]))
    assert_close(
        arrays["EvidenceWorkspace"].variances[:count], (inverse**2).sum(axis=1), 1e-8, "variances"
    )


def check_single_precision_steps(case):
    """`fit` runs `bayes` in float32, whose panels can be wider. It must keep near float64."""
    reached = []
    for dtype in ("float64", "float32"):
        network, examples = case.network.copy(), (case.X, case.y, None)
        Run(network, examples, Settings("bayes", epochs=3, dtype=dtype)).complete()
        reached.append(network.parameters - case.network.parameters)
    assert_close(reached[1], reached[0], 1e-2, "three steps in float32")


def check_lanes(case, dtype):
    """Networks that share a vector, against each trained alone."""
    network, data = case.network, as_given(case.X, case.y, None)
    design = {"activation": network.activation, "output": network.output, "init": "auto"}
    for solver, batch in [("sgd", 1), ("adam", 3)]:
        given = {"loss": case.loss, "batch_size": batch, "epochs": 2, "dtype": dtype}
        given["learning_rate"] = 0.01 * gentleness(network)
        config = NetworkConfig(network.sizes, **design, settings=settings_for(solver, given))
        trainer = LaneTrainer(data, [config] * 3, range(3))
        trainer.advance_to(2, Signals())
        for seed, found in enumerate(trainer.parameters()):
            alone = config.initial_network(seed)
            train(alone, case.X, case.y, solver=solver, seed=seed, **given)
            assert_close(found, alone.parameters, 1e-3 if dtype == "float32" else 1e-10, solver)


def check_prediction(case):
    program = state_of(Model.from_network(case.network)).program
    results = [program.results["outputs"], jacobian(program.results["outputs"], program.inputs)]
    for X in (case.X, case.X[:1]):
        for compiled, wanted in zip(
            CompiledProgram(results)(X), Evaluator(results)(X), strict=True
        ):
            assert np.abs(compiled - wanted).max() <= 1e-11 * np.abs(wanted).max(), case.network


def check_every_kernel():
    """Each kernel in one dtype, which covers the code, and the second-order one in both."""
    for kind in KINDS:
        for seed in range(4):
            for check in FIRST_ORDER:
                check(random_case(kind, seed), "float32")
            check_gauss_newton(random_case(kind, seed, widest=9))
            check_prediction(random_case(kind, seed))
        check_lanes(random_case(kind, 0, widest=9), "float32")
    for sizes in WIDE:
        for check in FIRST_ORDER:
            check(random_case(TANH, 0, sizes=sizes, rows=203), "float32")
    check_posterior_variances(random_case(TANH, 0, sizes=[3, 9, 1], rows=100))
    check_single_precision_steps(random_case(TANH, 0, sizes=[3, 9, 1], rows=100))
    # Shuffled batches of a table large enough to be fetched ahead, and the full-batch solvers.
    for solver, rows in [("adam", 9001), ("rprop", 99), ("lbfgs", 99)]:
        network, X, *_ = random_case(TANH, 0, sizes=[13, 5, 1], rows=rows)
        history = train(network, X, X[:, 0], solver=solver, epochs=30, dtype="float32")
        assert network.loss(X, X[:, 0]) < 0.1 * history.loss[0], solver


FIRST_ORDER = [check_forward, check_gradient, check_single_rows]
