"""What a neuron does to its weighted sum z, with the slope of that beside it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassnet.arrays import Floats


@dataclass(frozen=True)
class Activation:
    value: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]


def logistic(z: Floats) -> Floats:
    """σ(z) = 1 / (1 + exp(−z)), in a form that cannot overflow."""
    small: Floats = np.exp(-np.abs(z))
    return np.where(z >= 0, 1, small) / (1 + small)


def log_softmax(z: Floats) -> Floats:
    """The logarithm of exp(z) / Σ exp(z) along each row, in a form that cannot overflow."""
    z = np.asfortranarray(z)  # NumPy is slow to reduce short rows that lie side by side
    shifted: Floats = z - z.max(axis=1, keepdims=True)
    log_total: Floats = np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted - log_total


ACTIVATIONS = {
    "identity": Activation(lambda z: z, np.ones_like),
    "logistic": Activation(logistic, lambda z: logistic(z) * (1 - logistic(z))),
    "tanh": Activation(np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    "relu": Activation(lambda z: np.maximum(z, 0), lambda z: (z > 0).astype(z.dtype)),
    "silu": Activation(
        lambda z: z * logistic(z), lambda z: logistic(z) * (1 + z * (1 - logistic(z)))
    ),
    "sin": Activation(np.sin, np.cos),
    "exp": Activation(np.exp, np.exp),  # for outputs only
}


def activate(name: str, z: Floats) -> Floats:
    """Apply an activation or an output. Only softmax looks at a row's other neurons."""
    return np.exp(log_softmax(z)) if name == "softmax" else ACTIVATIONS[name].value(z)


def through_activation(name: str, z: Floats, by_value: Floats) -> Floats:
    """The chain rule across an activation: turn ∂E/∂a into ∂E/∂z."""
    if name == "softmax":
        value = activate(name, z)
        shared: Floats = (by_value * value).sum(axis=1, keepdims=True)
        return value * (by_value - shared)
    return by_value * ACTIVATIONS[name].slope(z)
