"""Every record in `LOSSES` agrees with itself, and Huber's with numbers worked on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from glassnet import vocabulary
from glassnet.network.losses import (
    LOSSES,
    output_errors,
    residual_losses,
    residual_weights,
    row_losses,
)

RANDOM = np.random.default_rng(0)
SUMS, TARGETS = RANDOM.normal(size=(20, 3)), RANDOM.dirichlet(np.ones(3), 20)
RESIDUALS, DELTA = np.array([-5.0, -1.0, 0.0, 2.0, 4.0]), 0.3
PAIRS = [(name, output) for name, loss in LOSSES.items() for output in loss.outputs]


def test_every_name_has_a_record():
    assert set(LOSSES) == set(vocabulary.LOSSES)


@pytest.mark.parametrize(("name", "output"), PAIRS)
def test_the_errors_are_the_derivative_of_the_loss(name, output):
    def at(sums):
        return row_losses(name, output, sums, TARGETS, DELTA)

    slopes = [(at(SUMS + step) - at(SUMS - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    errors = output_errors(name, output, SUMS, TARGETS, DELTA)
    assert_allclose(errors, np.transpose(slopes), atol=1e-7)


@pytest.mark.parametrize(("name", "output"), PAIRS)
def test_the_loss_of_a_prediction_is_that_of_its_sums(name, output):
    loss = LOSSES[name]
    of_prediction = loss.value_of_prediction(output, loss.prediction(output, SUMS), TARGETS, DELTA)
    assert_allclose(of_prediction, loss.value(output, SUMS, TARGETS, DELTA))


def test_residual_losses_and_weights_worked_on_paper():
    assert_array_equal(residual_losses("huber", RESIDUALS, 2), [16, 1, 0, 4, 12])
    assert_array_equal(residual_weights("huber", RESIDUALS, 2), [0.4, 1, 1, 1, 0.5])
    assert_array_equal(residual_losses("squared_error", RESIDUALS, 2), [25, 1, 0, 4, 16])
    assert_array_equal(residual_weights("squared_error", RESIDUALS, 2), np.ones(5))


def test_a_likelihood_has_no_loss_of_residuals():
    with pytest.raises(ValueError, match="likelihood"):
        residual_losses("log_loss", RESIDUALS)
