"""The one matrix product that all heavy work goes through, and a transposition to feed it."""

from glassnet.arrays import Floats
from glassnet.kernels.compiling import inlined, subroutine
from glassnet.kernels.tile import Tile, add_outer, store_tile, transpose_square, zero_tile
from glassnet.kernels.vector import REGISTERS, lanes_of

# The tallest tile, two vectors wide, that leaves registers free for what is multiplied.
TALL = 8 if REGISTERS >= 32 else 6

Product = tuple[Floats, Floats, Floats, bool]  # the arguments of `multiply`


@inlined
def round_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


@inlined
def _fill_strip(
    zero: Tile, height: int, product: Product, top: int, bottom: int, column: int
) -> None:
    """Go down a strip of the result, in tiles like `zero`."""
    out, left, right, add = product
    for row in range(top, bottom, height):
        tile = zero
        for inner in range(left.shape[1]):
            tile = add_outer(tile, left, (row, inner), right, (inner, column))
        store_tile(out, (row, column), tile, add)


@subroutine
def multiply(out: Floats, left: Floats, right: Floats, add: bool) -> None:
    """out = left @ right, or out += left @ right.

    The rows of `out` and `right` are contiguous, and whole vectors long. `left` can have any steps.
    Strips are filled from the right, so where a row of `out` overhangs the next, the next wins.
    """
    product, lanes, (rows, end) = (out, left, right, add), lanes_of(out), out.shape
    if end % (2 * lanes):
        end -= lanes
        _fill_strip(zero_tile(out, 8, 1), 8, product, 0, rows - rows % 8, end)
        _fill_strip(zero_tile(out, 1, 1), 1, product, rows - rows % 8, rows, end)
    # A tile of few sums keeps waiting for them, so lone rows are avoided, or else taken wide.
    tall = rows - rows % TALL
    tall -= TALL if tall and (rows - tall) % 4 > 1 and TALL % 4 else 0
    lone = rows - (rows - tall) % 4
    for column in range(end - 2 * lanes, -1, -2 * lanes):
        _fill_strip(zero_tile(out, TALL, 2), TALL, product, 0, tall, column)
        _fill_strip(zero_tile(out, 4, 2), 4, product, tall, lone, column)
    for column in range(end - 4 * lanes, -1, -4 * lanes):
        _fill_strip(zero_tile(out, 1, 4), 1, product, lone, rows, column)
    if end % (4 * lanes):
        _fill_strip(zero_tile(out, 1, 2), 1, product, lone, rows, 0)


@subroutine
def transpose(target: Floats, source: Floats, rows: int, columns: int) -> None:
    """Transpose source[:rows, :columns] into `target`, in whole squares one vector wide."""
    for row in range(0, rows, lanes_of(source)):
        for column in range(0, columns, lanes_of(source)):
            transpose_square(source, (row, column), target, (column, row))
