"""Turn a program into one on 32-bit integers, in which each number has its own binary point.

The binary points come from the sizes that the numbers reach on made-up rows, with room to spare.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glassnet.arrays import Floats
from glassnet.exporters.fixed_arithmetic import (
    FIXED_POINT,
    ONE,
    FixedAffine,
    from_integers,
    to_integers,
)
from glassnet.program.evaluation import Array, Evaluator, run
from glassnet.program.graph import (
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Inputs,
    Program,
    Reduction,
    Value,
    as_result,
)

_HEADROOM = 4  # times the largest size seen, before a number saturates
_SHARED_BITS = 4  # a vector gives up this many for one binary point, which needs no table
_LOGISTIC_TAIL = 1e-7  # below which the logistic function is the exponential


class FixedProgram(NamedTuple):
    program: Program
    input_bits: Array
    output_bits: Array  # of the bounds too

    def run_integers(self, slots: Floats) -> dict[str, Array]:
        return run(self.program, to_integers(slots, self.input_bits), FIXED_POINT)

    def run(self, slots: Floats) -> dict[str, Floats]:
        """From the user's units, and back to them."""
        return {
            name: integers if name == "unfamiliar" else from_integers(integers, self.output_bits)
            for name, integers in self.run_integers(slots).items()
        }


def quantize(
    program: Program, samples: tuple[Floats, Floats], categories: Sequence[bool], classifies: bool
) -> FixedProgram:
    """`samples` are rows within the trained ranges, and rows beyond them."""
    sizes = _sizes(program, *samples)
    input_bits = np.where(
        categories, 0, _bits_for(_HEADROOM * sizes[program.inputs]).clip(-127, 127)
    )
    numbers = [sizes[result] for name, result in program.results.items() if name != "unfamiliar"]
    output_bits = _bits_for(np.maximum.reduce(numbers) * _HEADROOM).clip(-127, 127)
    if classifies:
        output_bits = np.full_like(output_bits, 30)
    inputs = Inputs(program.inputs.size)
    quantizer = _Quantizer(
        sizes, {program.inputs: _Scaled(inputs, input_bits)}, output_bits, classifies
    )
    results = {}
    for value in program.values:
        if not isinstance(value, Inputs | Constant):
            quantizer.add(value, is_result=value in program.results.values())
        for name in (name for name, result in program.results.items() if result is value):
            assert value.label is not None
            last = quantizer.at(value, 0 if name == "unfamiliar" else output_bits)
            results[name] = as_result(last, value.label)
    in_order = {name: results[name] for name in program.results}
    return FixedProgram(Program(inputs, in_order), input_bits, output_bits)


def _sizes(program: Program, within: Floats, beyond: Floats) -> dict[Value, Floats]:
    """Beyond the ranges an exponential may be so large as to leave no digit for within them."""
    usual, far = _largest(program, within), _largest(program, beyond)
    sizes: dict[Value, Floats] = {}
    exploding: set[Value] = set()
    for value in program.values:
        size = np.maximum(usual[value], far[value])
        is_exponential = isinstance(value, Elementwise) and value.function == "exp"
        if (is_exponential and (size > 2 * usual[value]).any()) or exploding & {*value.arguments}:
            exploding.add(value)
            size = np.where(usual[value] > 0, np.minimum(size, 2 * usual[value]), size)
        sizes[value] = np.where(size > 0, size, size.max() or 1)
    return sizes


def _largest(program: Program, slots: Floats) -> dict[Value, Floats]:
    largest: dict[Value, Floats] = {value: np.zeros(value.size) for value in program.values}
    for _, block in Evaluator(largest).blocks(slots):
        for value, numbers in zip(list(largest), block, strict=True):
            largest[value] = np.fmax(largest[value], np.fmax.reduce(np.abs(numbers)))
    return largest


def _bits_for(sizes: ArrayLike) -> Array:
    """The most with which these fit in an int32."""
    return np.asarray(31 - np.frexp(np.clip(sizes, 1e-200, 1e200))[1], np.int64)


def _shared(bits: Array) -> Array:
    return np.full_like(bits, bits.min()) if np.ptp(bits) <= _SHARED_BITS else bits


def _integers(name: str, numbers: ArrayLike) -> Constant:
    return Constant(np.asarray(numbers, np.int64), name)


class _Scaled(NamedTuple):
    value: Value
    bits: Array | int

    def at(self, bits: Array | int) -> Value:
        if not np.any(shifts := self.bits - bits):
            return self.value
        return Elementwise("rescale", self.value, _integers("shifts", shifts))

    def times(self, other: "_Scaled", bits: Array | int) -> "_Scaled":
        shifts = _integers("shifts", self.bits + other.bits - bits)
        return _Scaled(Elementwise("fixed_multiply", self.value, other.value, shifts), bits)


def _constant(numbers: ArrayLike, name: str = "constant") -> _Scaled:
    bits = _shared(np.atleast_1d(_bits_for(np.where(np.equal(numbers, 0), 1, np.abs(numbers)))))
    return _Scaled(_integers(name, to_integers(numbers, bits)), bits)


class _Quantizer:
    def __init__(
        self,
        sizes: dict[Value, Floats],
        scaled: dict[Value, _Scaled],
        output_bits: Array,
        classifies: bool,
    ) -> None:
        self._output_bits = output_bits
        self._sizes, self._scaled, self._classifies = sizes, scaled, classifies

    def add(self, value: Value, is_result: bool) -> None:
        integers, bits = self._convert(value)
        if value.label and not is_result:
            integers.named(*value.label)
        self._scaled[value] = _Scaled(integers, np.broadcast_to(bits, value.size))

    def at(self, value: Value, bits: Array | int) -> Value:
        if isinstance(value, Constant):
            return _integers(value.name, to_integers(value.values, bits))
        return self._scaled[value].at(bits)

    def _own(self, value: Value) -> _Scaled:
        if isinstance(value, Constant):
            return _constant(value.values, value.name)
        return self._scaled[value]

    def _room(self, value: Value, least: float = 0) -> Array:
        return _shared(_bits_for(_HEADROOM * np.maximum(self._sizes[value], least)))

    def _convert(self, value: Value) -> _Scaled:
        match value:
            case Gather():
                source, bits = self._own(value.source)
                return _Scaled(Gather(source, value.indices), np.take(bits, value.indices))
            case Concatenation():
                parts, each = zip(*map(self._own, value.arguments), strict=True)
                return _Scaled(Concatenation(*parts), np.hstack(each))
            case Affine():
                return self._affine(value)
            case Reduction():
                runs = np.reshape(self._own(value.source).bits, (value.size, value.run))
                function, bits = self._aligned(value, value.function, runs.T)
                terms = self.at(value.source, np.repeat(bits, value.run))
                return _Scaled(Reduction(function, terms, value.size), bits)
        assert isinstance(value, Elementwise)
        return self._elementwise(value, *value.arguments)

    def _aligned(self, value: Value, function: str, known: ArrayLike) -> tuple[str, Array]:
        """Arguments share a binary point. One that saturates cannot change a least or greatest."""
        if function in ("min", "max"):
            return function, np.minimum(np.max(known, axis=0), self._room(value))
        return f"fixed_{function}", _shared(np.minimum(np.min(known, axis=0), self._room(value)))

    def _affine(self, layer: Affine) -> _Scaled:
        """A neuron's weights add up to less than 2³¹ in size, so no sum can overflow an int64."""
        source, source_bits = self._own(layer.source)
        weights = np.ldexp(layer.weights, -np.reshape(source_bits, (-1, 1)))
        sum_bits = _bits_for(1.01 * np.abs(weights).sum(axis=0))
        bits = _shared(_bits_for(_HEADROOM * (self._sizes[layer] + np.abs(layer.biases))))
        integers = to_integers(weights, sum_bits), to_integers(layer.biases, bits)
        return _Scaled(FixedAffine(source, *integers, (sum_bits - bits).clip(-31, 64)), bits)

    def _elementwise(self, value: Elementwise, first: Value, *rest: Value) -> _Scaled:
        # A class that no made-up row has must still be able to reach a probability of 1.
        function, bits = value.function, self._room(value, float(self._classifies))
        operand = self._own(first)
        varying = [
            self._scaled[argument].bits for argument in value.arguments if argument in self._scaled
        ]
        known = [np.broadcast_to(points, value.size) for points in varying] or [bits]

        def call(name: str, common: Array | int) -> Value:
            return Elementwise(name, *(self.at(argument, common) for argument in value.arguments))

        match function:
            case "add" | "subtract" | "hypot" | "min" | "max":
                name, bits = self._aligned(value, function, known)
                return _Scaled(call(name, bits), bits)
            case "less":
                return _Scaled(call("less", np.min(known, axis=0)), 0)
            case "atan2":
                return _Scaled(call("fixed_atan2", np.min(known, axis=0)), 28)
            case "if_missing":
                return _Scaled(call("if_missing", operand.bits), operand.bits)
            case "soft_clip":
                return _Scaled(call("fixed_soft_clip", operand.bits), operand.bits)
            case "missing_if":  # a result, which no later step may rescale
                flag, bits = self._own(rest[0]).value, self._output_bits
                return _Scaled(Elementwise("missing_if", self.at(first, bits), flag), bits)
            case "indicator":
                bits, one = self._room(value, 1), Constant(1.0, "one")
                others = self.at(rest[0], 0), self.at(rest[1], bits), self.at(one, bits)
                return _Scaled(Elementwise("indicator", operand.value, *others), bits)
            case "multiply":
                return operand.times(self._own(rest[0]), bits)
            case "divide" if isinstance(divisor := rest[0], Constant):
                return operand.times(_constant(1 / divisor.values, f"inverse_{divisor.name}"), bits)
            case "divide":
                below = self._own(rest[0])
                shifts = _integers("shifts", operand.bits + 31 - below.bits - bits)
                return _Scaled(
                    Elementwise("fixed_divide", operand.value, below.value, shifts), bits
                )
            case "exp":
                return _exp(operand, bits)
            case "logistic" if (peak := self._sizes[value].max()) < _LOGISTIC_TAIL:
                return _exp(operand, _bits_for(_HEADROOM * peak))
            case _:
                return _function_of_one(function, operand)


def _exp(z: _Scaled, bits: Array) -> _Scaled:
    doublings = z.times(_constant(np.log2(np.e)), 24).value
    return _Scaled(Elementwise("fixed_exp2", doublings, _integers("bits", bits)), bits)


def _function_of_one(function: str, z: _Scaled) -> _Scaled:
    """Those whose result needs no sample to find its binary point."""
    match function:
        case "relu":
            return _Scaled(Elementwise("max", z.value, _integers("zero", 0)), z.bits)
        case "tanh":
            return _Scaled(Elementwise("fixed_tanh", z.at(27)), 30)
        case "logistic":  # (1 + tanh(z / 2)) / 2, in which each half only moves the binary point
            tanh = Elementwise("fixed_tanh", z.at(26))
            return _Scaled(Elementwise("fixed_add", tanh, _integers("one", ONE)), 31)
        case "silu":
            return z.times(_function_of_one("logistic", z), z.bits)
        case "gaussian":
            return _exp(z.times(z, 24).times(_constant(-1.0), 24), np.array(30))
        case "sin":
            bits = np.clip(z.bits, -2, 60)
            return _Scaled(Elementwise("fixed_sin", z.at(bits), _integers("shifts", bits + 2)), 30)
        case "log":
            doublings = Elementwise("fixed_log2", z.value, _integers("bits", z.bits))
            return _Scaled(doublings, 24).times(_constant(np.log(2)), 24)
        case "sqrt":
            even = z.bits - z.bits % 2
            return _Scaled(Elementwise("fixed_sqrt", z.at(even)), (even + 30) // 2)
    raise NotImplementedError(f"{function} has no form in fixed point")
