"""Loss functions, a vector at a time, with their derivatives. Every solver and sweep comes here."""

from math import inf

from glassnet.kernels.activations import EXP, IDENTITY, SOFTMAX
from glassnet.kernels.compiling import inlined
from glassnet.kernels.elementary import EXP_LIMIT, clamp, exp, log
from glassnet.kernels.vector import Vector, absolute, if_less

HUBER, LOG_LOSS, POISSON = range(3)
# The squared error is Huber's loss with an infinite delta.
LOSS_CODES = {"squared_error": HUBER, "huber": HUBER, "log_loss": LOG_LOSS, "poisson": POISSON}
_LEAST_COUNT = 1e-12  # a smaller one is taken as 0, so that ŷ / y is finite in float32


@inlined
def loss_terms(
    loss: int, output: int, huber_delta: float, z: Vector, predicted: Vector, target: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """Return one output's loss E, its error ∂E/∂z, and c and s with c s² ≈ ½ ∂²E/∂z².

    c s² is the Gauss-Newton curvature. What a caller leaves unused is compiled away.
    Under softmax, z is log ŷ, and the caller adds the terms that join the outputs.
    A target of NaN was not measured, and its E, error and c are 0.
    """
    value, error, factor, slope = _measured_terms(loss, output, huber_delta, z, predicted, target)
    return (
        _if_measured(target, value),
        _if_measured(target, error),
        _if_measured(target, factor),
        slope,
    )


@inlined
def _if_measured(target: Vector, term: Vector) -> Vector:
    return if_less(target, inf, term, 0.0)


@inlined
def _measured_terms(
    loss: int, output: int, huber_delta: float, z: Vector, predicted: Vector, target: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    one = if_less(z, z, 1.0, 1.0)
    # Callers fix the output, so testing it too lets each compile without the others' losses.
    if loss == POISSON and output == EXP:
        return _poisson(z, predicted, target), predicted - target, 0.5 * predicted, one
    if loss == LOG_LOSS and output != IDENTITY and output != EXP:
        if output == SOFTMAX:
            return target * (0.0 - z), 0.0 - target, 0.5 * predicted, one
        # −y log σ(z) − (1 − y) log(1 − σ(z)), in a form that cannot overflow
        value = if_less(z, 0.0, 0.0, z) - target * z + log(1.0 + exp(0.0 - absolute(z)))
        return value, predicted - target, 0.5 * (predicted * (1.0 - predicted)), one

    value, slope, weight = _huber(predicted - target, huber_delta)
    if output == IDENTITY:
        return value, slope, weight, one
    if output == SOFTMAX or output == EXP:  # noqa: SIM109 (`in` would compile a loop)
        return value, predicted * slope, weight, predicted
    return value, slope * predicted * (1.0 - predicted), weight, predicted * (1.0 - predicted)


@inlined
def _poisson(z: Vector, mean: Vector, count: Vector) -> Vector:
    """Half the deviance, from the ratio ŷ / y, so that no digits cancel at large counts.

    Where exp is level it goes on as a straight line, so that it still agrees with its slope.
    """
    ratio = mean / if_less(count, _LEAST_COUNT, 1.0, count)
    value = if_less(count, _LEAST_COUNT, mean, count * (ratio - 1.0 - log(ratio)))
    return value + (mean - count) * (z - clamp(z, EXP_LIMIT))


@inlined
def _huber(residual: Vector, delta: float) -> tuple[Vector, Vector, Vector]:
    """Huber's loss, its slope, and its weight in iteratively reweighted least squares."""
    clipped, size = clamp(residual, delta), absolute(residual)
    weight = if_less(delta, size, delta / size, 1.0)
    return clipped * (2.0 * residual - clipped), 2.0 * clipped, weight
