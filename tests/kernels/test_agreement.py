"""The second link in the chain of evidence: the kernels against the readable engine."""

import numpy as np
import pytest
from kernels import agreement
from kernels.agreement import FIRST_ORDER, TANH, WIDE
from network.cases import KINDS, assert_close, random_case

from glassnet import Network, train
from glassnet.vocabulary import ACTIVATIONS, DTYPES

every_kind = pytest.mark.parametrize("kind", KINDS, ids="-".join)
every_dtype = pytest.mark.parametrize("dtype", DTYPES)


@every_kind
@every_dtype
def test_forward_gradient_and_single_row_descent(kind, dtype):
    for seed in range(4):
        for check in FIRST_ORDER:
            check(random_case(kind, seed), dtype)


@every_kind
def test_gauss_newton_terms_and_the_step_they_give(kind):
    for seed in range(4):
        agreement.check_gauss_newton(random_case(kind, seed, widest=9))


@every_dtype
@pytest.mark.parametrize("sizes", WIDE, ids=str)
def test_wide_layers(sizes, dtype):
    for kind in [("silu", "logistic", "log_loss"), ("relu", "identity", "squared_error")]:
        for rows in (32, 128, 203):
            for check in FIRST_ORDER:
                check(random_case(kind, 0, sizes=sizes, rows=rows), dtype)


@pytest.mark.parametrize("sizes", [[1, 5, 1], [1, 20, 1], [8, 20, 1], [5, 17, 13, 3]], ids=str)
@pytest.mark.parametrize("rows", [20, 333])
def test_gauss_newton_terms_of_larger_networks(sizes, rows):
    agreement.check_gauss_newton(random_case(TANH, 0, sizes=sizes, rows=rows))


@pytest.mark.parametrize("sizes", [[1, 2, 1], [3, 9, 1], [4, 11, 2]], ids=str)
def test_posterior_variances(sizes):
    agreement.check_posterior_variances(random_case(TANH, 0, sizes=sizes, rows=100))


@every_dtype
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_activation_from_tiny_sums_to_large_ones(activation, dtype):
    network = Network([1, 1, 1], activation)
    network.parameters = [1, 0, 1, 0]
    case = random_case(TANH, 0, sizes=[1, 1, 1], rows=200)._replace(network=network)
    for size in (1e-12, 1e-4, 1, 5, 30, 200):
        X = np.linspace(-size, size, 200, dtype=dtype).astype(float)[:, None]
        agreement.check_forward(case._replace(X=X), dtype)


@every_dtype
@pytest.mark.parametrize("output", ["logistic", "softmax"])
def test_log_loss_of_a_confident_mistake_does_not_overflow(output, dtype):
    network = Network([1, 2], output=output)
    network.parameters = [900, -900, 0, 0]
    X, y = [1, -1, 1], [[0, 1], [0, 1], [1, 0]]
    expected = network.loss(X, y, "log_loss")
    history = train(network, X, y, loss="log_loss", epochs=1, dtype=dtype)
    assert_close(history.loss[0], expected, 1e-6)


def test_a_saturated_output_has_no_curvature_but_still_gives_its_gradient():
    network = Network([1, 1], output="logistic", init="zeros")
    network.biases[0][:] = 45  # so the probability rounds to 1, against a label of 0
    arrays = agreement.working_arrays(
        network, [[2.0]], [[0.0]], solver="lm", loss="log_loss", epochs=1
    )
    assert arrays["StepWorkspace"].right_side[:2] == pytest.approx([-1, -0.5])
