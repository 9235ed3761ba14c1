"""Lower a model's features, networks, target transforms and probabilities to one program."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from glassnet.encoding import operations
from glassnet.encoding.decoder import LARGEST_LOG, LEAST_RADIUS, TargetDecoder, TargetTransform
from glassnet.encoding.program import FeatureProgram, Stage
from glassnet.exporters.program import (
    Affine,
    Constant,
    Inputs,
    Label,
    Reduction,
    Value,
    apply,
    clip,
    concatenate,
)
from glassnet.model.blend import Blend
from glassnet.network import Network
from glassnet.network.network import layers_of


def lower_features(
    program: FeatureProgram,
    inputs: Inputs,
    name: str,
    section: str,
    symbol: str = "t",
    names: Sequence[str] = (),
) -> Value:
    stages: list[Value] = []

    def earlier(sources: Sequence[int]) -> Value:
        needed = sum(positions.start <= max(sources) for _, positions in program.layout)
        return concatenate(stages[:needed])[sources]

    def lower(node: operations.Expression, stage: Stage) -> Value:
        def column(title: str) -> Value:
            return Constant(stage.table[title].astype(np.float64), title)

        match node:
            case operations.Parameter(title):
                return column(title)
            case operations.ReadNumber(slot, fill):
                return apply("if_missing", inputs[stage.table[slot]], column(fill))
            case operations.ReadCategory(slot, category, fill):
                return apply("indicator", inputs[stage.table[slot]], column(category), column(fill))
            case operations.Gather(source):
                return earlier(stage.table[source].tolist())
            case operations.MatrixProduct(weights):
                return Affine(earlier(stage.sources(node)), stage.table[weights].T)
            case operations.Elementwise(function, arguments):
                return apply(function, *(lower(argument, stage) for argument in arguments))

    for stage, positions in program.layout:
        label = Label(f"{stage.name}_{name}", section, symbol, names[positions], stage.description)
        stages.append(lower(stage.formula, stage).named(*label))
    return concatenate(stages).named(name, section, symbol, names)


def lower_network(
    network: Network, values: Value, name: str, section: str, symbols: tuple[str, str] = ("t", "t")
) -> Value:
    """`symbols` are those of the hidden neurons and of the answers."""
    layers = layers_of(network)
    for depth, layer in enumerate(layers, 1):
        sums = Affine(values, layer.weights, layer.biases)
        if layer.activation == "softmax":
            powers = apply("exp", sums - Reduction("max", sums))  # cannot overflow
            values = powers / Reduction("add", powers)
        else:
            values = apply(layer.activation, sums)
        is_last = depth == len(layers)
        values.named(name if is_last else f"{name}_layer_{depth}", section, symbols[is_last])
    return values


def lower_members(blend: Blend, features: Value) -> tuple[Value, Value]:
    """Return the networks' answers, with those for one output side by side, and their mean."""
    count, answers = len(blend.members), []
    for number, member in enumerate(blend.members, 1):
        shape = "-".join(map(str, member.network.sizes))
        section = f"Network {number} ({shape})" if count > 1 else f"Network ({shape})"
        symbols = (f"h{number}_", f"n{number}_") if count > 1 else ("h", "n")
        taken = features[member.inputs]
        own = lower_network(member.network, taken, f"network_{number}", section, symbols)
        if member.bound is not None:
            own = clip(own, -member.bound, member.bound)
            own.named(f"bounded_{number}", section, f"b{number}_" if count > 1 else "b")
        answers.append(own)
    if count == 1:
        return answers[0], answers[0]
    section = "The networks' weighted mean"
    by_output = np.arange(count * blend.outputs).reshape(count, -1).T.ravel()
    together = concatenate(answers).named("answers", section)[by_output]
    shares = Constant([member.share for member in blend.members] * blend.outputs, "shares")
    return together, Reduction("add", shares * together, blend.outputs).named("mean", section, "m")


def lower_probabilities(mean: Value, places: Sequence[slice]) -> Value:
    """As `class_probabilities`, for each target in turn."""
    parts = []
    for place in places:
        if (own := mean[place]).size == 1:
            second = clip(own, 0, 1)
            parts += [Constant(1.0) - second, second]
        else:
            positive = apply("max", own, 1e-300)
            parts.append(positive / Reduction("add", positive))
    return concatenate(parts)


def lower_targets(decoder: TargetDecoder, mean: Value) -> Value:
    """As `TargetDecoder.values`."""
    u = _unscaled(decoder, mean)
    return concatenate(_decoded(transform, u[place]) for transform, place in _runs(decoder))


def lower_bounds(decoder: TargetDecoder, mean: Value, half_widths: Value) -> tuple[Value, Value]:
    """As `TargetDecoder.bounds`."""
    u, half_widths = _unscaled(decoder, mean), half_widths * Constant(decoder.scales, "scale")
    lows, highs = [], []
    for transform, place in _runs(decoder):
        own, half = u[place], half_widths[place]
        if transform.period:
            radius = apply("max", Reduction("hypot", own), LEAST_RADIUS)
            half = apply("min", Reduction("hypot", half) / radius, np.pi)
            middle, half = _decoded(transform, own), half * (transform.period / (2 * np.pi))
            lows.append(middle - half)
            highs.append(middle + half)
        else:
            lows.append(_decoded(transform, own - half))
            highs.append(_decoded(transform, own + half))
    return concatenate(lows), concatenate(highs)


def _unscaled(decoder: TargetDecoder, mean: Value) -> Value:
    return mean * Constant(decoder.scales, "scale") + Constant(decoder.centers, "center")


def _runs(decoder: TargetDecoder) -> Iterator[tuple[TargetTransform, slice]]:
    """The decoder's layout, in which neighbours that are alike are joined. Angles stay apart."""
    for transform, run in groupby(decoder.layout, lambda pair: pair[0]):
        places = [place for _, place in run]
        joined = places if transform.period else [slice(places[0].start, places[-1].stop)]
        yield from ((transform, place) for place in joined)


def _decoded(transform: TargetTransform, u: Value) -> Value:
    if period := transform.period:
        angle = apply("atan2", u[1], u[0]) * (period / (2 * np.pi))
        # The angle is within half a period of 0, and so is `start` once it loses whole periods.
        whole = period * round(transform.start / period)
        return angle + apply("less", angle, transform.start - whole) * period + whole
    if transform.log:
        u = apply("exp", clip(u, -LARGEST_LOG, LARGEST_LOG))
    if transform.low is not None:
        u = apply("max", u, transform.low)
    return u if transform.high is None else apply("min", u, transform.high)
