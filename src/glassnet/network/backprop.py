"""Forward and backward through a network, keeping every number on the way.

Rows are examples. For each layer, with a the values that come into it:

    z = a W + b                     the weighted sums
    a' = f(z)                       the values that leave it
    δ = ∂E/∂z                       its errors
    ∂E/∂W = aᵀ δ,  ∂E/∂b = Σ δ      its share of the gradient
    ∂E/∂a = δ Wᵀ                    what it hands to the layer before

Nothing here changes a weight: a gradient is a pure function, and only solvers take steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.network.activations import activate, through_activation


class Layer(NamedTuple):
    weights: Floats  # (inputs, outputs)
    biases: Floats  # (outputs,)
    activation: str


class Forward(NamedTuple):
    """What one layer saw and computed."""

    inputs: Floats
    sums: Floats
    values: Floats


class Backward(NamedTuple):
    """How the loss changes with one layer's sums, weights, biases and inputs."""

    errors: Floats
    by_weights: Floats
    by_biases: Floats
    by_inputs: Floats


def forward(layers: Sequence[Layer], inputs: Floats) -> list[Forward]:
    seen = []
    for layer in layers:
        sums = inputs @ layer.weights + layer.biases
        values = activate(layer.activation, sums)
        seen.append(Forward(inputs, sums, values))
        inputs = values
    return seen


def backward(layers: Sequence[Layer], seen: Sequence[Forward], errors: Floats) -> list[Backward]:
    """Carry the output layer's `errors` back to the inputs. The result is in layer order."""
    passes = []
    for index in reversed(range(len(layers))):
        by_inputs = errors @ layers[index].weights.T
        by_weights = seen[index].inputs.T @ errors
        passes.append(Backward(errors, by_weights, errors.sum(axis=0), by_inputs))
        if index > 0:
            below = index - 1
            errors = through_activation(layers[below].activation, seen[below].sums, by_inputs)
    return passes[::-1]


def flat_gradient(passes: Sequence[Backward]) -> Floats:
    """Lay the gradient out like `Network.parameters`."""
    return np.concatenate(
        [part for layer in passes for part in (layer.by_weights.ravel(), layer.by_biases)]
    )


def input_slopes(layers: Sequence[Layer], inputs: Floats) -> Floats:
    """∂output/∂input for each row, as (rows, outputs, inputs): one backward pass an output."""
    seen = forward(layers, inputs)
    sums = seen[-1].sums
    slopes = []
    for chosen in np.eye(sums.shape[1]):
        errors = through_activation(layers[-1].activation, sums, np.tile(chosen, (len(sums), 1)))
        slopes.append(backward(layers, seen, errors)[0].by_inputs)
    return np.stack(slopes, axis=1)
