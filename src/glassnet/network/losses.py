"""Loss functions: how wrong a row's outputs are, and the derivative of that at the output layer.

Each loss is one `Loss` in `LOSSES`. Other code reads that record, and does not test the name.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.network.activations import activate, log_softmax, through_activation
from glassnet.vocabulary import OUTPUTS, one_of

# (the output's name, z or ŷ, the targets, Huber's delta) to a number for each row and output
_Elementwise = Callable[[str, Floats, Floats, float], Floats]
# (the residuals ŷ − y, Huber's delta) to a number for each
_OfResiduals = Callable[[Floats, float], Floats]


@dataclass(frozen=True)
class ResidualLoss:
    """A loss ρ(r) that depends only on the residual r = ŷ − y."""

    value: _OfResiduals
    slope: _OfResiduals  # ρ′(r)
    weight: _OfResiduals  # ρ′(r) / 2r, the weight in iteratively reweighted least squares


@dataclass(frozen=True)
class Loss:
    """A loss E, and what solvers, sweeps and explanations need to know about it."""

    description: str
    value: _Elementwise  # E, from the output layer's sums z
    error: _Elementwise  # δ = ∂E/∂z
    value_of_prediction: _Elementwise  # E, from a prediction in the targets' units
    residual: ResidualLoss | None = None  # None for a likelihood
    robust: bool = False  # outliers have bounded influence, from `huber_delta` on
    # The prediction in the targets' units, from the output's name and z: the inverse link.
    prediction: Callable[[str, Floats], Floats] = activate
    outputs: tuple[str, ...] = OUTPUTS  # those that it can be used with
    predicts: str = "numbers"  # what it needs the outputs to give
    target_range: tuple[float, float] = (-np.inf, np.inf)
    targets_needed: str = ""  # that range, in words

    @property
    def is_likelihood(self) -> bool:
        """Whether it is a negative log-likelihood as it stands, with no noise level to estimate."""
        return self.residual is None


def _from_residuals(description: str, residual: ResidualLoss, robust: bool = False) -> Loss:
    def value_of_prediction(_: str, predicted: Floats, targets: Floats, delta: float) -> Floats:
        return residual.value(predicted - targets, delta)

    def value(output: str, z: Floats, targets: Floats, delta: float) -> Floats:
        return residual.value(activate(output, z) - targets, delta)

    def error(output: str, z: Floats, targets: Floats, delta: float) -> Floats:
        return through_activation(output, z, residual.slope(activate(output, z) - targets, delta))

    return Loss(description, value, error, value_of_prediction, residual, robust)


def _huber(residuals: Floats, delta: float) -> Floats:
    """Huber (1964), doubled so that it equals the squared error up to `delta`."""
    size: Floats = np.abs(residuals)
    clipped: Floats = np.minimum(size, delta)
    return clipped * (2 * size - clipped)


def _log_loss(output: str, z: Floats, targets: Floats, _: float) -> Floats:
    if output == "softmax":
        return -targets * log_softmax(z)
    softplus: Floats = np.logaddexp(0, z)
    return softplus - targets * z  # −y log σ(z) − (1 − y) log(1 − σ(z))


def _log_loss_error(output: str, z: Floats, targets: Floats, _: float) -> Floats:
    """The output's slope cancels against the logarithm's, which leaves ŷ − y."""
    mass = targets.sum(axis=1, keepdims=True) if output == "softmax" else 1
    return activate(output, z) * mass - targets


def _log_loss_of_prediction(output: str, predicted: Floats, targets: Floats, _: float) -> Floats:
    def cross_entropy(true: Floats, probability: Floats) -> Floats:
        logarithm: Floats = np.log(np.maximum(probability, np.finfo(float).tiny))
        return -true * logarithm

    present = cross_entropy(targets, predicted)
    return present if output == "softmax" else present + cross_entropy(1 - targets, 1 - predicted)


def _poisson(means: Floats, log_means: Floats, counts: Floats) -> Floats:
    """Half the deviance, ŷ − y + y log(y / ŷ), with 0 log 0 taken as 0."""
    log_ratios: Floats = log_means - np.log(np.where(counts > 0, counts, 1))
    # For a large count the three terms nearly cancel. This form keeps the digits.
    near: Floats = counts * (np.expm1(np.minimum(log_ratios, 1)) - log_ratios)
    return np.where((counts > 0) & (log_ratios < 1), near, means - counts * (1 + log_ratios))


def _poisson_of_prediction(_: str, means: Floats, counts: Floats, __: float) -> Floats:
    return _poisson(means, np.log(np.maximum(means, np.finfo(float).tiny)), counts)


LOSSES: dict[str, Loss] = {
    "squared_error": _from_residuals(
        "The squared error, summed over the outputs, with no factor ½.",
        ResidualLoss(
            value=lambda residuals, _: residuals**2,
            slope=lambda residuals, _: 2 * residuals,
            weight=lambda residuals, _: np.ones_like(residuals),
        ),
    ),
    "huber": _from_residuals(
        "Huber's loss: the squared error up to an error of 1, and a straight line beyond.",
        ResidualLoss(
            value=_huber,
            slope=lambda residuals, delta: 2 * np.clip(residuals, -delta, delta),
            weight=lambda residuals, delta: delta / np.maximum(np.abs(residuals), delta),
        ),
        robust=True,
    ),
    "log_loss": Loss(
        "The cross-entropy, in natural logarithms.",
        _log_loss,
        _log_loss_error,
        _log_loss_of_prediction,
        outputs=("logistic", "softmax"),
        predicts="probabilities",
        target_range=(0, 1),
        targets_needed="from 0 to 1, one column a class",
    ),
    "poisson": Loss(
        "Half the Poisson deviance, which is 0 where the output equals the count.",
        lambda _, z, counts, __: _poisson(np.exp(z), z, counts),
        lambda _, z, counts, __: np.exp(z) - counts,
        _poisson_of_prediction,
        outputs=("exp",),
        predicts="means above 0",
        target_range=(0, np.inf),
        targets_needed="that are counts or rates, and so not negative",
    ),
}


def checked_loss(loss: str, output: str, targets: Floats) -> str:
    """Return the loss's proper name, if it makes sense for this output and these targets."""
    name = one_of("loss", loss, tuple(LOSSES))
    record = LOSSES[name]
    if output not in record.outputs:
        raise InputError(
            f"{name} needs {record.predicts}, which output {output!r} does not give: "
            f"use output {' or '.join(map(repr, record.outputs))}"
        )
    lowest, highest = record.target_range
    if record.targets_needed and not lowest <= targets.min() <= targets.max() <= highest:
        raise InputError(f"{name} needs targets {record.targets_needed}")
    return name


def row_losses(
    loss: str, output: str, z: Floats, targets: Floats, huber_delta: float = 1.0
) -> Floats:
    """The loss E of each row, summed over its outputs. `z` is the output layer's sums."""
    return np.asarray(LOSSES[loss].value(output, z, targets, huber_delta).sum(axis=1))


def output_errors(
    loss: str, output: str, z: Floats, targets: Floats, huber_delta: float = 1.0
) -> Floats:
    """δ = ∂E/∂z at the output layer."""
    return LOSSES[loss].error(output, z, targets, huber_delta)


def residual_losses(loss: str, residuals: Floats, huber_delta: float = 1.0) -> Floats:
    """The loss of each residual, for a loss that is not a likelihood."""
    return _residual_loss(loss).value(residuals, huber_delta)


def residual_weights(loss: str, residuals: Floats, huber_delta: float = 1.0) -> Floats:
    """Each residual's weight in iteratively reweighted least squares (IRLS)."""
    return _residual_loss(loss).weight(residuals, huber_delta)


def _residual_loss(loss: str) -> ResidualLoss:
    if (residual := LOSSES[loss].residual) is None:
        raise ValueError(f"{loss} is a likelihood, and not a function of the residuals")
    return residual
