"""exp, log, tanh, sine and cosine of a vector: reduce the range, then sum a short series."""

from collections.abc import Callable
from math import comb, factorial, inf, perm
from typing import Any

from llvmlite import ir

from glassnet.kernels.compiling import inlined
from glassnet.kernels.vector import (
    Vector,
    VectorType,
    call_llvm,
    if_less,
    instruction,
    round_to_nearest,
)

_LN2 = 0.6931471805599453
# Powers of two are held within ± this: past it, nothing in training changes by a rounding error's
# worth, and no later product sinks into the slow subnormal numbers.
_MOST_DOUBLINGS = 72.0
EXP_LIMIT = _MOST_DOUBLINGS * _LN2  # exp is level beyond ± this, which is about 50
# π as a short head, whose whole multiples are exact even in float32, and the rest.
_PI_HEAD, _PI_TAIL = 3.140625, 9.676535897932384e-4
_PI = _PI_HEAD + _PI_TAIL


def _series(in_float32: list[float], in_float64: list[float]) -> Callable[..., Any]:
    """Σ coefficients[k] xᵏ, summed in pairs (Estrin's scheme) so that the products overlap."""

    def typer(_: Any, x: VectorType) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            coefficients = in_float32 if x.dtype.bitwidth == 32 else in_float64
            terms, power = [x.constant(number) for number in coefficients], values[0]
            while len(terms) > 1:
                pairs = zip(terms[::2], terms[1::2], strict=False)
                odd_one = terms[len(terms) // 2 * 2 :]
                terms = [call_llvm(builder, "fmuladd", x, high, power, low) for low, high in pairs]
                terms, power = terms + odd_one, builder.fmul(power, power)
            return terms[0]

        return x(x), emit

    return instruction(typer)


def _taylor(coefficient: Callable[[int], float], terms32: int, terms64: int) -> Callable[..., Any]:
    coefficients = [coefficient(k) for k in range(terms64)]
    return _series(coefficients[:terms32], coefficients)


def _pade(degree: int) -> list[float]:
    """The coefficients of P in Padé's approximation 2ˣ ≈ P(x) / P(−x)."""
    return [_LN2**k * comb(degree, k) / perm(2 * degree, k) for k in range(degree + 1)]


# Each of these is a series in x².
_pade_even = _series(_pade(3)[::2], _pade(6)[::2])
_pade_odd_over_x = _series(_pade(3)[1::2], _pade(6)[1::2])
_sine_over_x = _taylor(lambda k: (-1) ** k / factorial(2 * k + 1), 6, 11)
_cosine = _taylor(lambda k: (-1) ** k / factorial(2 * k), 7, 11)
_atanh_over_x = _taylor(lambda k: 1 / (2 * k + 1), 5, 11)


def _float_bits(kind: VectorType) -> tuple[Any, int, int]:
    """The integer vector that overlays this one, the bits of a fraction and the exponent's bias."""
    integers = ir.VectorType(ir.IntType(kind.dtype.bitwidth), kind.lanes)
    return (integers, 23, 127) if kind.dtype.bitwidth == 32 else (integers, 52, 1023)


@instruction
def _power_of_two(_: Any, whole: VectorType) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        integers, fraction_bits, bias = _float_bits(whole)
        # The sum holds the biased exponent in its lowest bits.
        biased = builder.fadd(values[0], whole.constant(2.0**fraction_bits + bias))
        shift = ir.Constant(integers, [fraction_bits] * whole.lanes)
        return builder.bitcast(builder.shl(builder.bitcast(biased, integers), shift), whole.llvm)

    return whole(whole), emit


@instruction
def _exponent(_: Any, positive: VectorType) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        integers, fraction_bits, bias = _float_bits(positive)
        shift = ir.Constant(integers, [fraction_bits] * positive.lanes)
        biased = builder.lshr(builder.bitcast(values[0], integers), shift)
        return builder.fsub(builder.sitofp(biased, positive.llvm), positive.constant(bias))

    return positive(positive), emit


@inlined
def clamp(x: Vector, bound: float) -> Vector:
    x = if_less(x, -bound, -bound, x)
    return if_less(bound, x, bound, x)


@inlined
def _power_parts(x: Vector, bound: float) -> tuple[Vector, Vector, Vector]:
    """Return `scale`, `even` and `odd`, where 2ˣ = scale × (even + odd) / (even − odd).

    A ratio needs half the terms of a series, and tanh and the logistic function divide anyway.
    """
    x = clamp(x, bound)
    doublings = round_to_nearest(x)
    rest = x - doublings
    square = rest * rest
    return _power_of_two(doublings), _pade_even(square), rest * _pade_odd_over_x(square)


@inlined
def exp(x: Vector) -> Vector:
    scale, even, odd = _power_parts(x * (1 / _LN2), _MOST_DOUBLINGS)
    return scale * (even + odd) / (even - odd)


@inlined
def exp_with_tails(x: Vector) -> Vector:
    """For float64. It keeps its digits from 1e-150 up to where it overflows."""
    scale, even, odd = _power_parts(if_less(x, -345.0, -345.0, x) * (1 / _LN2), 1022.0)
    return if_less(708.0, x, inf, scale * ((even + odd) / (even - odd)))


@inlined
def _logistic(x: Vector, most_doublings: float) -> Vector:
    scale, even, odd = _power_parts(x * (1 / _LN2), most_doublings)
    grown = scale * (even + odd)
    return grown / (grown + (even - odd))


@inlined
def logistic(x: Vector) -> Vector:
    return _logistic(x, _MOST_DOUBLINGS)


@inlined
def logistic_with_tail(x: Vector) -> Vector:
    """For float64. It keeps its digits down to 1e-150, since a huge weight may multiply it."""
    return _logistic(x, 500.0)


@inlined
def tanh(x: Vector) -> Vector:
    scale, even, odd = _power_parts(x * (2 / _LN2), _MOST_DOUBLINGS)
    less, more = scale - 1.0, scale + 1.0  # near 0, less is 0, and no digits cancel
    return (less * even + more * odd) / (more * even + less * odd)


@inlined
def log(x: Vector) -> Vector:
    doublings = _exponent(x * 2**0.5)
    rest = x * _power_of_two(0.0 - doublings)  # from 1 / √2 to √2
    ratio = (rest - 1.0) / (rest + 1.0)
    return doublings * _LN2 + 2.0 * ratio * _atanh_over_x(ratio * ratio)


@inlined
def sine_and_cosine(x: Vector) -> tuple[Vector, Vector]:
    half_turns = round_to_nearest(x * (1 / _PI))
    rest = clamp(x - half_turns * _PI_HEAD - half_turns * _PI_TAIL, 1.6)
    odd = half_turns - 2.0 * round_to_nearest(half_turns * 0.5)  # −1, 0 or 1
    sign = 1.0 - 2.0 * odd * odd
    return sign * rest * _sine_over_x(rest * rest), sign * _cosine(rest * rest)
