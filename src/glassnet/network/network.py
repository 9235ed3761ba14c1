"""A multilayer perceptron: its shape, and one flat vector of parameters."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from glassnet import limits
from glassnet.arrays import Floats, as_rows, finite_numbers, row_weights
from glassnet.errors import InputError
from glassnet.network.backprop import Layer, backward, flat_gradient, forward
from glassnet.network.initialization import initialize_weights
from glassnet.network.losses import checked_loss, output_errors, row_losses
from glassnet.vocabulary import ACTIVATIONS, INITS, OUTPUTS, one_of, real_number, whole_number

# `predict` works in blocks of about this many numbers a layer, which stay in the CPU's cache.
_BLOCK_NUMBERS = 65_536


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


class Network:
    """A fully connected network. Nothing is scaled or chosen for you.

    `sizes` lists the inputs, each hidden layer's width and the outputs. `activation` serves every
    hidden layer, and `output` the last.

    >>> net = Network([1, 5, 1], activation="logistic", init="uniform")
    >>> net.weights[0].shape, net.parameters.shape, net.predict([0.0, 1.0]).shape
    ((1, 5), (16,), (2, 1))
    """

    def __init__(
        self,
        sizes: Iterable[int],
        activation: str = "tanh",
        output: str = "identity",
        init: str = "auto",
        seed: int = 0,
    ) -> None:
        self._sizes = _checked_sizes(sizes)
        self._activation = one_of("activation", activation, ACTIVATIONS)
        self._output = one_of("output", output, OUTPUTS)
        if self.output == "softmax" and self.sizes[-1] == 1:
            raise InputError("softmax of one output is always 1: use output 'logistic'")
        self._parameters: Floats = np.zeros(count_parameters(self.sizes))
        initialize_weights(
            layers_of(self), one_of("init", init, INITS), whole_number("seed", seed, 0)
        )

    @property
    def sizes(self) -> tuple[int, ...]:
        return self._sizes

    @property
    def activation(self) -> str:
        return self._activation

    @property
    def output(self) -> str:
        return self._output

    @property
    def parameters(self) -> Floats:
        """One flat vector: a layer's weights by rows, its biases, then the next layer."""
        return self._parameters

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        numbers = finite_numbers("parameters", values)
        if numbers.shape != self._parameters.shape:
            raise InputError(
                f"parameters has shape {numbers.shape}, "
                f"but the network needs {self._parameters.shape}"
            )
        self._parameters[:] = numbers

    @property
    def weights(self) -> Sequence[Floats]:
        """Each layer's (inputs, outputs) matrix, a writable view into `parameters`."""
        return _Views([layer.weights for layer in layers_of(self)])

    @property
    def biases(self) -> Sequence[Floats]:
        """Each layer's biases, a writable view into `parameters`."""
        return _Views([layer.biases for layer in layers_of(self)])

    def copy(self) -> "Network":
        return deepcopy(self)

    def predict(self, X: ArrayLike) -> Floats:
        """Return (rows, outputs)."""
        inputs, layers = as_rows("X", X, self.sizes[0]), layers_of(self)
        outputs = np.empty((len(inputs), self.sizes[-1]))
        step = max(64, _BLOCK_NUMBERS // max(self.sizes))
        for start in range(0, len(inputs), step):
            outputs[start : start + step] = forward(layers, inputs[start : start + step])[-1].values
        return outputs

    def loss(
        self,
        X: ArrayLike,
        y: ArrayLike,
        loss: str = "squared_error",
        *,
        sample_weight: ArrayLike | None = None,
        alpha: float = 0.0,
    ) -> float:
        """The weighted mean over rows of the loss, plus `alpha` × Σ weights²."""
        inputs, targets, shares = checked_examples(self, X, y, sample_weight)
        loss = checked_loss(loss, self.output, targets)
        sums = forward(layers_of(self), inputs)[-1].sums
        mean = np.average(row_losses(loss, self.output, sums, targets), weights=shares)
        return float(mean + penalties(self, alpha) @ self.parameters**2)

    def gradient(
        self,
        X: ArrayLike,
        y: ArrayLike,
        loss: str = "squared_error",
        *,
        sample_weight: ArrayLike | None = None,
        alpha: float = 0.0,
    ) -> Floats:
        """The gradient of `loss`, laid out like `parameters`."""
        inputs, targets, shares = checked_examples(self, X, y, sample_weight)
        loss = checked_loss(loss, self.output, targets)
        layers = layers_of(self)
        seen = forward(layers, inputs)
        errors = output_errors(loss, self.output, seen[-1].sums, targets)
        errors *= 1 / len(inputs) if shares is None else (shares / shares.sum())[:, None]
        gradient = flat_gradient(backward(layers, seen, errors))
        return gradient + 2 * penalties(self, alpha) * self.parameters

    def __repr__(self) -> str:
        return (
            f"Network({list(self.sizes)}, activation={self.activation!r}, output={self.output!r})"
        )


class _Views(list[Floats]):
    """Views into the parameters. Assigning to an item writes through, so it cannot be lost."""

    def __setitem__(self, index: int, values: ArrayLike) -> None:  # type: ignore[override]
        numbers = finite_numbers("a layer", values)
        if numbers.ndim and numbers.shape != self[index].shape:
            raise InputError(f"the layer has shape {self[index].shape}, not {numbers.shape}")
        self[index][...] = numbers


def layers_of(network: Network, vector: Floats | None = None) -> list[Layer]:
    """Cut the parameters, or any vector laid out like them, into views of each layer."""
    rest = network.parameters if vector is None else vector
    layers = []
    for inputs, outputs in pairwise(network.sizes):
        matrix = rest[: (inputs + 1) * outputs].reshape(inputs + 1, outputs)
        rest = rest[matrix.size :]
        activation = network.activation if len(rest) else network.output
        layers.append(Layer(matrix[:-1], matrix[-1], activation))
    return layers


def penalties(network: Network, alpha: float) -> Floats:
    """The L2 penalty of each parameter: `alpha` for a weight, 0 for a bias."""
    vector = np.full_like(network.parameters, real_number("alpha", alpha))
    for layer in layers_of(network, vector):
        layer.biases[:] = 0
    return vector


def checked_examples(
    network: Network, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Floats, Floats, Floats | None]:
    """Return inputs, targets and row weights that suit the network and each other."""
    inputs, targets = as_rows("X", X, network.sizes[0]), as_rows("y", y, network.sizes[-1])
    if len(inputs) != len(targets):
        raise InputError(f"X has {len(inputs):,} rows, but y has {len(targets):,}")
    if len(inputs) == 0:
        raise InputError("X has no rows")
    weights = None if sample_weight is None else row_weights(sample_weight, len(inputs))
    return inputs, targets, weights


def _checked_sizes(sizes: Iterable[int]) -> tuple[int, ...]:
    listed = tuple(sizes) if isinstance(sizes, Iterable) else ()
    if len(listed) < 2:
        raise InputError(
            f"sizes must list inputs and outputs at least, as [2, 3, 1], not {sizes!r}"
        )
    if len(listed) > limits.LAYERS:
        raise InputError(f"a network can have {limits.LAYERS} layers, not {len(listed):,}")
    widths = tuple(whole_number("a layer's width", width) for width in listed)
    if (count := count_parameters(widths)) > limits.WEIGHTS:
        raise InputError(
            f"a {'-'.join(map(str, widths))} network has {count:,} weights, and the limit is "
            f"{limits.WEIGHTS:,}: use narrower layers"
        )
    return widths
