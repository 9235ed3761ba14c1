"""Activation functions, a vector at a time, each with its slope."""

from glassnet.kernels.compiling import inlined
from glassnet.kernels.elementary import logistic, sine_and_cosine, tanh
from glassnet.kernels.vector import Vector, if_less

# Kernels take these codes, because passing a function would defeat the cache.
IDENTITY, LOGISTIC, TANH, RELU, SILU, SIN, SOFTMAX, EXP = range(8)
ACTIVATION_CODES = {
    "identity": IDENTITY,
    "logistic": LOGISTIC,
    "tanh": TANH,
    "relu": RELU,
    "silu": SILU,
    "sin": SIN,
    "softmax": SOFTMAX,
    "exp": EXP,
}


@inlined
def activate(activation: int, z: Vector) -> tuple[Vector, Vector]:
    """Return f(z) and f′(z)."""
    if activation == RELU:
        return if_less(z, 0.0, 0.0, z), if_less(0.0, z, 1.0, 0.0)
    if activation == TANH:
        value = tanh(z)
        return value, 1.0 - value * value
    if activation == SIN:
        return sine_and_cosine(z)
    if activation == IDENTITY:
        return z, if_less(z, z, 1.0, 1.0)
    gate = logistic(z)
    if activation == LOGISTIC:
        return gate, gate * (1.0 - gate)
    return z * gate, gate * (1.0 + z * (1.0 - gate))
