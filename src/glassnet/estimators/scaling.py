"""Standardise a network's inputs and targets, and fold that scaling into its outer layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glassnet.arrays import Floats, finite_numbers
from glassnet.errors import InputError
from glassnet.network import Network
from glassnet.network.network import layers_of

_MOSTLY_ZERO = 0.9
_ROUNDING = 1e-12  # a column that varies by less than this share of its size is constant


class Affine(NamedTuple):
    """A scaled value is (value − center) / scale, column by column."""

    centers: Floats
    scales: Floats

    def apply(self, values: Floats) -> Floats:
        scaled = values - self.centers
        scaled /= self.scales
        return scaled

    def undo(self, scaled: Floats) -> Floats:
        return scaled * self.scales + self.centers


def unscaled(width: int) -> Affine:
    """The scaling that changes nothing."""
    return Affine(np.zeros(width), np.ones(width))


def standardization(values: Floats, weights: Floats | None, spare_zeros: bool = False) -> Affine:
    """The scaling to a weighted mean of 0 and a standard deviation of 1.

    With `spare_zeros`, a column that is nearly all zeros is only divided by its largest size.
    Standardising would make its rare values huge, and rare words would drown the common ones.
    """
    if weights is not None and not weights.all():
        values, weights = values[weights > 0], weights[weights > 0]
    peaks = np.maximum(values.max(axis=0), -values.min(axis=0)).astype(np.float64)
    peaks[peaks == 0] = 1
    if len(values) == 1:  # one row shows no spread, so its size is the only guide
        return Affine(values[0].astype(np.float64), np.maximum(peaks, 1))
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    units = values / peaks  # so that no square overflows or vanishes
    means = shares @ units
    units -= means
    deviations = np.sqrt(shares @ np.square(units, out=units))
    scales = np.where(deviations > _ROUNDING, deviations * peaks, 1)
    centers = np.where(deviations > _ROUNDING, means * peaks, values[0])  # exact, for a constant
    # A share of exactly nine rows in ten must not fall either way with the rounding.
    rare = spare_zeros and shares @ (values == 0) > _MOSTLY_ZERO + 1e-9
    return Affine(np.where(rare, 0, centers), np.where(rare, peaks, scales))


@dataclass(frozen=True)
class ScaledNetwork:
    """A network that works on scaled inputs and targets, with both scalings."""

    network: Network
    inputs: Affine
    targets: Affine

    @classmethod
    def standardized(
        cls, network: Network, X: Floats, y: Floats | None, weights: Floats | None
    ) -> "ScaledNetwork":
        """Scale an untrained network to its data. Without y, its outputs are not scaled.

        The weights from a constant input are set to zero. Training would never move them from
        their random start, and they would decide the prediction once that input differed.
        """
        counted = X if weights is None or weights.all() else X[weights > 0]
        if len(counted) > 1:
            low, high = counted.min(axis=0), counted.max(axis=0)
            constant = high / 2 - low / 2 <= _ROUNDING * np.abs(high)
            layers_of(network)[0].weights[constant] = 0
        targets = unscaled(network.sizes[-1]) if y is None else standardization(y, weights)
        return cls(network, standardization(X, weights, spare_zeros=True), targets)

    def predict(self, X: Floats) -> Floats:
        return self.targets.undo(self.network.predict(self.inputs.apply(X)))

    def in_user_units(self) -> tuple[list[Floats], list[Floats]]:
        """The weights and biases of a network that gives the same answers with no scaling."""
        layers = layers_of(self.network)
        weights = [layer.weights.copy() for layer in layers]
        biases = [layer.biases.copy() for layer in layers]
        weights[0] /= self.inputs.scales[:, None]
        biases[0] -= self.inputs.centers @ weights[0]
        weights[-1] *= self.targets.scales
        biases[-1] = self.targets.undo(biases[-1])
        return weights, biases

    def has_layers(self, weights: Sequence[ArrayLike], biases: Sequence[ArrayLike]) -> bool:
        """Whether these are exactly the layers that `in_user_units` gives."""
        trained_weights, trained_biases = self.in_user_units()
        trained, given = [*trained_weights, *trained_biases], [*weights, *biases]
        return len(trained) == len(given) and all(map(np.array_equal, trained, given))

    def around(self, plain: Network) -> "ScaledNetwork":
        """The inverse of `in_user_units`: this scaling, and the same answers as `plain`."""
        needed = (len(self.inputs.scales), len(self.targets.scales))
        if (plain.sizes[0], plain.sizes[-1]) != needed:
            raise InputError(
                f"coefs_ has {plain.sizes[0]} inputs and {plain.sizes[-1]} outputs, "
                f"but the data has {needed[0]} and {needed[1]}"
            )
        network = plain.copy()
        layers = layers_of(network)
        layers[-1].biases[:] = self.targets.apply(layers[-1].biases)
        layers[-1].weights[:] /= self.targets.scales
        layers[0].biases[:] += self.inputs.centers @ layers[0].weights
        layers[0].weights[:] *= self.inputs.scales[:, None]
        return ScaledNetwork(network, self.inputs, self.targets)


def network_of(
    coefs: Sequence[ArrayLike], intercepts: Sequence[ArrayLike], activation: str, output: str
) -> Network:
    """Build a network from layers that were set by hand."""
    weights = [finite_numbers("coefs_", layer) for layer in coefs]
    biases = [finite_numbers("intercepts_", layer) for layer in intercepts]
    sizes = [*(layer.shape[0] for layer in weights[:1] if layer.ndim), *map(np.size, biases)]
    shapes = [layer.shape for layer in weights]
    if not shapes or shapes != list(pairwise(sizes)):
        raise InputError(
            f"coefs_ has shapes {shapes} and intercepts_ {[layer.shape for layer in biases]}: "
            "each layer needs (inputs, outputs) and (outputs,)"
        )
    network = Network(sizes, activation, output, init="zeros")
    network.parameters = np.hstack([np.append(*pair) for pair in zip(weights, biases, strict=True)])
    return network
