"""Linear algebra on vectors padded with zeros to whole registers, and Cholesky's factorisation."""

import math

from glassnet.arrays import Floats
from glassnet.kernels.compiling import inlined, inlined_view, subroutine
from glassnet.kernels.matrix import multiply
from glassnet.kernels.tile import view
from glassnet.kernels.vector import broadcast, lane_sum, lanes_of, load, store

LEAST_PANEL_ROWS = 8


@inlined
def panel_rows(matrix: Floats) -> int:
    """A square matrix is worked on in panels of this many rows, and padded to a multiple of it."""
    return LEAST_PANEL_ROWS if lanes_of(matrix) < LEAST_PANEL_ROWS else lanes_of(matrix)


@inlined
def _dot(first: Floats, second: Floats, start: int, end: int) -> float:
    products = broadcast(first, 0.0)
    for index in range(start, end, lanes_of(first)):
        products += load(first, index) * load(second, index)
    return float(lane_sum(products))


@inlined
def _add_multiple(target: Floats, factor: float, source: Floats, start: int, end: int) -> None:
    for index in range(start, end, lanes_of(target)):
        store(target, index, load(target, index) + factor * load(source, index))


@inlined
def dot(first: Floats, second: Floats) -> float:
    return _dot(first, second, 0, len(first))


@inlined
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    _add_multiple(target, factor, source, 0, len(target))


@inlined_view
def submatrix(matrix: Floats, top: int, left: int, rows: int, columns: int) -> Floats:
    """matrix[top : top + rows, left : left + columns]."""
    step = matrix.shape[1]
    return view(matrix, top * step + left, (rows, columns), (step, 1))  # type: ignore[no-any-return]


@inlined_view
def transposed_submatrix(matrix: Floats, top: int, left: int, rows: int, columns: int) -> Floats:
    """The transpose of `submatrix`."""
    step = matrix.shape[1]
    return view(matrix, top * step + left, (columns, rows), (1, step))  # type: ignore[no-any-return]


@inlined
def _finish_row(
    factor: Floats, target: Floats, row: int, start: int, end: int, wanted: Floats
) -> None:
    """target[row] = wanted − Σ factor[k, row] target[k] over all k < row.

    target[row] already holds that sum for the rows above its own panel.
    """
    for column in range(start, end, lanes_of(target)):
        rest = load(wanted, column) - load(target, (row, column))
        for above in range(row - row % panel_rows(factor), row):
            rest -= factor[above, row] * load(target, (above, column))
        store(target, (row, column), rest)


@inlined
def _scale_row(row: Floats, factor: float, start: int, end: int) -> None:
    for column in range(start, end, lanes_of(row)):
        store(row, column, factor * load(row, column))


@subroutine
def factorise(factor: Floats, matrix: Floats, diagonal: Floats, damping: float) -> bool:
    """Find upper-triangular U with UᵀU = matrix + diag(diagonal) + damping I, if there is one.

    Only the upper triangle of `matrix` counts.
    """
    size, panel = len(factor), panel_rows(factor)
    for top in range(0, size, panel):
        above, width = transposed_submatrix(factor, 0, top, top, panel), size - top
        multiply(
            submatrix(factor, top, top, panel, width),
            above,
            submatrix(factor, 0, top, top, width),
            False,
        )
        for row in range(top, top + panel):
            _finish_row(factor, factor, row, top, size, matrix[row])
            pivot = factor[row, row] + diagonal[row] + damping
            if not pivot > 0:
                return False
            for column in range(top, row):
                factor[row, column] = 0
            factor[row, row] = pivot
            _scale_row(factor[row], 1 / math.sqrt(pivot), top, size)
    return True


@subroutine
def solve(factor: Floats, vector: Floats) -> None:
    """Replace `vector` by (UᵀU)⁻¹ vector: a panel's triangle by numbers, the rest by vectors."""
    size, panel = len(factor), panel_rows(factor)
    for top in range(0, size, panel):
        end = top + panel
        for row in range(top, end):
            solved = vector[row] * (1 / factor[row, row])  # so that the division need not wait
            for later in range(row + 1, end):
                vector[later] -= solved * factor[row, later]
            vector[row] = solved
        for column in range(end, size, lanes_of(vector)):
            rest = load(vector, column)
            for row in range(top, end):
                rest -= vector[row] * load(factor, (row, column))
            store(vector, column, rest)
    for top in range(size - panel, -1, -panel):
        end = top + panel
        for row in range(top, end):
            vector[row] -= _dot(factor[row], vector, end, size)
        for row in range(end - 1, top - 1, -1):
            solved = vector[row] * (1 / factor[row, row])
            for earlier in range(top, row):
                vector[earlier] -= solved * factor[earlier, row]
            vector[row] = solved


@subroutine
def inverse_diagonal(factor: Floats, inverse: Floats, diagonal: Floats) -> None:
    """Fill `diagonal` with that of (UᵀU)⁻¹, by way of the lower-triangular U⁻ᵀ in `inverse`."""
    size, panel = len(factor), panel_rows(factor)
    _scale_row(diagonal, 0.0, 0, size)
    for top in range(0, size, panel):
        end = top + panel
        for left in range(0, end, 2 * panel):
            width, depth = min(2 * panel, end - left), top - left
            above = transposed_submatrix(factor, left, top, depth, panel)
            known = submatrix(inverse, left, left, depth, width)
            multiply(submatrix(inverse, top, left, panel, width), above, known, False)
        for row in range(top, end):
            inverse[row, row] -= 1  # the identity's row is all zeros but this
            _finish_row(factor, inverse, row, 0, end, diagonal)
            _scale_row(inverse[row], 1 / factor[row, row], 0, end)
    for row in range(size):
        for column in range(0, row + 1, lanes_of(diagonal)):
            entries = load(inverse, (row, column))
            store(diagonal, column, load(diagonal, column) + entries * entries)
