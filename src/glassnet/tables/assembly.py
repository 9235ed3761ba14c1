"""Make a data frame of a source: parse its cells, leave out its footer, and name its columns."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassnet.errors import InputError
from glassnet.tables.cells import folded, is_date, unescaped
from glassnet.tables.columns import column_votes, find_decimal, pair_columns, parse_column
from glassnet.tables.footer import footer_rows
from glassnet.tables.layout import Layout
from glassnet.tables.names import distinct_names, listed, numbered, row_range
from glassnet.tables.notes import cell_notes, layout_notes
from glassnet.tables.number_format import DecimalVotes, FormatRecord, NumberFormat, attach_formats
from glassnet.tables.options import DECIMALS, Options, word_for
from glassnet.tables.source import Source


class _Column(NamedTuple):
    """A column of the frame. Its `field` is its place in the source, unless the reader made it."""

    name: str
    values: "pd.Series[Any]"
    number_format: NumberFormat | None = None
    field: int | None = None


def assemble(
    source: Source, options: Options, labels: Collection[str], trained: Mapping[str, NumberFormat]
) -> tuple[pd.DataFrame, dict[str, object], list[str], dict[str, int]]:
    """Return the fields of a `Table`. The names in `labels` and `trained` are case-folded."""
    layout = source.layout
    notes: list[str] = []
    keys = [folded(name) for name in _written_names(layout)]
    as_labels = {k for k, key in enumerate(keys) if key in labels}
    decimal, votes = options.decimal, {}
    if decimal is None:
        votes = column_votes(source)
        known = {k: trained[key] for k, key in enumerate(keys) if key in trained}
        decimal, notes = find_decimal(source, votes, known)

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
    columns = [_Column(names[k], *parsed[k], k) for k in fields]
    columns = list(_with_pairs_split(columns, as_labels, notes))
    for name, texts in source.sections.columns(cells.index):
        columns.append(_Column(name, *parse_column(texts, decimal, folded(name) in labels)))
    by_name = dict(zip(distinct_names([column.name for column in columns]), columns, strict=True))
    frame = pd.DataFrame({name: column.values for name, column in by_name.items()}, copy=False)
    places = {name: column.field for name, column in by_name.items() if column.field is not None}

    how = source.how | {
        "decimal": word_for(decimal, DECIMALS),
        "skip": layout.top - 1,
        "header": layout.header is not None,
        "units": bool(layout.units),
        "comments": options.comments is not False,
        "footer": (footer or 0) + source.trailer,
    }
    written = pd.DataFrame({name: cells[k] for name, k in places.items()}, copy=False)
    notes = [*source.notes, *layout_notes(source, options), *notes]
    notes += cell_notes(written, frame, source.separator, decimal, options)
    return attach_formats(frame, dict(_format_records(by_name, votes))), how, notes, places


def _written_names(layout: Layout) -> list[str]:
    """The name over each of the source's columns, or "" where there is none."""
    if layout.header is None:
        return [""] * min(layout.pattern.used, default=0) + numbered("x", layout.pattern.width)
    return [" ".join(unescaped(str(cell)).split()) for cell in layout.header.cells]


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


def _with_pairs_split(
    columns: list[_Column], as_labels: Collection[int], notes: list[str]
) -> Iterator[_Column]:
    for column in columns:
        if column.field not in as_labels and (pairs := pair_columns(column.name, column.values)):
            notes.append(f"split the pairs in {column.name!r} into {listed(pairs)}")
            yield from (_Column(name, values) for name, values in pairs.items())
        else:
            yield column


def _format_records(
    columns: Mapping[str, _Column], votes: Mapping[int, DecimalVotes]
) -> Iterator[tuple[str, FormatRecord]]:
    """The record of each column whose numbers are not plain, or could be read in two ways."""
    for name, (_, values, number_format, field) in columns.items():
        vote = None if field is None else votes.get(field)
        ambiguous = vote.ambiguous if vote and vote.decimal is None else ""
        if number_format and (ambiguous or number_format != NumberFormat()):
            numbers = pd.to_numeric(values, errors="coerce")
            low, high = float(numbers.min()), float(numbers.max())
            yield name, FormatRecord(number_format, ambiguous, low, high)
