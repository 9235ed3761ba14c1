"""An ensemble of networks: from inputs to features, to each network, to their weighted mean."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct

from glassnet.arrays import Floats, Ints
from glassnet.encoding.decoder import TargetDecoder, TargetTransform
from glassnet.encoding.program import FeatureProgram
from glassnet.errors import InputError
from glassnet.network import Network
from glassnet.network.activations import activate
from glassnet.network.backprop import Layer, input_slopes
from glassnet.network.network import layers_of

# logistic(x − 20) × e²⁰ is exp(x) to nine digits for x ≤ 0, so logistic units serve as Gaussians.
LOGISTIC_TAIL = 20.0
_BLOCK_NUMBERS = 300_000
_MOST_BLOCK_ROWS = 2_000
_ROW_MULTIPLE = 32  # whole vectors; an odd multiple spreads the features over the cache's sets


class Member(Struct, frozen=True):
    """One network of the ensemble."""

    network: Network
    inputs: tuple[int, ...]  # which features it takes
    share: float = 1.0  # the members' shares add up to 1
    # Unlike the training rows, a network can answer anything at all, and one would spoil the mean.
    bound: float | None = None  # so its answers are held within plus and minus this

    @property
    def is_radial_basis(self) -> bool:
        """Whether it is a Gaussian process's mean: bumps, made of the tails of logistic units."""
        network = self.network
        has_its_shape = network.activation == "logistic" and len(network.sizes) == 3
        return has_its_shape and bool(network.biases[0].max() <= -LOGISTIC_TAIL)


class Blend(Struct, frozen=True, dict=True):
    """The mean is Σ share × network(its features). `decoder` turns it into the targets.

    A classifier has no centers, scales or transforms: `class_probabilities` reads its mean.
    """

    features: FeatureProgram
    members: tuple[Member, ...]
    centers: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    transforms: tuple[TargetTransform, ...] = ()

    @cached_property
    def decoder(self) -> TargetDecoder:
        return TargetDecoder(self.centers, self.scales, self.transforms)

    @property
    def outputs(self) -> int:
        return self.members[0].network.sizes[-1]

    @cached_property
    def block_rows(self) -> int:
        """How many rows to take at a time, so that their numbers stay in the processor's cache."""
        widest = max(self.features.count, *(max(member.network.sizes) for member in self.members))
        rows = _BLOCK_NUMBERS // max(widest, len(self.members) * self.outputs)
        return _ROW_MULTIPLE * (min(rows, _MOST_BLOCK_ROWS) // _ROW_MULTIPLE | 1)

    def blocks(self, slots: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of rows with their features."""
        for start in range(0, len(slots), self.block_rows):
            rows = slice(start, start + self.block_rows)
            features = self.features.values(slots[rows])
            if not (finite := np.isfinite(features)).all():
                row = slots[rows][finite.all(axis=1).argmin()]
                shown = np.array2string(row, threshold=20, separator=", ", max_line_width=999)
                raise InputError(f"the inputs {shown} are too extreme for this model to encode")
            yield rows, features

    def answers(self, features: Floats) -> Floats:
        """Each member's outputs within its bound, as (members, rows, outputs)."""
        return np.minimum(np.maximum(self.network_outputs(features), -self._bounds), self._bounds)

    def network_outputs(self, features: Floats) -> Floats:
        answers = np.empty((len(self.members), len(features), self.outputs))
        for answer, (layers, inputs) in zip(answers, self._layers_and_inputs, strict=True):
            values = features.take(inputs, axis=1)
            for weights, biases, activation in layers:
                values = activate(activation, values @ weights + biases)
            answer[:] = values
        return answers

    def feature_slopes(self, features: Floats) -> Floats:
        """∂mean/∂feature, as (rows, outputs, features)."""
        slopes = np.zeros((len(features), self.outputs, self.features.count))
        by_outputs = self._slopes_along_outputs(self.network_outputs(features))
        for by_output, (layers, inputs) in zip(by_outputs, self._layers_and_inputs, strict=True):
            found = input_slopes(layers, features.take(inputs, axis=1))
            slopes[:, :, inputs] += by_output[:, :, None] * found
        return slopes

    def mean_and_variance(self, features: Floats) -> tuple[Floats, Floats]:
        """The members' weighted mean, and their weighted variance about it."""
        answers = self.answers(features)
        mean = self._weighted(answers)
        return mean, self._weighted((answers - mean) ** 2)

    def mean(self, slots: Floats) -> Floats:
        """Return (rows, outputs)."""
        means = np.empty((len(slots), self.outputs))
        for rows, features in self.blocks(slots):
            means[rows] = self._weighted(self.answers(features))
        return means

    def slopes(self, slots: Floats) -> Floats:
        """∂mean/∂slot, as (rows, outputs, slots)."""
        slopes = np.empty((len(slots), self.outputs, slots.shape[1]))
        for rows, features in self.blocks(slots):
            by_feature = self.feature_slopes(features)
            slopes[rows] = self.features.backpropagate(slots[rows], features, by_feature)
        return slopes

    def _weighted(self, by_member: Floats) -> Floats:
        return np.asarray((by_member.T @ self._shares).T)

    def _slopes_along_outputs(self, network_outputs: Floats) -> Floats:
        """∂mean/∂output, which is the member's share unless its bound holds it."""
        return np.where(np.abs(network_outputs) > self._bounds, 0.0, self._shares[:, None, None])

    @cached_property
    def _shares(self) -> Floats:
        return np.array([member.share for member in self.members])

    @cached_property
    def _bounds(self) -> Floats:
        bounds = [np.inf if member.bound is None else member.bound for member in self.members]
        return np.array(bounds)[:, None, None]

    @cached_property
    def _layers_and_inputs(self) -> list[tuple[list[Layer], Ints]]:
        """The layers are views, so they follow an edit to a network's parameters."""
        return [(layers_of(one.network), np.array(one.inputs, np.intp)) for one in self.members]


def class_probabilities(means: Floats) -> Floats:
    """From one target's outputs: a lone one is the second class's; several are made to sum to 1."""
    if means.shape[1] == 1:
        second = np.clip(means, 0, 1)
        return np.hstack([1 - second, second])
    positive = np.maximum(means, 1e-300)
    return np.asarray(positive / positive.sum(axis=1, keepdims=True))


def class_slopes(means: Floats, slopes: Floats) -> Floats:
    """Carry the slopes of one target's outputs through `class_probabilities`."""
    if means.shape[1] == 1:
        return np.concatenate([-slopes, slopes], axis=1)
    shared = class_probabilities(means)[:, :, None] * slopes.sum(axis=1, keepdims=True)
    return np.asarray((slopes - shared) / np.maximum(means, 1e-300).sum(axis=1)[:, None, None])
