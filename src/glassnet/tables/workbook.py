"""Read a sheet of an xlsx, xls or ods workbook, with calamine.

calamine allocates a sheet's whole extent, so a scan of the XML checks that first. The scan also
finds what calamine does not report: the merged cells of an ods file, and the cells with formulas.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile, is_zipfile

import pandas as pd
import python_calamine as calamine

from glassnet import limits
from glassnet.arrays import Ints
from glassnet.errors import InputError
from glassnet.tables.layout import NEAR_TIE, Body, find_bodies
from glassnet.tables.names import chosen_name, listed
from glassnet.tables.opening import DAMAGED, ZIP, is_workbook, read_bytes
from glassnet.tables.options import Options
from glassnet.tables.rows import Row

# A campaign's workbook, which `suggest` writes, is known by these headings on that sheet.
PLAN_SHEET, PLAN_HEADINGS = "Plan", ("Column", "Role")
RUNS_SHEET, EARLIER_SHEET = "Runs", "Earlier runs"
_REFERENCE = re.compile(r"([A-Za-z]+)(\d+)")


@dataclass
class SheetScan:
    """Merged ranges as corners (row, column) from 0, and the lines with a formula by column."""

    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)
    formulas: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))


class SheetSource:
    """As a `TextSource`, for the sheet that is asked for or else has the largest table."""

    separator = None

    def __init__(self, data: bytes, options: Options) -> None:
        scans = check_zipped(data) if data.startswith(ZIP) else {}
        sizes: dict[str, float] = {}
        self.bodies: list[Body] = []
        campaign = list(_campaign_sheets(data, scans)) if options.sheet is None else []
        for name, grid in _grids(data, scans, campaign[0] if campaign else options.sheet):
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
        if EARLIER_SHEET in campaign:
            self.notes.append(f"read the sheet {chosen!r}; --sheet chooses {EARLIER_SHEET!r}")
        if others := listed((name for name in sizes if name != chosen), 10):
            self.notes.append(f"read the sheet {chosen!r}; --sheet chooses another: {others}")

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

    def cells(self, lines: Ints, decimal: str, numeric: list[int]) -> pd.DataFrame:
        return self.written(lines)

    def written(self, lines: Ints) -> pd.DataFrame:
        return pd.DataFrame([self._grid[line - 1] for line in lines.tolist()], lines, dtype=object)


def campaign_sheets(path: str) -> dict[str, list[list[Any]]]:
    """The cells of each sheet of a campaign's workbook, the runs first. Any other file has none."""
    file = Path(path).expanduser()
    # A file that cannot be read gets its message from the reader of tables.
    with suppress(InputError, OSError):
        if file.is_file() and is_zipfile(file) and is_workbook(data := read_bytes(file)[0]):
            return _campaign_sheets(data, check_zipped(data))
    return {}


def _campaign_sheets(data: bytes, scans: dict[str, SheetScan]) -> dict[str, list[list[Any]]]:
    if PLAN_SHEET not in scans:
        return {}
    plan = dict(_grids(data, scans, PLAN_SHEET))[PLAN_SHEET]
    if not any(tuple(row[:2]) == PLAN_HEADINGS for row in plan):
        return {}
    sheets = dict(_grids(data, scans, None)) | {PLAN_SHEET: plan}
    order = sorted(sheets, key=lambda name: (name != RUNS_SHEET, name == PLAN_SHEET))
    return {name: sheets[name] for name in order}


def _grids(
    data: bytes, scans: dict[str, SheetScan], wanted: str | int | None
) -> Iterator[tuple[str, list[list[Any]]]]:
    """The cells of the wanted sheet, or else of each visible one."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
        visible = [s.name for s in book.sheets_metadata if (s.typ, s.visible) == shown]
        for name in visible if wanted is None else [chosen_name(book.sheet_names, wanted, "sheet")]:
            yield name, _grid(book, name, scans.get(name, SheetScan()))
    except (InputError, GeneratorExit, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise InputError(
            f"the workbook cannot be opened ({error}): save it again, with no password"
        ) from None


def _grid(book: calamine.CalamineWorkbook, name: str, scan: SheetScan) -> list[list[Any]]:
    """Every cell of a sheet from A1, with those that are merged downwards filled in."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # an ods file, whose merged cells the scan has found
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), scan.merged
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(grid) and left < len(grid[top]):
            for cells in grid[top + 1 : bottom + 1]:  # a cell merged downwards is in every row
                cells[left] = grid[top][left]
    return [list(map(_whole, cells)) for cells in grid]


def _whole(cell: object) -> object:
    """A workbook stores 12 as 12.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def check_zipped(data: bytes) -> dict[str, SheetScan]:
    """Refuse an xlsx or ods file that is damaged or too large, and return its sheets by name."""
    scanner = _Scanner()
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > limits.WORKBOOK_UNPACKED_BYTES:
                raise InputError(
                    f"it unpacks to {unpacked:,} bytes, and the limit is "
                    f"{limits.WORKBOOK_UNPACKED_BYTES:,}: save the sheet as CSV"
                )
            for name in archive.namelist():
                if name.lower().endswith((".xml", "workbook.xml.rels")):
                    scanner.start_sheet(PurePosixPath(name).name)
                    parser = expat.ParserCreate()
                    parser.StartElementHandler = scanner.enter
                    parser.ParseFile(archive.open(name))
    except InputError:
        raise
    except (*DAMAGED, expat.ExpatError) as error:
        raise InputError(f"the workbook is damaged ({error}): save it again") from None
    return scanner.sheets()


def _check_extent(rows: int, columns: int, filled: int) -> None:
    sparse = 100 * filled < rows * columns
    limit = limits.SPARSE_SHEET_CELLS if sparse else limits.SHEET_CELLS
    if rows * columns > limit:
        raise InputError(
            f"a sheet reaches {rows:,} rows by {columns:,} columns, and the limit is {limit:,} "
            f"cells{' for one so empty' if sparse else ''}: "
            "delete stray cells far from the table, or save it as CSV"
        )


class _Scanner:
    """Follows the rows and cells of xlsx or ods, and stops at a filled cell that is too far."""

    def __init__(self) -> None:
        self._scans: dict[str, SheetScan] = {}  # by the name of an ods sheet or an xlsx part
        self._ids: dict[str, str] = {}  # xlsx gives each sheet's name an id, and each id a part
        self._parts: dict[str, str] = {}

    def start_sheet(self, name: str) -> None:
        """Go back to the first cell, and record what follows under this name."""
        self.row = self.column = self.rows = self.columns = self.filled = 0
        self.repeats = 1
        self.scan = self._scans[name] = SheetScan()

    def sheets(self) -> dict[str, SheetScan]:
        """What was found, by the name of each sheet."""
        parts = {name: self._parts.get(key, "") for name, key in self._ids.items()}
        return self._scans | {name: self._scans.get(p, SheetScan()) for name, p in parts.items()}

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        """Handle the start of an XML element."""
        match tag.rpartition(":")[2]:
            case "c":
                if reference := _REFERENCE.fullmatch(attributes.get("r", "")):
                    self.column, self.row = _column_number(reference[1]), int(reference[2])
                else:
                    self.column += 1
            case "v" | "is":
                self._fill(1)
            case "f" if self.column:
                self.scan.formulas[self.column - 1].add(self.row)
            case "sheet":
                key = "".join(value for name, value in attributes.items() if name.endswith(":id"))
                self._ids[attributes.get("name", "")] = key
            case "Relationship":
                part = PurePosixPath(attributes.get("Target", "")).name
                self._parts[attributes.get("Id", "")] = part
            case "row":
                given = attributes.get("r", "")
                self.row, self.column = int(given) if given.isdigit() else self.row + 1, 0
            case "table":
                self.start_sheet(attributes.get("table:name", ""))
            case "table-row":
                self.repeats = int(attributes.get("table:number-rows-repeated", 1))
                self.row, self.column = self.row + self.repeats, 0
            case "table-cell" | "covered-table-cell":
                across = int(attributes.get("table:number-columns-repeated", 1))
                if "table:formula" in attributes:
                    self.scan.formulas[self.column].add(self.row)
                if (down := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                    wide = int(attributes.get("table:number-columns-spanned", 1))
                    top, bottom = self.row - 1, self.row + down - 2
                    self.scan.merged += [
                        ((top, left), (bottom, left + wide - 1))
                        for left in range(self.column, self.column + min(across, limits.COLUMNS))
                    ]
                self.column += across
                if "office:value-type" in attributes:
                    self._fill(across * self.repeats)

    def _fill(self, cells: int) -> None:
        self.filled += cells
        if self.row > self.rows or self.column > self.columns:
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
            _check_extent(self.rows, self.columns, self.filled)


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**k for k, letter in enumerate(reversed(letters.upper())))
