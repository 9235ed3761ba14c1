"""Reverse-mode differentiation, from a graph to a graph, which every pass can then run or print."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from glassnet.program.functions import FUNCTIONS, TINY
from glassnet.program.graph import (
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Inputs,
    Operand,
    Reduction,
    Value,
    apply,
    concatenate,
    is_missing,
    needed_for,
    repeat,
)


def jacobian(result: Value, inputs: Inputs) -> Value:
    """∂result/∂input: a run of `inputs.size` slopes for each element of the result."""
    values, varying = needed_for([result]), set[Value]([inputs])
    slopes: dict[Value, Sequence[Operand]] = {}
    for value in values:
        if not varying.isdisjoint(value.arguments):
            slopes[value] = _local_slopes(value)
            if slopes[value] or not isinstance(value, Elementwise):
                varying.add(value)
    zero = is_missing(inputs[0]) * 0  # unlike a constant, it has a number for every row

    def gradient(element: int) -> Value:
        terms: dict[Value, list[Value]] = defaultdict(list)
        terms[result].append(_scattered(zero + 1, np.array([element]), result.size, zero))
        for value in reversed(values):
            if value in varying and value is not inputs and terms[value]:
                by_value = reduce(Value.__add__, terms[value])
                for argument, term in _backward(value, by_value, slopes[value], varying, zero):
                    terms[argument].append(term)
        return reduce(Value.__add__, terms[inputs] or [zero[[0] * inputs.size]])

    return concatenate(map(gradient, range(result.size)))


def _local_slopes(value: Value) -> Sequence[Operand]:
    """Along each argument, element by element. The gradients of all the results share them."""
    if isinstance(value, Elementwise):
        return FUNCTIONS[value.function].slopes(value, *value.arguments)
    if not isinstance(value, Reduction):
        return []
    terms, total = value.source, repeat(value, value.run)
    if value.function == "add":
        return [1]
    if value.function == "hypot":
        return [terms / apply("max", total, TINY)]
    is_taken = 1 - apply("less", *((terms, total) if value.function == "max" else (total, terms)))
    return [is_taken / repeat(Reduction("add", is_taken, value.size), value.run)]  # ties share it


def _backward(
    value: Value, by_value: Value, slopes: Sequence[Operand], varying: set[Value], zero: Value
) -> list[tuple[Value, Value]]:
    """The chain rule: from the slope along a value, a term of that along each varying argument."""
    match value:
        case Gather():
            return [(value.source, _scattered(by_value, value.indices, value.source.size, zero))]
        case Concatenation():
            parts = [(start, part) for start, part in value.layout if part in varying]
            return [(part, by_value[start : start + part.size]) for start, part in parts]
        case Affine():
            return [(value.source, Affine(by_value, value.weights.T))]
        case Reduction():
            spread = by_value[np.repeat(np.arange(value.size), value.run)]
            return [(value.source, spread * slopes[0])]
    pairs = [pair for pair in zip(value.arguments, slopes, strict=False) if pair[0] in varying]
    return [
        (
            argument,
            by_value * slope if argument.size == value.size else Reduction("add", by_value * slope),
        )
        for argument, slope in pairs
    ]


def _scattered(terms: Value, positions: np.ndarray, size: int, zero: Value) -> Value:
    """A vector with the sum of the terms that belong at each position."""
    distinct, counts = np.unique(positions, return_counts=True)
    order = np.argsort(positions, kind="stable")
    if (most := counts.max()) > 1:
        runs = np.full((len(distinct), most), terms.size)
        runs[np.arange(most) < counts[:, None]] = order
        terms = Reduction("add", concatenate([terms, zero])[runs.ravel()], len(distinct))
        order = np.arange(len(distinct))
    places = np.full(size, terms.size)
    places[distinct] = order
    return concatenate([terms, zero])[places]


def directional_slopes(result: Value, directions: Mapping[Value, Value]) -> Value:
    """Forward mode, for an elementwise graph: how the result moves as some values move so."""
    moves = dict(directions)
    for value in needed_for([result]):
        if isinstance(value, Elementwise) and not moves.keys().isdisjoint(value.arguments):
            pairs = zip(value.arguments, _local_slopes(value), strict=False)
            terms = [moves[argument] * slope for argument, slope in pairs if argument in moves]
            moves |= {value: reduce(Value.__add__, terms)} if terms else {}
    return moves.get(result) or Constant(0.0)
