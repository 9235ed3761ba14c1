"""Loss functions, a vector at a time, with their derivatives. Every solver and sweep comes here."""

from glassnet.kernels.activations import IDENTITY, SOFTMAX
from glassnet.kernels.compiling import inlined
from glassnet.kernels.elementary import clamp, exp, log
from glassnet.kernels.vector import Vector, absolute, if_less

HUBER, LOG_LOSS = range(2)
# The squared error is Huber's loss with an infinite delta.
LOSS_CODES = {"squared_error": HUBER, "huber": HUBER, "log_loss": LOG_LOSS}


@inlined
def loss_terms(
    loss: int, output: int, huber_delta: float, z: Vector, predicted: Vector, target: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """Return one output's loss E, its error ∂E/∂z, and c and s with c s² ≈ ½ ∂²E/∂z².

    c s² is the Gauss-Newton curvature. What a caller leaves unused is compiled away.
    Under softmax, z is log ŷ, and the caller adds the terms that join the outputs.
    """
    one = if_less(z, z, 1.0, 1.0)
    if loss == LOG_LOSS and output != IDENTITY:  # so that identity outputs compile without it
        if output == SOFTMAX:
            return target * (0.0 - z), 0.0 - target, 0.5 * predicted, one
        # −y log σ(z) − (1 − y) log(1 − σ(z)), in a form that cannot overflow
        value = if_less(z, 0.0, 0.0, z) - target * z + log(1.0 + exp(0.0 - absolute(z)))
        return value, predicted - target, 0.5 * (predicted * (1.0 - predicted)), one

    value, slope, weight = _huber(predicted - target, huber_delta)
    if output == IDENTITY:
        return value, slope, weight, one
    if output == SOFTMAX:
        return value, predicted * slope, weight, predicted
    return value, slope * predicted * (1.0 - predicted), weight, predicted * (1.0 - predicted)


@inlined
def _huber(residual: Vector, delta: float) -> tuple[Vector, Vector, Vector]:
    """Huber's loss, its slope, and its weight in iteratively reweighted least squares."""
    clipped, size = clamp(residual, delta), absolute(residual)
    weight = if_less(delta, size, delta / size, 1.0)
    return clipped * (2.0 * residual - clipped), 2.0 * clipped, weight
