"""A SIMD register as a Numba type, as wide as the processor allows.

Inside a kernel a vector takes `+ - * /`, with other vectors or plain numbers, lane by lane.
Each function here is typed by its outer function and emits LLVM instructions from its inner one.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector: TypeAlias = Any


def _registers() -> tuple[int, int]:
    """The bytes in a vector register and how many there are, on the processor compiled for."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    enabled = features.split(",")
    if "+avx512f" in enabled:
        return 64, 32
    if "+avx" in enabled:
        return 32, 16
    return 16, 32 if triple.startswith(("aarch64", "arm64")) else 16


VECTOR_BYTES, REGISTERS = _registers()
# One vector's chain of dependent instructions leaves the processor waiting. A wide vector spans
# this many registers, so that their chains take turns.
WIDE = REGISTERS // 8


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, registers: int = 1) -> None:
        self.dtype = dtype
        self.lanes = registers * VECTOR_BYTES * 8 // dtype.bitwidth
        self.element = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.llvm = ir.VectorType(self.element, self.lanes)
        super().__init__(f"Vector({dtype} x {self.lanes})")

    def constant(self, number: float) -> Any:
        return ir.Constant(self.llvm, [number] * self.lanes)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typer))


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(picks)), picks)
    return builder.shuffle_vector(first, second, mask)


def splat(builder: Any, number: Any, lanes: int) -> Any:
    """Copy a number into every lane."""
    blank = ir.Constant(ir.VectorType(number.type, lanes), ir.Undefined)
    return shuffle(
        builder, builder.insert_element(blank, number, cgutils.int32_t(0)), blank, [0] * lanes
    )


def call_llvm(builder: Any, name: str, kind: VectorType, *operands: Any) -> Any:
    shape = ir.FunctionType(kind.llvm, [operand.type for operand in operands])
    full_name = f"llvm.{name}.v{kind.lanes}f{kind.dtype.bitwidth}"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), operands)


def address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any], span: int) -> Any:
    """Point at array[index], where `span` numbers will be used. Bounds checking reaches here."""
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(span - 1))]
        cgutils.get_item_pointer(context, builder, kind, fields, last, boundscheck=True)
    pointer = cgutils.get_item_pointer(
        context, builder, kind, fields, index, boundscheck=context.enable_boundscheck
    )
    if span == 1:
        return pointer
    return builder.bitcast(
        pointer, ir.VectorType(context.get_data_type(kind.dtype), span).as_pointer()
    )


def _index(builder: Any, index: Any) -> list[Any]:
    return [index] if isinstance(index.type, ir.IntType) else cgutils.unpack_tuple(builder, index)


@instruction
def lanes_of(_: Any, array: Any) -> Any:
    """How many of this array's numbers fill a vector."""
    lanes = VectorType(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, lanes)


def loader(registers: int) -> Callable[..., Any]:
    def typer(_: Any, array: Any, index: Any) -> Any:
        kind = VectorType(array.dtype, registers)

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            place = _index(builder, values[1])
            pointer = address(context, builder, array, values[0], place, kind.lanes)
            return builder.load(pointer, align=1, typ=kind.llvm)

        return kind(array, index), emit

    return instruction(typer)


# The vector that starts at array[index] and runs along the last axis.
load, load_wide = loader(1), loader(WIDE)


@instruction
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        place = _index(builder, values[1])
        builder.store(
            values[2], address(context, builder, array, values[0], place, vector.lanes), 1
        )

    return (types.void(array, index, vector), emit) if vector.dtype == array.dtype else None


@instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching array[index] from memory, and go on without waiting for it."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = address(context, builder, array, values[0], _index(builder, values[1]), 1)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        read_into_data_cache = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), *read_into_data_cache])

    return types.void(array, index), emit


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Turn the plain numbers among an operation's arguments into vectors of its result's type."""
    kind = signature.return_type
    return [
        value
        if isinstance(given, VectorType)
        else splat(builder, context.cast(builder, value, given, kind.dtype), kind.lanes)
        for given, value in zip(signature.args, values, strict=True)
    ]


def _vector_among(*kinds: Any) -> VectorType | None:
    return next((kind for kind in kinds if isinstance(kind, VectorType)), None)


def broadcaster(registers: int) -> Callable[..., Any]:
    def typer(_: Any, array: Any, number: Any) -> Any:
        kind = VectorType(array.dtype, registers)

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return splat(builder, context.cast(builder, values[1], number, kind.dtype), kind.lanes)

        return kind(array, number), emit

    return instruction(typer)


# A vector of this array's type, with `number` in every lane.
broadcast, broadcast_wide = broadcaster(1), broadcaster(WIDE)


@instruction
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where left < right, and `otherwise` in the rest, NaN's included."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, then, otherwise = _as_vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    kind = cast(VectorType, _vector_among(left, right))
    return kind(left, right, then, otherwise), emit


@instruction
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rest = values[0]
        while (half := rest.type.count // 2) > 0:
            low = shuffle(builder, rest, rest, list(range(half)))
            rest = builder.fadd(low, shuffle(builder, rest, rest, list(range(half, 2 * half))))
        return builder.extract_element(rest, cgutils.int32_t(0))

    return vector.dtype(vector), emit


def _lane_by_lane(name: str) -> Callable[..., Any]:
    def typer(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return call_llvm(builder, name, vector, values[0])

        return vector(vector), emit

    return instruction(typer)


square_root = _lane_by_lane("sqrt")
absolute = _lane_by_lane("fabs")
round_to_nearest = _lane_by_lane("rint")


@instruction
def quick_square_root(_: Any, positive: Any) -> Any:
    """Right to the last two bits. An exact root of 512 bits would hold up the divider."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        root = call_llvm(builder, "sqrt", positive, values[0])
        if positive.dtype.bitwidth == 64 or VECTOR_BYTES < 64:
            return root
        # With this flag LLVM finds x / √x from the processor's estimate, by a step of Newton's.
        return builder.fdiv(values[0], root, flags=["arcp", "contract"])

    return positive(positive), emit


def _define_operator(name: str, *functions: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # "contract" lets a product and a sum fuse. Other fast-math flags would lose NaN.
        operands = _as_vectors(context, builder, signature, values)
        return getattr(builder, name)(*operands, flags=["contract"])

    for function in functions:
        type_callable(function)(lambda _: lambda left, right: _vector_among(left, right))
        for pair in [
            (VectorType, VectorType),
            (VectorType, types.Number),
            (types.Number, VectorType),
        ]:
            lower_builtin(function, *pair)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv, operator.itruediv)
