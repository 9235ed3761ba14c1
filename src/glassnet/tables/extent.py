"""Scan a zipped workbook's XML before calamine opens it.

calamine allocates a sheet's whole extent, so that is checked first. The same pass finds what
calamine does not report: the merged cells of an ods file, and which cells hold formulas.
"""

import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from xml.parsers import expat
from zipfile import ZipFile

from glassnet import limits
from glassnet.errors import InputError
from glassnet.tables.opening import DAMAGED

_REFERENCE = re.compile(r"([A-Za-z]+)(\d+)")


@dataclass
class SheetScan:
    """Merged ranges as corners (row, column) from 0, and the lines with a formula by column."""

    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)
    formulas: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))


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
                key = next(
                    (value for name, value in attributes.items() if name.endswith(":id")), ""
                )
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
