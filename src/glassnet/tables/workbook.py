"""Read a sheet of an xlsx, xls or ods workbook, with calamine."""

import io
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from glassnet.arrays import Ints
from glassnet.errors import InputError
from glassnet.tables.extent import SheetScan, check_zipped
from glassnet.tables.layout import NEAR_TIE, Body, find_bodies
from glassnet.tables.names import chosen_name, listed
from glassnet.tables.opening import ZIP
from glassnet.tables.options import Options
from glassnet.tables.rows import Row


class SheetSource:
    """As a `TextSource`, for the sheet that is asked for or else has the largest table."""

    separator = None

    def __init__(self, data: bytes, options: Options) -> None:
        scans = check_zipped(data) if data.startswith(ZIP) else {}
        sizes: dict[str, float] = {}
        self.bodies: list[Body] = []
        for name, grid in _grids(data, scans, options.sheet):
            rows = [Row.of(line, cells) for line, cells in enumerate(grid, 1)]
            filled = [row.line for row in rows if row.kinds.strip()]
            end = ([0, *filled][: max(1, 1 + len(filled) - (options.footer or 0))])[-1]
            if bodies := find_bodies(rows[options.skip or 0 : end], options):
                sizes[name] = bodies[0].size
                if max(sizes, key=sizes.__getitem__) == name:
                    self.bodies, self._grid, self._filled, chosen = bodies, grid, filled, name
        if not sizes:
            raise InputError("the sheet is empty" if options.sheet else "it is empty")
        tied = [name for name, size in sizes.items() if size >= NEAR_TIE * sizes[chosen]]
        if tied[1:]:
            raise InputError(f"the sheets {listed(tied, 10)} each hold a table: choose a --sheet")
        self.how: dict[str, object] = {"sheet": chosen}
        self.notes = list(self._uncalculated(scans.get(chosen, SheetScan())))
        if others := [name for name in sizes if name != chosen]:
            self.notes.append(
                f"read the sheet {chosen!r}; --sheet chooses another: {listed(others, 10)}"
            )

    def _uncalculated(self, scan: SheetScan) -> Iterator[str]:
        """Programs that write formulas store no value with them, or a zero."""
        body, names = self.bodies[0], []
        for column, lines in scan.formulas.items():
            rows = [row.cells for row in body.rows[body.start : body.stop] if row.line in lines]
            if rows and all(cells[column : column + 1] in ([], [""], [0]) for cells in rows):
                named = body.header.names[column : column + 1] if body.header else []
                names.append(named[0] if named and named[0] else column + 1)
        if names:
            yield (
                f"the formulas in column {listed(names, 10)} have no stored values, or only zeros: "
                "open the workbook in a spreadsheet program, recalculate it and save it"
            )

    def rows_under(self, line: int) -> int:
        return sum(other > line for other in self._filled)

    def lines(self) -> Ints:
        return self.bodies[0].lines()

    def may_hold(self, mark: str) -> bool:
        return True

    def cells(self, lines: Ints, decimal: str, numeric: Collection[int]) -> pd.DataFrame:
        frame = self.written(lines)
        return frame.mask(frame == "").astype(object)

    def written(self, lines: Ints) -> pd.DataFrame:
        cells = np.array([self._grid[line - 1] for line in lines.tolist()], dtype=object)
        return pd.DataFrame(cells, index=lines, dtype=object)


def _grids(
    data: bytes, scans: dict[str, SheetScan], wanted: str | int | None
) -> Iterator[tuple[str, list[list[Any]]]]:
    """The cells of the wanted sheet, or else of each visible one."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [
            about.name
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
        for name in visible if wanted is None else [chosen_name(book.sheet_names, wanted, "sheet")]:
            yield name, _grid(book, name, scans.get(name, SheetScan()))
    except (InputError, GeneratorExit, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise InputError(
            f"the workbook cannot be opened ({error}): save it again, with no password"
        ) from None


def _grid(book: CalamineWorkbook, name: str, scan: SheetScan) -> list[list[Any]]:
    """Every cell of a sheet from A1, with those that are merged downwards filled in."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # an ods file, whose merged cells the scan has found
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), scan.merged
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(grid) and left < len(grid[top]):
            for cells in grid[top + 1 : bottom + 1]:  # a cell merged downwards is in every row
                cells[left] = grid[top][left]
    return [[_whole(cell) for cell in cells] for cells in grid]


def _whole(cell: object) -> object:
    """A workbook stores 12 as 12.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell
