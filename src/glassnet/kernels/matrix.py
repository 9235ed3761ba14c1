"""The one matrix product that all heavy work goes through, and a transposition to feed it."""

from glassnet.arrays import Floats
from glassnet.kernels.compiling import inlined, subroutine
from glassnet.kernels.tile import Tile, add_outer, store_tile, transpose_square, zero_tile
from glassnet.kernels.vector import REGISTERS, lanes_of

# The tallest tile, two vectors wide, that leaves registers free for what is multiplied.
TALL = 8 if REGISTERS >= 32 else 6


@inlined
def round_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


@inlined
def _fill_strip(
    zero: Tile,
    height: int,
    out: Floats,
    left: Floats,
    right: Floats,
    row: int,
    column: int,
    add: bool,
) -> int:
    """Go down a strip of `out` from `row`, in tiles like `zero`. Return the first row left over."""
    while row + height <= out.shape[0]:
        tile = zero
        for inner in range(left.shape[1]):
            tile = add_outer(tile, left, (row, inner), right, (inner, column))
        store_tile(out, (row, column), tile, add)
        row += height
    return row


@subroutine
def multiply(out: Floats, left: Floats, right: Floats, add: bool) -> None:
    """out = left @ right, or out += left @ right.

    The rows of `out` and `right` are contiguous, and whole vectors long. `left` can have any steps.
    Strips are filled from the right, so where a row of `out` overhangs the next, the next wins.
    """
    lanes, end = lanes_of(out), out.shape[1]
    if end % (2 * lanes):
        end -= lanes
        row = _fill_strip(zero_tile(out, 8, 1), 8, out, left, right, 0, end, add)
        _fill_strip(zero_tile(out, 1, 1), 1, out, left, right, row, end, add)
    for column in range(end - 2 * lanes, -1, -2 * lanes):
        row = _fill_strip(zero_tile(out, TALL, 2), TALL, out, left, right, 0, column, add)
        row = _fill_strip(zero_tile(out, 4, 2), 4, out, left, right, row, column, add)
        _fill_strip(zero_tile(out, 1, 2), 1, out, left, right, row, column, add)


@subroutine
def transpose(target: Floats, source: Floats, rows: int, columns: int) -> None:
    """Transpose source[:rows, :columns] into `target`, in whole squares one vector wide."""
    for row in range(0, rows, lanes_of(source)):
        for column in range(0, columns, lanes_of(source)):
            transpose_square(source, (row, column), target, (column, row))
