"""The integer functions of `templates/fixed_point.c.jinja`, in NumPy and alike to the last bit.

A number in Qn is stored as round(number × 2ⁿ). Results saturate at ±LARGEST, so that each can be
negated, and so that the least int32 is free to mean a missing input.
"""

from collections.abc import Callable
from functools import cache, reduce

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import ArrayLike

from glassnet.program.evaluation import Arithmetic, Array
from glassnet.program.graph import Affine, Reduction, Value

LARGEST, MISSING_INPUT = 2**31 - 1, -(2**31)
ONE = 2**30  # in Q30
LN_2, TURNS_PER_RADIAN, HALF_PI = 744_261_118, 683_565_276, 421_657_428  # in Q30, Q32 and Q28
_DEGREE = 5

# Each on 0 to 1, with the power of two that is its number of segments. All are within 1e-6.
CURVES: dict[str, tuple[Callable[[Array], Array], int]] = {
    "tanh": (lambda t: np.tanh(8 * t), 4),
    "exp2": (lambda t: 2 ** (t - 1), 1),
    "log2": (lambda t: np.log2(1 + t), 2),
    "sin": (lambda t: np.sin(2 * np.pi * t), 4),
    "atan": (np.arctan, 2),
}
# What each function of the C code calls. A curve's name stands for its table.
CALLS = {
    "fixed_tanh": ("tanh", "polynomial"),
    "fixed_exp2": ("exp2", "polynomial"),
    "fixed_sin": ("sin", "polynomial"),
    "fixed_atan2": ("atan", "polynomial"),
    "fixed_log2": ("log2", "polynomial"),
    "fixed_sqrt": ("integer_root",),
    "fixed_hypot": ("integer_root",),
    "fixed_soft_clip": ("log2", "polynomial", "integer_root", "fixed_hypot", "fixed_multiply"),
}


class FixedAffine(Affine):
    """Each sum of products is divided by 2^shift before its bias is added."""

    def __init__(self, source: Value, weights: Array, biases: Array, shifts: Array) -> None:
        super().__init__(source, weights, biases)
        self.shifts = shifts


def to_integers(numbers: ArrayLike, bits: ArrayLike) -> Array:
    """NaN becomes MISSING_INPUT."""
    with np.errstate(over="ignore"):
        scaled = np.ldexp(np.asarray(numbers, np.float64), bits).round().clip(-LARGEST, LARGEST)
    return np.asarray(np.nan_to_num(scaled, nan=MISSING_INPUT), np.int64)


def from_integers(integers: Array, bits: Array) -> Array:
    return np.asarray(np.ldexp(integers.astype(np.float64), -bits))


@cache
def coefficients(curve: str) -> Array:
    """In Q30: a row a segment, from the highest power down. They interpolate at Chebyshev nodes."""
    function, segment_bits = CURVES[curve]
    count = 2**segment_bits

    def segment(start: int) -> Array:
        series = Chebyshev.interpolate(lambda t: function((start + t) / count), _DEGREE, [0, 1])
        return np.asarray(series.convert(kind=Polynomial).coef[::-1])

    return to_integers([segment(start) for start in range(count)], 30)


def _polynomial(curve: str, position: Array) -> Array:
    segment_bits = CURVES[curve][1]
    terms = coefficients(curve)[position >> (30 - segment_bits)]
    within, total = (position << segment_bits) & (ONE - 1), terms[..., 0]
    for k in range(1, _DEGREE + 1):
        total = (total * within >> 30) + terms[..., k]
    return np.asarray(total)


def _saturate(x: Array) -> Array:
    return np.clip(x, -LARGEST, LARGEST)


def _rescale(x: Array, shift: Array | int) -> Array:
    down = ((x >> np.clip(shift - 1, 0, 63)) + 1) >> 1
    return _saturate(np.where(shift > 0, down, _saturate(x) << np.clip(-shift, 0, 31)))


def _affine(layer: FixedAffine, source: Array) -> Array:
    return _saturate(_rescale(source @ layer.weights, layer.shifts) + layer.biases)


def _reduce(reduction: Reduction, source: Array) -> Array:
    """One term after another, as the C code does, since each step may saturate or round."""
    terms = np.moveaxis(source.reshape(len(source), reduction.size, reduction.run), 2, 0)
    start = terms[0] if reduction.function in ("min", "max") else np.zeros_like(terms[0])
    return np.asarray(reduce(FIXED_POINT[reduction.function], terms, start))


def _divide(a: Array, b: Array, shift: Array) -> Array:
    quotient = (np.abs(a) << 31) // np.maximum(np.abs(b), 1)
    return _rescale(np.where((a < 0) != (b < 0), -quotient, quotient), shift)


def _integer_root(x: Array) -> Array:
    root = np.sqrt(x).astype(np.int64).clip(max=LARGEST + 1)
    root -= root * root > x
    return _saturate(root + ((root + 1) * (root + 1) <= x))


def _hypot(a: Array, b: Array) -> Array:
    return _integer_root(a * a + b * b)


def _tanh(z: Array) -> Array:
    size = np.minimum(_polynomial("tanh", np.minimum(np.abs(z), ONE - 1)), ONE)
    return np.where(z < 0, -size, size)


def _exp2(z: Array, bits: Array) -> Array:
    return _rescale(_polynomial("exp2", (z & (2**24 - 1)) << 6), 29 - bits - (z >> 24))


def _integer_log2(x: Array) -> Array:
    whole = np.frexp(x)[1].astype(np.int64) - 1
    fraction = ((x << (31 - whole)) >> 1) - ONE
    return np.asarray(whole * 2**24 + (_polynomial("log2", fraction) >> 6))


def _soft_clip(u: Array, low: Array, high: Array, softness: Array) -> Array:
    bound, softness = np.clip(u, low, high), np.maximum(softness, 1)
    excess = _saturate(np.abs(u - bound))
    doublings = _integer_log2(excess + _hypot(excess, softness)) - _integer_log2(softness)
    gain = _rescale(_rescale(doublings * LN_2, 30) * softness, 24)
    return _saturate(bound + np.sign(u - bound) * gain)


def _atan2(y: Array, x: Array) -> Array:
    across, up = np.abs(x), np.abs(y)
    ratio = (np.minimum(across, up) << 30) // (np.maximum(across, up) + 1)
    angle = _polynomial("atan", ratio) >> 2
    angle = np.where(across < up, HALF_PI - angle, angle)
    angle = np.where(x < 0, 2 * HALF_PI - angle, angle)
    return np.where(y < 0, -angle, angle)


def _indicator(x: Array, category: Array, fill: Array, one: Array) -> Array:
    return np.where(x == MISSING_INPUT, fill, one * ((x == category) & (category >= 0)))


FIXED_POINT: Arithmetic = {
    "affine": _affine,
    "fixed_add": lambda a, b: _saturate(a + b),
    "fixed_atan2": _atan2,
    "fixed_divide": _divide,
    "fixed_exp2": _exp2,
    "fixed_hypot": _hypot,
    "fixed_log2": lambda x, bits: _saturate(_integer_log2(np.maximum(x, 1)) - bits * 2**24),
    "fixed_multiply": lambda a, b, shift: _rescale(a * b, shift),
    "fixed_sin": lambda z, shift: _polynomial("sin", (z * TURNS_PER_RADIAN >> shift) & (ONE - 1)),
    "fixed_soft_clip": _soft_clip,
    "fixed_sqrt": lambda x: _integer_root(np.maximum(x, 0) << 30),
    "fixed_subtract": lambda a, b: _saturate(a - b),
    "fixed_tanh": _tanh,
    "if_missing": lambda x, fill: np.asarray(np.where(x == MISSING_INPUT, fill, x)),
    "indicator": _indicator,
    "less": lambda a, b: (a < b).astype(np.int64),
    "max": np.maximum,
    "min": np.minimum,
    "missing_if": lambda x, flag: np.where(flag > 0, MISSING_INPUT, x),
    "reduce": _reduce,
    "rescale": _rescale,
}
