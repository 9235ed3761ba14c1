"""Networks in a program: their layers, their weighted mean, and the way back to a `Network`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from glassnet.model.intervals import ERROR_BARS
from glassnet.model.targets import Positive
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.program.graph import (
    Affine,
    Constant,
    Elementwise,
    Program,
    Reduction,
    Value,
    apply,
    clip,
    concatenate,
    repeat,
)


class Member(NamedTuple):
    """One network of a blend."""

    network: Network
    features: Value  # that it takes
    share: float = 1.0  # the shares of a blend add up to 1
    # Unlike the training rows, a network can answer anything at all, and one would spoil the mean.
    bound: float | None = None  # so its answers are held within plus and minus this
    first_output: int = 0  # of the model's, where its targets have blends of their own
    unit_weights: int = 0  # in its features, if those are the units of a kernel machine

    @property
    def outputs(self) -> slice:
        return slice(self.first_output, self.first_output + self.network.sizes[-1])


class MemberLabel(Struct, frozen=True, forbid_unknown_fields=True):
    """What finds a member again, from the sums of its last layer."""

    layers: int
    activation: str
    output: str
    share: float = 1.0
    bound: Positive | None = None
    first_output: int = 0
    unit_weights: int = 0

    def layers_before(self, last: Value) -> list[Affine]:
        layers: list[Affine] = []
        for _ in range(self.layers):
            if layers and isinstance(last, Elementwise) and last.function == self.activation:
                last = last.source
            if not isinstance(last, Affine):
                raise ValueError("its networks are not in its program")
            layers.append(last)
            last = last.source
        return layers[::-1]

    def member(self, last: Value) -> Member:
        layers = self.layers_before(last)
        sizes = [layers[0].source.size, *(layer.size for layer in layers)]
        network = Network(sizes, self.activation, self.output, init="zeros")
        for view, layer in zip(layers_of(network), layers, strict=True):
            view.weights[:], view.biases[:] = layer.weights, layer.biases
        return Member(network, layers[0].source, *astuple(self)[3:])


class Blend:
    """`mean` is Σ share × network(its features), in scaled units."""

    def __init__(self, members: Sequence[Member], first_number: int | None = None) -> None:
        """If the program has other blends, `first_number` is that of this one's first network."""
        self.labels: list[MemberLabel] = []
        self.last_layers: list[Value] = []
        self._shares, answers = np.array([member.share for member in members]), []
        for number, member in enumerate(members, first_number or 1):
            suffix = f"{number}_" if first_number or len(members) > 1 else ""
            answers.append(self._answer(member, number, suffix))
        self.mean = self._answers = answers[0]
        if len(members) > 1:
            section, outputs = "The networks' weighted mean", answers[0].size
            by_output = np.arange(len(members) * outputs).reshape(-1, outputs).T.ravel()
            self._answers = concatenate(answers).named("answers", section)[by_output]
            weighted = Constant(np.tile(self._shares, outputs), "shares") * self._answers
            self.mean = Reduction("add", weighted, outputs).named("mean", section, "m")

    def spread(self) -> Value | None:
        """The members' weighted deviation about their mean. A lone network has none."""
        if len(self._shares) == 1:
            return None
        gaps = self._answers - repeat(self.mean, len(self._shares))
        weights = Constant(np.tile(np.sqrt(self._shares), self.mean.size), "weights")
        return Reduction("hypot", weights * gaps, self.mean.size).named("spread", ERROR_BARS)

    def _answer(self, member: Member, number: int, suffix: str) -> Value:
        network, shape = member.network, "-".join(map(str, member.network.sizes))
        section = f"Network {number} ({shape:.300})" if suffix else f"Network ({shape:.300})"
        symbols = f"h{suffix}", f"n{suffix}"
        sums, answer = dense_layers(network, member.features, f"network_{number}", section, symbols)
        self.last_layers.append(sums)
        self.labels.append(
            MemberLabel(len(network.sizes) - 1, network.activation, network.output, *member[2:])
        )
        if member.bound is None:
            return answer
        bounded = clip(answer, -member.bound, member.bound)
        return bounded.named(f"bounded_{number}", section, f"b{suffix}")


def with_wider_bounds(
    program: Program, labels: Sequence[MemberLabel], least: float
) -> tuple[Program, tuple[MemberLabel, ...]]:
    """Copies in which no network is held closer to 0 than `least`."""
    widened = tuple(
        replace(label, bound=label.bound and max(label.bound, least)) for label in labels
    )
    bounds = {f"bounded_{number}": label.bound for number, label in enumerate(widened, 1)}

    def rule(value: Value) -> Value:
        if value.label and (bound := bounds.get(value.label.name)):
            return clip(value.source.source, -bound, bound).named(*value.label)
        return value

    return program.rewritten(rule), widened


def dense_layers(
    network: Network, values: Value, name: str, section: str, symbols: tuple[str, str] = ("t", "t")
) -> tuple[Value, Value]:
    """Return the last layer's sums and outputs. `symbols` name hidden neurons and outputs."""
    layers = layers_of(network.copy())
    for depth, layer in enumerate(layers, 1):
        sums = Affine(values, layer.weights, layer.biases)
        if layer.activation == "softmax":
            powers = apply("exp", sums - Reduction("max", sums))  # cannot overflow
            values = powers / Reduction("add", powers)
        else:
            values = apply(layer.activation, sums)
        is_last = depth == len(layers)
        values.named(name if is_last else f"{name}_layer_{depth}", section, symbols[is_last])
    return sums, values
