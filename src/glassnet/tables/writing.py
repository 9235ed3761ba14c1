"""Write a table a block at a time, as CSV or as a workbook."""

import datetime
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassnet.errors import InputError
from glassnet.tables.cells import FORMULA_START, is_missing_number, is_number, number, unescaped
from glassnet.tables.number_format import FormatRecord
from glassnet.tables.units import split_pair, split_unit

_SHEET_ROWS, SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_SHEET_DIGITS, _SHEET_NAME = 15, 31
_THOUSANDS_POINT = re.compile(r"(?<=\d)\.(?=\d{3})")
_DECIMAL_COMMA = re.compile(r",(?=\d)|(?<=\d),$")  # a remark among the numbers keeps its commas
_MAYBE_FORMULA = re.compile(rf"(?![-+][\d.]+(?:[eE][-+]?\d+)?\Z){FORMULA_START}")
_SIGNS = re.compile(r"[-+]+")
_PLAIN_UNIT = re.compile(r"[\w°‰℃℉/·]*")
_DATE_FORMATS = {
    **dict.fromkeys((datetime.datetime, pd.Timestamp), "yyyy-mm-dd hh:mm:ss"),
    **dict.fromkeys((datetime.timedelta, pd.Timedelta), "[h]:mm:ss"),
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
}
Style = Mapping[str, Any]  # the properties of an XlsxWriter format


class Dialect(NamedTuple):
    separator: str = ","
    decimal: str = "."


def as_text(block: pd.DataFrame, header: bool, separator: str = ",") -> str:
    """A block of rows as CSV, with or without the names above it."""
    cells = block.copy(deep=False)
    for place, dtype in enumerate(block.dtypes):
        if dtype.kind == "O":
            texts = list(map(_escaped, block.iloc[:, place].tolist()))
            cells.isetitem(place, np.array(texts, dtype=object))
    names = [str(_escaped(name)) for name in block.columns] if header else False
    return cells.to_csv(sep=separator, header=names, index=False, lineterminator="\n")


def _escaped(cell: object) -> object:
    """With an apostrophe before any text that a spreadsheet would run. The reader removes it."""
    if not isinstance(cell, str) or not _MAYBE_FORMULA.match(cell):
        return cell
    text = cell.strip()
    if _SIGNS.fullmatch(text) or is_number(text) or is_missing_number(text):
        return cell
    units = pair[1::2] if (pair := split_pair(text)) else split_unit(text)[1].split()
    return cell if units and all(map(_PLAIN_UNIT.fullmatch, units)) else f"'{cell}"


def write_text(blocks: Iterable[pd.DataFrame], path: Path, separator: str) -> None:
    """Write delimited text in UTF-8."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for count, block in enumerate(blocks):
            file.write(as_text(block, count == 0, separator))


def with_decimal_points(written: pd.DataFrame, formats: Mapping[str, FormatRecord]) -> pd.DataFrame:
    """The cells as they were written, but with points in the numbers that had decimal commas."""

    def cell(text: object, thousands: bool) -> object:
        if not isinstance(text, str):
            return text
        return _DECIMAL_COMMA.sub(".", _THOUSANDS_POINT.sub("", text) if thousands else text)

    changed = {
        name: [cell(text, record.format.thousands) for text in written[name].tolist()]
        for name, record in formats.items()
        if record.format.decimal == ","
    }
    columns = {name: changed.get(name, written[name]) for name in map(str, written)}
    return pd.DataFrame(columns, written.index, dtype=object) if changed else written


def with_numbers(written: pd.DataFrame, understood: pd.DataFrame) -> pd.DataFrame:
    """A text file's cells for a workbook: numbers become numbers, unless that would lose digits."""

    def cell(text: object, value: object) -> object:
        digits = str(text).strip().lstrip("+-")
        is_code = digits.isdigit() and (len(digits) > _SHEET_DIGITS or digits[0] == "0" != digits)
        as_number = None if isinstance(value, str) else number(value)
        if is_code or as_number is None or not isfinite(as_number):
            return unescaped(text) if isinstance(text, str) else text
        return as_number

    columns = {name: list(map(cell, written[name], understood[name])) for name in written}
    return pd.DataFrame(columns, index=written.index, dtype=object)


def check_fits_a_sheet(rows: int, columns: int) -> None:
    """Refuse a table that is too large for a sheet."""
    if rows >= _SHEET_ROWS or columns > SHEET_COLUMNS:
        raise InputError(
            f"a sheet holds {_SHEET_ROWS - 1:,} rows by {SHEET_COLUMNS:,} columns, and this table "
            f"has {rows:,} by {columns:,}: write a .csv file instead"
        )


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """Yield an XlsxWriter workbook, whose rows must be written in order, and then save it."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()
    with TemporaryDirectory() as scratch:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.remove_timezone = True
        yield book
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
    path.write_bytes(packed.getbuffer())


class SheetWriter:
    """Adds a sheet, a row at a time. Numbers and dates keep their types, and text stays text."""

    def __init__(self, book: Any, name: str | None = None) -> None:
        taken = [sheet.name.casefold() for sheet in book.worksheets()]
        if name and (len(name) > _SHEET_NAME or name.casefold() in taken):
            name = f"{name[: _SHEET_NAME - 6]} ({len(taken) + 1})"
        self._book, self._sheet, self.rows = book, book.add_worksheet(name), 0
        self._formats: dict[tuple[Any, ...], Any] = {(): None}

    def start_table(self, names: Sequence[str], style: Style | None = None) -> None:
        self._sheet.freeze_panes(1, 0)
        self.set_widths([min(40, max(12, len(name) + 2)) for name in names])
        self.add(names, [style or {}] * len(names))

    def set_widths(self, widths: Iterable[int]) -> None:
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)

    def offer(self, column: int, choices: Sequence[str]) -> None:
        """Give a cell of the last row a list to pick from. Anything may still be typed."""
        choice = {"validate": "list", "source": list(choices), "show_error": False}
        self._sheet.data_validation(self.rows - 1, column, self.rows - 1, column, choice)

    def add(self, cells: Iterable[Any], styles: Sequence[Style] = ()) -> None:
        for column, cell in enumerate(cells):
            style = styles[column] if column < len(styles) else {}
            if type(cell) in _DATE_FORMATS:
                style = {**style, "num_format": _DATE_FORMATS[type(cell)]}
            if (key := tuple(style.items())) not in self._formats:
                self._formats[key] = self._book.add_format(style)
            self._write(column, cell, self._formats[key])
        self.rows += 1

    def _write(self, column: int, cell: Any, style: Any) -> None:
        """Each type by its own method, since `write` would turn text into formulas and links."""
        sheet, row = self._sheet, self.rows
        is_long = (
            isinstance(cell, int | Decimal) and len(Decimal(cell).as_tuple()[1]) > _SHEET_DIGITS
        )
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, cell, style)
        elif isinstance(cell, int | float | Decimal) and isfinite(cell) and not is_long:
            sheet.write_number(row, column, cell, style)
        elif type(cell) in _DATE_FORMATS:
            sheet.write_datetime(row, column, cell, style)
        elif not pd.isna(cell) and (text := str(cell)):
            write_text_cell(sheet, row, column, text, style)
        else:
            sheet.write_blank(row, column, None, style)


def write_workbook(blocks: Iterable[pd.DataFrame], path: Path) -> None:
    """Write an xlsx file of one table."""
    with new_workbook(path) as book:
        sheet = SheetWriter(book)
        for block in blocks:
            check_fits_a_sheet(max(0, sheet.rows - 1) + len(block), block.shape[1])
            if not sheet.rows:
                sheet.start_table(list(block.columns))
            for cells in block.itertuples(index=False, name=None):
                sheet.add(cells)


def write_text_cell(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Write text that no spreadsheet will take for a formula, a link or markup."""
    if len(text) > _CELL_CHARACTERS:
        raise InputError(f"the text {text[:20]!r}... is too long for a cell: choose another format")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take it for its own markup, and store it unescaped.
        pieces = [text[:1], text[1:2], text[2:]]
        sheet.write_rich_string(row, column, *pieces, *([style] if style else []))
    else:
        sheet.write_string(row, column, text, style)
