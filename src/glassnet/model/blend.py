"""An ensemble of networks: from inputs to features, to each network, to their weighted mean."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from glassnet.arrays import Floats
from glassnet.encoding.decoder import TargetDecoder, TargetTransform
from glassnet.encoding.program import FeatureProgram
from glassnet.network import Network
from glassnet.network.backprop import input_slopes
from glassnet.network.network import layers_of

_BLOCK_NUMBERS = 1_000_000


class Member(Struct, frozen=True):
    """One network of the ensemble."""

    network: Network
    inputs: tuple[int, ...]  # which features it takes
    share: float = 1.0  # the members' shares add up to 1
    # Unlike the training rows, a network can answer anything at all, and one would spoil the mean.
    bound: float | None = None  # so its answers are held within plus and minus this

    def answers(self, features: Floats) -> Floats:
        answers = self.network.predict(features[:, self.inputs])
        return answers if self.bound is None else answers.clip(-self.bound, self.bound)

    def slopes(self, features: Floats) -> Floats:
        """∂answer/∂feature, as (rows, outputs, the features that it takes)."""
        slopes = input_slopes(layers_of(self.network), features[:, self.inputs])
        if self.bound is not None:
            slopes = slopes * (np.abs(self.answers(features)) < self.bound)[:, :, None]
        return slopes


class Blend(Struct, frozen=True):
    """The mean is Σ share × network(its features). `decoder` turns it into the targets.

    A classifier has no centers, scales or transforms: `class_probabilities` reads its mean.
    """

    features: FeatureProgram
    members: tuple[Member, ...]
    centers: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    transforms: tuple[TargetTransform, ...] = ()

    @property
    def decoder(self) -> TargetDecoder:
        return TargetDecoder(self.centers, self.scales, self.transforms)

    @property
    def outputs(self) -> int:
        return self.members[0].network.sizes[-1]

    def blocks(self, slots: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of rows with their features, so that memory does not grow with the rows."""
        widest = max(self.features.count, *(max(member.network.sizes) for member in self.members))
        step = max(64, _BLOCK_NUMBERS // widest)
        for start in range(0, len(slots), step):
            rows = slice(start, start + step)
            yield rows, self.features.values(slots[rows])

    def mean_and_variance(self, features: Floats) -> tuple[Floats, Floats]:
        """The members' weighted mean, and their weighted variance about it."""
        answers = [(member.share, member.answers(features)) for member in self.members]
        mean = np.sum([share * answer for share, answer in answers], axis=0)
        return mean, np.sum([share * (answer - mean) ** 2 for share, answer in answers], axis=0)

    def mean(self, slots: Floats) -> Floats:
        """Return (rows, outputs)."""
        means = np.zeros((len(slots), self.outputs))
        for rows, features in self.blocks(slots):
            for member in self.members:
                means[rows] += member.share * member.answers(features)
        return means

    def slopes(self, slots: Floats) -> Floats:
        """∂mean/∂slot, as (rows, outputs, slots)."""
        slopes = np.zeros((len(slots), self.outputs, slots.shape[1]))
        for rows, features in self.blocks(slots):
            by_feature = np.zeros((len(features), self.outputs, self.features.count))
            for member in self.members:
                by_feature[:, :, member.inputs] += member.share * member.slopes(features)
            slopes[rows] = self.features.backpropagate(slots[rows], features, by_feature)
        return slopes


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
