"""Read a file into a table, keeping what was guessed and the cells as they were written."""

import csv
import logging
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from glassnet.errors import InputError
from glassnet.tables.binary import binary_format, read_binary
from glassnet.tables.cells import folded, is_date
from glassnet.tables.columns import column_votes, find_decimal, pair_columns, parse_column
from glassnet.tables.footer import footer_rows
from glassnet.tables.layout import Layout
from glassnet.tables.names import distinct_names, listed, numbered, refuse_duplicates, row_range
from glassnet.tables.notes import cell_notes, layout_notes
from glassnet.tables.number_format import DecimalVotes, FormatRecord, NumberFormat, attach_formats
from glassnet.tables.opening import Readable, is_workbook, read_bytes, unpacked
from glassnet.tables.options import DECIMALS, Options, word_for
from glassnet.tables.source import Source
from glassnet.tables.text import TextSource


@dataclass(frozen=True)
class Table:
    """A data frame, with what is known of the file that it came from."""

    frame: pd.DataFrame  # indexed by the file's own row numbers
    how: dict[str, object]  # by the name of the option that would set it
    notes: list[str]
    source: Source | None = None
    fields: dict[str, int] = field(
        default_factory=dict
    )  # where a column is in the source, if it is

    def blocks(self, rows: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Some rows at a time: as they were written, and as they were understood."""
        frame = attach_formats(self.frame.copy(deep=False), {})
        whole = (frame.iloc[start : start + rows] for start in range(0, len(frame), rows))
        for raw in self.source.raw_blocks(rows) if self.source else whole:
            understood = frame.loc[raw.index[0] : raw.index[-1]]
            if len(understood):
                written = raw.loc[understood.index, list(self.fields.values())]
                written = written.set_axis(list(self.fields), axis=1)
                if made := [name for name in frame if name not in self.fields]:
                    values = understood[made].astype(object).where(understood[made].notna(), "")
                    written = pd.concat([written, values], axis=1)[frame.columns]
                yield written, understood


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
    try:
        packed, file = read_bytes(path)
        data, sheet = unpacked(packed, options.sheet)
        options = replace(options, sheet=sheet)
        if format_name := binary_format(data):
            return _binary_table(data, format_name, options)
        if is_workbook(data):
            from glassnet.tables.workbook import SheetSource

            source: Source = SheetSource(data, options)
        else:
            source = TextSource(data, options, file if data is packed else None)
        formats = {folded(name): known for name, known in (trained or {}).items()}
        return _table(source, options, {folded(name) for name in labels}, formats)
    except (InputError, csv.Error) as error:
        is_path = isinstance(path, str | os.PathLike)
        name = "standard input" if path == "-" else path if is_path else "the table"
        raise InputError(f"cannot read {name}: {error}") from None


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


def _table(
    source: Source, options: Options, labels: set[str], trained: Mapping[str, NumberFormat]
) -> Table:
    """Parse the cells, leave out the footer, name the columns, and add those that are implied."""
    layout = source.layout
    written = _written_names(layout)
    as_labels = {k for k, name in enumerate(written) if folded(name) in labels}
    votes = {} if options.decimal else column_votes(source)
    known = {k: trained[folded(name)] for k, name in enumerate(written) if folded(name) in trained}
    decimal, notes = (
        (options.decimal, []) if options.decimal else find_decimal(source, votes, known)
    )

    cells = source.cells(decimal, layout.pattern.numeric - as_labels)
    fields = _fields(cells, layout)
    parsed = {k: parse_column(cells[k], decimal, k in as_labels) for k in fields}
    footer = options.footer
    if footer is None:
        frame = pd.DataFrame({k: values for k, (values, _) in parsed.items()}, copy=False)
        if footer := footer_rows(frame, {row.line for row in source.ragged}):
            notes.append(
                f"left out {row_range(cells.index[-footer], cells.index[-1])} as totals or remarks "
                "under the table; --footer 0 keeps every row"
            )
            cells = cells.iloc[:-footer]
            parsed = {k: parse_column(cells[k], decimal, k in as_labels) for k in fields}
    if not (fields and len(cells)):
        raise InputError("it has a header but no rows of data (--no-header reads that row as data)")
    source.check_rows(cells.index[-1])

    names = _column_names(layout, {k: values for k, (values, _) in parsed.items()}, notes)
    columns: list[tuple[str, pd.Series[Any]]] = []
    formats: dict[str, FormatRecord] = {}
    for k, (values, number_format) in parsed.items():
        pairs = {} if k in as_labels else pair_columns(names[k], values)
        if pairs:
            notes.append(f"split the pairs in {names[k]!r} into {listed(pairs)}")
        columns += pairs.items() or [(names[k], values)]
        formats |= _format_record(names[k], values, number_format, votes.get(k))
    stepped = list(source.sections.columns(cells.index))
    taken = distinct_names([name for name, _ in columns + stepped])
    for name, (_, texts) in zip(taken[len(columns) :], stepped, strict=True):
        values, number_format = parse_column(texts, decimal, folded(name) in labels)
        columns.append((name, values))
        formats |= _format_record(name, values, number_format, None)
    frame = pd.DataFrame(dict(zip(taken, (v for _, v in columns), strict=True)), copy=False)

    kept = {name: k for k, name in names.items() if name in frame}
    how = source.how | {
        "decimal": word_for(decimal, DECIMALS),
        "skip": layout.top - 1,
        "header": layout.header is not None,
        "units": bool(layout.units),
        "comments": options.comments is not False,
        "footer": footer,
    }
    as_written = pd.DataFrame({name: cells[k] for name, k in kept.items()}, copy=False)
    notes = [*source.notes, *layout_notes(source, options), *notes]
    notes += cell_notes(as_written, frame, source.separator, decimal, options)
    return Table(attach_formats(frame, formats), how, notes, source, kept)


def _written_names(layout: Layout) -> list[str]:
    """The name over each of the source's columns, or "" where there is none."""
    if layout.header is None:
        return [""] * min(layout.pattern.used, default=0) + numbered("x", layout.pattern.width)
    return [" ".join(str(cell).split()) for cell in layout.header.cells]


def _fields(cells: pd.DataFrame, layout: Layout) -> list[int]:
    """The columns with a name or a value. With no names, an empty one keeps its place."""
    named = {k for k, name in enumerate(_written_names(layout)) if name and layout.header}
    fields = [
        k
        for k in range(cells.shape[1])
        if k not in layout.settings
        and (k in named or any(str(cell).strip() for cell in cells[k].dropna()))
    ]
    if layout.header or layout.settings or not fields:
        return fields
    return list(range(fields[0], fields[-1] + 1))


def _column_names(
    layout: Layout, columns: Mapping[int, "pd.Series[Any]"], notes: list[str]
) -> dict[int, str]:
    """A name for each column. One may repeat only if each channel has its own axis."""
    if layout.header is None:
        return dict(zip(columns, numbered("x", len(columns)), strict=True))
    written = dict(enumerate(_written_names(layout)))
    names = [written.get(k) or f"unnamed_{position}" for position, k in enumerate(columns, 1)]
    distinct = distinct_names(names)
    renamed = [(old, new) for old, new in zip(names, distinct, strict=True) if old != new]
    if renamed:
        name = renamed[0][0]
        places = [position for position, other in enumerate(names) if other == name]
        axes = [list(columns.values())[position] for position in places]
        copies = all(axis.equals(axes[0]) for axis in axes)
        if min(np.diff(places)) < 2 or not (copies or all(map(_is_axis, axes))):
            raise InputError(
                f"{len(places)} columns are named {name!r}: give each its own name, or read them "
                f"without names with --skip {layout.header_end} --no-header"
            )
        notes.append(f"names repeat, so the later columns are {listed((n for _, n in renamed), 5)}")
    return dict(zip(columns, distinct, strict=True))


def _is_axis(column: "pd.Series[Any]") -> bool:
    """Whether a column holds dates, or numbers that nearly always run one way, as time does."""
    if column.dtype.kind not in "if":
        return all(map(is_date, column.dropna().iloc[:20]))
    steps = np.sign(np.diff(column.dropna().to_numpy()))
    return bool(abs(steps.sum()) >= 0.7 * max(1, np.abs(steps).sum()))


def _format_record(
    name: str,
    values: "pd.Series[Any]",
    number_format: NumberFormat | None,
    votes: DecimalVotes | None,
) -> dict[str, FormatRecord]:
    """The record of a column's format by its name, unless its numbers are plain."""
    ambiguous = votes.ambiguous if votes and votes.decimal is None else ""
    if number_format is None or (number_format == NumberFormat() and not ambiguous):
        return {}
    numbers = values if values.dtype.kind in "if" else pd.to_numeric(values, errors="coerce")
    return {
        name: FormatRecord(number_format, ambiguous, float(numbers.min()), float(numbers.max()))
    }
