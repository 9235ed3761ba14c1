"""Read a sheet of an xlsx, xls or ods workbook, with calamine."""

import io
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from glassnet.errors import InputError
from glassnet.tables.extent import SheetScan, check_zipped
from glassnet.tables.layout import SAMPLE_ROWS, find_layout
from glassnet.tables.names import chosen_name, listed
from glassnet.tables.opening import ZIP
from glassnet.tables.options import Options
from glassnet.tables.rows import Row, is_blank, is_value
from glassnet.tables.sections import Sections
from glassnet.tables.side_settings import without_settings


class SheetSource:
    """A `Source` for one sheet of a workbook."""

    separator = None
    trailer = 0

    def __init__(self, data: bytes, options: Options) -> None:
        scans = check_zipped(data) if data.startswith(ZIP) else {}
        self.notes: list[str] = []
        self.ragged: list[Row] = []
        try:
            sheet = self._choose(CalamineWorkbook.from_filelike(io.BytesIO(data)), options.sheet)
            scan = scans.get(sheet.name, SheetScan())
            grid = _grid(sheet, scan)
        except (InputError, KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:  # a panic in calamine is no Exception
            raise InputError(
                f"the workbook cannot be opened ({error}): save it again, with no password"
            ) from None
        rows = [Row(line, cells) for line, cells in enumerate(grid, 1)][options.skip or 0 :]
        rows = [row for row in rows if not is_blank(row.cells)]
        rows = rows[: max(0, len(rows) - (options.footer or 0))]
        self.sample = rows[:SAMPLE_ROWS]
        layout = find_layout(self.sample, options)
        if layout is None:
            raise InputError(f"the sheet {sheet.name!r} is empty")
        self.layout, self.sections = layout, Sections(layout)
        self._body = [r for r in rows if r.line >= layout.start and not self.sections.skips(r)]
        if layout.settings:
            width = layout.pattern.width
            self._body = [
                row
                for row in self._body
                if not is_blank(without_settings(row.cells, layout.settings, width))
            ]
        self.how: dict[str, object] = {"sheet": sheet.name}
        self._note_uncalculated(scan)

    def _note_uncalculated(self, scan: SheetScan) -> None:
        """Programs that write formulas store no value with them, or a zero."""
        header, names = self.layout.header, []
        for column, lines in scan.formulas.items():
            rows = [row.cells for row in self._body if row.line in lines]
            if rows and all(cells[column : column + 1] in ([], [""], [0]) for cells in rows):
                named = header.cells[column : column + 1] if header else []
                names.append(named[0] if named and named[0] else column + 1)
        if names:
            self.notes.append(
                f"the formulas in column {listed(names, 10)} have no stored values, or only zeros: "
                "open the workbook in a spreadsheet program, recalculate it and save it"
            )

    def _choose(self, book: CalamineWorkbook, wanted: str | int | None) -> CalamineSheet:
        if wanted is not None:
            return _sheet(book, chosen_name(book.sheet_names, wanted, "sheet"))
        sheets = [
            _sheet(book, about.name)
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
        if not (filled := [sheet for sheet in sheets if sheet.height]):
            raise InputError("it is empty")
        largest = max(filled, key=lambda sheet: sheet.height * sheet.width)
        chosen = next(filter(_holds_a_table, filled), largest)
        if others := [sheet.name for sheet in filled if sheet is not chosen]:
            self.notes.append(
                f"read the sheet {chosen.name!r}; --sheet chooses another: {listed(others, 10)}"
            )
        return chosen

    def rows(self) -> Iterator[Row]:
        return iter(self._body)

    def may_hold(self, mark: str) -> bool:
        return True

    def _frame(self, rows: list[Row]) -> pd.DataFrame:
        cells = np.array([row.cells for row in rows], dtype=object)
        cells = cells.reshape(len(rows), self.layout.pattern.width)
        return pd.DataFrame(cells, index=[row.line for row in rows], dtype=object)

    def cells(self, decimal: str, numeric: Collection[int]) -> pd.DataFrame:
        frame = self._frame(self._body)
        return frame.mask(frame == "")

    def check_rows(self, last_line: int) -> None:
        pass  # every row of a sheet has the same length

    def raw_blocks(self, rows: int) -> Iterator[pd.DataFrame]:
        for start in range(0, len(self._body), rows):
            yield self._frame(self._body[start : start + rows])


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # an ods file, whose merged cells the scan has found
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _holds_a_table(sheet: CalamineSheet) -> bool:
    head = sheet.to_python(nrows=200)
    return sum(sum(map(is_value, cells)) > 1 for cells in head) > 1


def _grid(sheet: CalamineSheet, scan: SheetScan) -> list[list[Any]]:
    """Every cell of the sheet from A1, with those that are merged downwards filled in."""
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    try:
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        merged = scan.merged
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(grid) and left < len(grid[top]):
            for cells in grid[top + 1 : bottom + 1]:  # a cell merged downwards is in every row
                cells[left] = grid[top][left]
    return [[_whole(cell) for cell in cells] for cells in grid]


def _whole(cell: object) -> object:
    """A workbook stores 12 as 12.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell
