"""Read a file into a table, keeping what was guessed and the cells as they were written."""

import csv
import logging
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from glassnet.errors import InputError
from glassnet.tables.assembly import Table, assemble
from glassnet.tables.binary import binary_format, read_binary
from glassnet.tables.cells import folded
from glassnet.tables.layout import refuse_near_tie
from glassnet.tables.names import numbered, refuse_duplicates
from glassnet.tables.number_format import NumberFormat
from glassnet.tables.opening import Readable, is_workbook, read_bytes, unpacked
from glassnet.tables.options import Options, Refusal
from glassnet.tables.text import TextSource
from glassnet.tables.workbook import SheetSource

__all__ = ["Table", "open_table", "read_table"]


def read_table(
    path: Readable,
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
    header: bool | None = None,
    units: bool | None = None,
    comments: bool | None = None,
    footer: int | None = None,
) -> pd.DataFrame:
    """Read a table as the command line does. Whatever is left as None is worked out from the file.

    Parameters
    ----------
    path : str, path or open file
        Text, an xlsx, xls or ods workbook, or a Parquet, NumPy or MATLAB file, any of which may be
        compressed. "-" is standard input.
    sheet : str or int, optional
        A sheet's name, or its position counted from 1. It also chooses a file in a zip archive,
        or a variable in a MATLAB file.
    separator : str, optional
        One character, or "tab" or "space" (any run of spaces and tabs).
    decimal : {".", ","}, optional
        The decimal mark. The other one then marks thousands.
    encoding : str, optional
        The name of a text encoding other than UTF-8, UTF-16 and Windows-1252.
    skip : int, optional
        The number of rows above the table.
    header : bool, optional
        Whether the first row names the columns. Without one they are x1, x2, ...
    units : bool, optional
        Whether a row of units follows the header.
    comments : bool, optional
        Whether rows that start with a comment mark, such as #, are comments.
    footer : int, optional
        The number of rows under the table, such as totals.

    Returns
    -------
    pandas.DataFrame
        The table. What was left out or guessed is reported through the logger "glassnet".
    """
    options = Options(sheet, separator, decimal, encoding, skip, header, units, comments, footer)
    table = open_table(path, options)
    for note in table.notes:
        logging.getLogger("glassnet").warning(note)
    return table.frame.reset_index(drop=True)


def open_table(
    path: Readable,
    options: Options,
    labels: Collection[str] = (),
    trained: Mapping[str, NumberFormat] | None = None,
) -> Table:
    """Read a table. The columns named in `labels` stay text, whatever they look like.

    `trained` has the formats that a model remembers, which settle a number such as `1.500`.
    """
    formats = {folded(name): known for name, known in (trained or {}).items()}
    try:
        packed, file = read_bytes(path)
        data, sheet = unpacked(packed, options.sheet)
        options = replace(options, sheet=sheet)
        if format_name := binary_format(data):
            return _binary_table(data, format_name, options)
        is_sheet = is_workbook(data)

        def read(options: Options) -> Table:
            path = file if data is packed else None
            source = SheetSource(data, options) if is_sheet else TextSource(data, options, path)
            if options.skip is None:
                refuse_near_tie(source.bodies)
            return assemble(source, options, set(map(folded, labels)), formats)

        try:
            return read(options)
        except Refusal as refusal:
            cause, remedies = str(refusal), refusal.remedies
        advice = ", or ".join(_working_remedies(remedies, options, read))
        raise InputError(f"{cause}: {advice or 'correct it'}")
    except (InputError, csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        is_path = isinstance(path, str | os.PathLike)
        name = "standard input" if path == "-" else path if is_path else "the table"
        raise InputError(f"cannot read {name}: {error}") from None


def _working_remedies(
    remedies: Mapping[str, Mapping[str, Any]], options: Options, read: Callable[[Options], Table]
) -> Iterator[str]:
    """Each remedy is tried, so that no message advises flags that lead to another refusal."""
    for effect, changes in remedies.items():
        flags = " ".join(f"--{name} {value}" for name, value in changes.items())
        flags = re.sub(r"--(\w+) False", r"--no-\1", flags).replace(" True", "")
        with suppress(InputError):
            if changes:
                read(replace(options, **changes))
            yield f"{effect} with {flags}" if changes else effect


def _binary_table(data: bytes, format_name: str, options: Options) -> Table:
    if given := [name for name in ("skip", "footer") if getattr(options, name)]:
        raise InputError(f"--{given[0]} does not apply to a {format_name} file")
    frame, notes = read_binary(data, format_name, options.sheet)
    if frame.empty:
        raise InputError("it is empty")
    refuse_duplicates(frame.columns)
    named = format_name == "Parquet" or list(frame) != numbered("x", frame.shape[1])
    if not named:
        notes.append("the array has no names, so the columns are x1, x2, ...")
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return Table(frame, {"format": format_name, "header": named}, notes)
