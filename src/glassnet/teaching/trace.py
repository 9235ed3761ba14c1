"""Trace one step of gradient descent on one row, keeping every intermediate value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glassnet.arrays import Floats, finite_numbers
from glassnet.errors import InputError
from glassnet.network import Network
from glassnet.network.backprop import Backward, Forward, backward, flat_gradient, forward
from glassnet.network.losses import checked_loss, output_errors
from glassnet.network.network import checked_examples, layers_of
from glassnet.vocabulary import real_number

_DIFFERENCE_STEP = 1e-5
_HUGE_WEIGHT = 1e3


class ParameterIndex(NamedTuple):
    """The position of a weight or a bias in a network. A bias has no source."""

    layer: int
    source: int | None
    neuron: int

    def __str__(self) -> str:
        if self.source is None:
            return f"b{self.layer}[{self.neuron}]"
        return f"w{self.layer}[{self.source},{self.neuron}]"

    def view(self, network: Network, vector: Floats | None = None) -> Floats:
        """Return a one-element view of this parameter, or of its entry in a vector like them."""
        layer = layers_of(network, vector)[self.layer]
        row = layer.biases if self.source is None else layer.weights[self.source]
        return row[self.neuron : self.neuron + 1]


@dataclass(frozen=True, eq=False)
class StepTrace:
    """The network before and after one step, with its forward pass, backward pass and gradient."""

    before: Network
    after: Network
    inputs: Floats  # (1, inputs)
    targets: Floats  # (1, outputs)
    loss: str
    learning_rate: float
    forward_pass: list[Forward]
    backward_pass: list[Backward]
    gradient: Floats

    def loss_of(self, network: Network) -> float:
        return network.loss(self.inputs, self.targets, self.loss)

    def incoming(self, parameter: ParameterIndex) -> float:
        """The value that a weight multiplies, which is ∂z/∂w."""
        return (
            1.0
            if parameter.source is None
            else self.forward_pass[parameter.layer].inputs[0, parameter.source]
        )

    def finite_difference(self, parameter: ParameterIndex) -> tuple[float, bool]:
        """Return the loss's slope by central differences, and whether the gradient agrees."""
        trial = self.before.copy()
        weight, start = parameter.view(trial), parameter.view(self.before)[0]
        # Rounding would swallow the usual step in a huge weight, such as a Gaussian process has.
        least = _HUGE_WEIGHT / max(_HUGE_WEIGHT, abs(start))
        step = _DIFFERENCE_STEP / max(least, abs(self.incoming(parameter)))
        losses = []
        for moved in (start + step, start - step):
            weight[0] = moved
            losses.append(self.loss_of(trial))
        slope = (losses[0] - losses[1]) / (2 * step)
        gap = abs(slope - parameter.view(self.before, self.gradient)[0])
        rounding = 1e-14 * max(1.0, *losses) / step
        return slope, bool(gap <= 1e-5 * abs(slope) + rounding)


def trace_step(
    network: Network, x: ArrayLike, y: ArrayLike, learning_rate: float, loss: str
) -> StepTrace:
    """Take one step of gradient descent on a copy of `network`, with the NumPy engine."""
    before, after = network.copy(), network.copy()
    finite_numbers("the network's parameters", before.parameters)
    inputs, targets = (part.astype(np.float64) for part in checked_examples(before, x, y)[:2])
    if len(inputs) != 1:
        raise InputError(f"explain takes one row, not {len(inputs):,}: pass X[0] and y[0]")
    loss = checked_loss(loss, before.output, targets)
    learning_rate = real_number("learning_rate", learning_rate, positive=True)
    layers = layers_of(before)
    try:
        with np.errstate(over="raise", invalid="raise"):
            forward_pass = forward(layers, inputs)
            errors = output_errors(loss, before.output, forward_pass[-1].sums, targets)
            backward_pass = backward(layers, forward_pass, errors)
            gradient = flat_gradient(backward_pass)
            after.parameters[:] -= learning_rate * gradient
            for either in (before, after):
                either.loss(inputs, targets, loss)
    except FloatingPointError:
        raise InputError(
            "this step overflows: use smaller inputs, weights or learning_rate"
        ) from None
    return StepTrace(
        before, after, inputs, targets, loss, learning_rate, forward_pass, backward_pass, gradient
    )
