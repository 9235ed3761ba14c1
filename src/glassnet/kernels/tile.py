"""A small matrix held wholly in vector registers, and the instructions that work on one."""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model
from numba.np.arrayobj import populate_array

from glassnet.kernels.vector import (
    WIDE,
    VectorType,
    address,
    call_llvm,
    instruction,
    shuffle,
    splat,
)

Tile: TypeAlias = Any


class TileType(types.Type):  # type: ignore[misc]
    def __init__(self, vector: VectorType, rows: int, vectors: int) -> None:
        self.vector, self.rows, self.vectors = vector, rows, vectors
        self.llvm = ir.ArrayType(vector.llvm, rows * vectors)
        super().__init__(f"Tile({rows} x {vectors} x {vector})")


@register_model(TileType)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: TileType) -> None:
        super().__init__(manager, kind, kind.llvm)


def _pointers(
    context: Any, builder: Any, kind: Any, place: Any, shape: tuple[int, int], span: int
) -> list[Any]:
    """Point, row by row, at each run of `span` numbers in a tile. `place` is (matrix, corner)."""
    matrix, corner = place
    top, left = cgutils.unpack_tuple(builder, corner)
    if context.enable_boundscheck:
        bottom = builder.add(top, top.type(shape[0] - 1))
        address(context, builder, kind, matrix, [bottom, left], shape[1] * span)
    first = address(context, builder, kind, matrix, [top, left], span)
    row_bytes = builder.extract_value(context.make_array(kind)(context, builder, matrix).strides, 0)
    pointers, start = [], builder.bitcast(first, cgutils.voidptr_t)
    for row in range(shape[0]):
        offset = builder.mul(row_bytes, row_bytes.type(row))
        line = builder.gep(start, [_opaque(builder, offset) if span == 1 and row else offset])
        line = builder.bitcast(line, first.type)
        pointers += [builder.gep(line, [top.type(run)]) if run else line for run in range(shape[1])]
    return pointers


def _opaque(builder: Any, number: Any) -> Any:
    """The same number, by way of empty assembly code, so that LLVM keeps it in a register.

    Otherwise it steps from each row to the next by an addition, which slows the innermost loop.
    """
    nothing = ir.InlineAsm(ir.FunctionType(number.type, [number.type]), "", "=r,0")
    return builder.call(nothing, [number], attrs=("readnone", "nounwind"))


_CORNER = types.UniTuple(types.intp, 2)


@instruction
def zero_tile(_: Any, matrix: Any, rows: Any, vectors: Any) -> Any:
    kind = TileType(VectorType(matrix.dtype), rows.literal_value, vectors.literal_value)
    return kind(matrix, rows, vectors), lambda *_: ir.Constant(kind.llvm, None)


@instruction
def add_outer(_: Any, tile: TileType, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """The tile, plus a piece of a column of `left` times a piece of a row of `right`."""
    vector = tile.vector

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        column = _pointers(context, builder, left, values[1:3], (tile.rows, 1), 1)
        row = _pointers(context, builder, right, values[3:5], (1, tile.vectors), vector.lanes)
        across = [builder.load(pointer, align=1, typ=vector.llvm) for pointer in row]
        sums = iter(cgutils.unpack_tuple(builder, values[0]))
        updated = []
        for pointer in column:
            factor = splat(builder, builder.load(pointer, typ=vector.element), vector.lanes)
            updated += [
                call_llvm(builder, "fmuladd", vector, factor, run, next(sums)) for run in across
            ]
        return cgutils.pack_array(builder, updated)

    return tile(tile, left, _CORNER, right, _CORNER), emit


@instruction
def store_tile(_: Any, matrix: Any, corner: Any, tile: TileType, add: Any) -> Any:
    """Write the tile into the matrix or, if `add`, add it to what is there."""
    vector = tile.vector

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        shape = (tile.rows, tile.vectors)
        pointers = _pointers(context, builder, matrix, values[:2], shape, vector.lanes)
        runs = list(zip(pointers, cgutils.unpack_tuple(builder, values[2]), strict=True))
        with builder.if_else(values[3]) as (adding, replacing):
            with adding:
                for pointer, run in runs:
                    present = builder.load(pointer, align=1, typ=vector.llvm)
                    builder.store(builder.fadd(present, run), pointer, 1)
            with replacing:
                for pointer, run in runs:
                    builder.store(run, pointer, 1)

    return types.void(matrix, _CORNER, tile, types.boolean), emit


@instruction
def load_stack(_: Any, matrix: Any, corner: Any) -> Any:
    """A wide vector made of one vector from each of WIDE rows of the matrix."""
    vector = VectorType(matrix.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointers = _pointers(context, builder, matrix, values, (WIDE, 1), vector.lanes)
        pieces = [builder.load(pointer, align=1, typ=vector.llvm) for pointer in pointers]
        while len(pieces) > 1:
            both = list(range(2 * pieces[0].type.count))
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [shuffle(builder, first, second, both) for first, second in pairs]
        return pieces[0]

    return VectorType(matrix.dtype, WIDE)(matrix, _CORNER), emit


@instruction
def store_stack(_: Any, matrix: Any, corner: Any, stack: Any) -> Any:
    lanes = VectorType(matrix.dtype).lanes

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointers = _pointers(context, builder, matrix, values[:2], (WIDE, 1), lanes)
        for row, pointer in enumerate(pointers):
            picks = list(range(row * lanes, (row + 1) * lanes))
            builder.store(shuffle(builder, values[2], values[2], picks), pointer, 1)

    return types.void(matrix, _CORNER, VectorType(matrix.dtype, WIDE)), emit


def _interleaved(builder: Any, rows: list[Any], run: int) -> list[Any]:
    """Transpose each square of len(rows) runs of `run` numbers, which lie side by side in the rows.

    Interleaving each row with the one half a square below, log₂(rows) times, does that.
    """
    half, runs = len(rows) // 2, np.arange(2 * rows[0].type.count).reshape(2, -1, len(rows), run)
    pairs = runs.transpose(1, 2, 0, 3)  # (square, run, which of two rows, number)
    orders = [part.ravel().tolist() for part in (pairs[:, :half], pairs[:, half:])]
    for _ in range(len(rows).bit_length() - 1):
        rows = [
            shuffle(builder, rows[row], rows[row + half], picks)
            for row in range(half)
            for picks in orders
        ]
    return rows


def _store_transposed(context: Any, builder: Any, rows: list[Any], kind: Any, place: Any) -> None:
    """x86 shuffles quickly within 128 bits, or by whole runs of them, so this takes two stages."""
    lanes, run = len(rows), 128 // kind.dtype.bitwidth
    for top in range(0, lanes, run):
        rows[top : top + run] = _interleaved(builder, rows[top : top + run], 1)
    for top in range(run):
        rows[top::run] = _interleaved(builder, rows[top::run], run)
    writes = _pointers(context, builder, kind, place, (lanes, 1), lanes)
    for pointer, row in zip(writes, rows, strict=True):
        builder.store(row, pointer, 1)


@instruction
def transpose_square(_: Any, source: Any, source_at: Any, target: Any, target_at: Any) -> Any:
    """Copy a square one vector wide, turning its rows into columns."""
    vector = VectorType(source.dtype)
    lanes = vector.lanes

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        reads = _pointers(context, builder, source, values[:2], (lanes, 1), lanes)
        rows = [builder.load(pointer, align=1, typ=vector.llvm) for pointer in reads]
        _store_transposed(context, builder, rows, target, values[2:])

    return types.void(source, _CORNER, target, _CORNER), emit


@instruction
def gather_square(_: Any, source: Any, row_indices: Any, target: Any, corner: Any) -> Any:
    """target[i, j] = source[row_indices[j], i] over a square; 1 past the last column."""
    vector = VectorType(source.dtype)
    counting = ir.Constant(ir.VectorType(cgutils.int32_t, vector.lanes), list(range(vector.lanes)))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        column, first = cgutils.unpack_tuple(builder, values[3])
        shape = context.make_array(source)(context, builder, values[0]).shape
        left = builder.trunc(builder.sub(builder.extract_value(shape, 1), column), cgutils.int32_t)
        real = builder.icmp_signed("<", counting, splat(builder, left, vector.lanes))
        rows = []
        for lane in range(vector.lanes):
            place = [builder.add(first, first.type(lane))]
            row = builder.load(address(context, builder, row_indices, values[1], place, 1))
            pointer = address(context, builder, source, values[0], [row, column], 1)
            pointer = builder.bitcast(pointer, vector.llvm.as_pointer())
            masked = (pointer, cgutils.int32_t(1), real, vector.constant(1.0))
            rows.append(call_llvm(builder, "masked.load", vector, *masked))
        _store_transposed(context, builder, rows, target, values[2:])

    return types.void(source, row_indices, target, _CORNER), emit


@instruction
def view(_: Any, array: Any, start: Any, shape: Any, steps: Any) -> Any:
    """See a contiguous array, from its number `start`, as a matrix with any steps."""
    kind = types.Array(array.dtype, 2, "A")

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        whole = context.make_array(array)(context, builder, values[0])
        sizes, strides = (cgutils.unpack_tuple(builder, pair) for pair in values[2:])
        if context.enable_boundscheck:
            last = values[1]
            for size, stride in zip(sizes, strides, strict=True):
                last = builder.add(last, builder.mul(builder.sub(size, size.type(1)), stride))
            with builder.if_then(cgutils.is_not_null(builder, builder.mul(*sizes))):
                cgutils.do_boundscheck(context, builder, last, whole.nitems)
        return _matrix(context, builder, kind, builder.gep(whole.data, [values[1]]), *values[2:])

    return kind(array, types.intp, _CORNER, _CORNER), emit


def _matrix(context: Any, builder: Any, kind: Any, data: Any, shape: Any, steps: Any) -> Any:
    matrix = context.make_array(kind)(context, builder)
    itemsize = cgutils.intp_t(kind.dtype.bitwidth // 8)
    strides = [builder.mul(step, itemsize) for step in cgutils.unpack_tuple(builder, steps)]
    populate_array(matrix, data, shape, strides, itemsize, None)
    return matrix._getvalue()
