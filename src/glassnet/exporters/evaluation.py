"""Run a program in NumPy, in the precision of its inputs."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassnet.encoding.operations import FUNCTIONS
from glassnet.exporters.program import (
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Program,
    Reduction,
    Value,
)
from glassnet.network.activations import ACTIVATIONS

Array = NDArray[Any]
Arithmetic = Mapping[str, Callable[..., Array]]  # each elementwise function, and "affine"

_BLOCK_NUMBERS = 4_000_000


def _affine(layer: Affine, source: Array) -> Array:
    return np.asarray(
        source @ layer.weights.astype(source.dtype) + layer.biases.astype(source.dtype)
    )


def _if_missing(x: Array, fill: Array) -> Array:
    return np.where(np.isnan(x), fill, x)


def _indicator(x: Array, category: Array, fill: Array) -> Array:
    return np.where(np.isnan(x), fill, (x == category) & (category >= 0))


def _soft_clip(u: Array, low: Array, high: Array, softness: Array) -> Array:
    clipped = np.clip(u, low, high)
    return np.asarray(clipped + softness * np.arcsinh((u - clipped) / softness))


FLOATING_POINT: Arithmetic = {
    **{name: function.value for name, function in FUNCTIONS.items()},
    **{name: activation.value for name, activation in ACTIVATIONS.items()},
    "affine": _affine,
    "atan2": np.arctan2,
    "hypot": np.hypot,
    "if_missing": _if_missing,
    "indicator": _indicator,
    "less": lambda a, b: (a < b).astype(a.dtype),
    "soft_clip": _soft_clip,
    "sqrt": np.sqrt,
}


def evaluate(
    program: Program, slots: Array, arithmetic: Arithmetic = FLOATING_POINT
) -> dict[Value, Array]:
    """Every value, as (rows, size)."""
    found: dict[Value, Array] = {}
    with np.errstate(all="ignore"):
        for value in program.values:
            arguments = [found[argument] for argument in value.arguments]
            result = _compute(value, arguments, slots, arithmetic)
            found[value] = np.broadcast_to(result, (len(slots), value.size))
    return found


def evaluate_in_blocks(
    program: Program, slots: Array, arithmetic: Arithmetic = FLOATING_POINT
) -> Iterator[dict[Value, Array]]:
    """For a few rows at a time, so that a large model fits in memory."""
    step = max(1, _BLOCK_NUMBERS // sum(value.size for value in program.values))
    for start in range(0, len(slots), step):
        yield evaluate(program, slots[start : start + step], arithmetic)


def run(
    program: Program, slots: Array, arithmetic: Arithmetic = FLOATING_POINT
) -> dict[str, Array]:
    """The results, by name."""
    blocks = [
        [found[result] for result in program.results.values()]
        for found in evaluate_in_blocks(program, slots, arithmetic)
    ]
    return dict(zip(program.results, map(np.vstack, zip(*blocks, strict=True)), strict=True))


def _compute(value: Value, arguments: list[Array], slots: Array, arithmetic: Arithmetic) -> Array:
    match value:
        case Constant():
            return value.values.astype(slots.dtype)
        case Elementwise():
            return arithmetic[value.function](*arguments)
        case Gather():
            return arguments[0][:, value.indices]
        case Concatenation():
            return np.hstack(arguments)
        case Affine():
            return arithmetic["affine"](value, *arguments)
        case Reduction():
            terms = np.moveaxis(arguments[0].reshape(len(slots), value.size, value.run), 2, 0)
            start = terms[0] if value.function in ("min", "max") else np.zeros_like(terms[0])
            return np.asarray(reduce(arithmetic[value.function], terms, start))
        case _:
            return slots
