"""Make a data frame of a body: check its rows, parse its cells, and name its columns."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from glassnet.arrays import Ints
from glassnet.errors import InputError
from glassnet.tables.cells import folded, is_number
from glassnet.tables.columns import Column, as_categories, find_decimal, parse_column
from glassnet.tables.layout import Body
from glassnet.tables.markers import stepped_columns
from glassnet.tables.names import distinct_names, listed, numbered, row_range, some_rows
from glassnet.tables.number_format import DecimalVotes, NumberFormat, attach_formats, decimal_votes
from glassnet.tables.options import DECIMALS, SPACES, Options, Refusal, word_for
from glassnet.tables.rows import NUMBER, WORD, Role, Row
from glassnet.tables.summaries import side_columns, summary_rows
from glassnet.tables.text import TextSource
from glassnet.tables.units import units_in
from glassnet.tables.workbook import SheetSource

_OPTIONAL_COLUMN = re.compile(r"(comment|remark|note)s?", re.IGNORECASE)
_VOTING_ROWS = 60
Source: TypeAlias = TextSource | SheetSource


@dataclass(frozen=True)
class Table:
    """A data frame, with what is known of the file that it came from."""

    frame: pd.DataFrame  # indexed by the file's own row numbers
    how: dict[str, object]  # by the name of the option that would set it
    notes: list[str]
    source: Source | None = None  # None for a file that holds no text
    fields: dict[str, int] = field(default_factory=dict)  # the columns' places in the source

    def blocks(self, rows: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Some rows at a time: as they were written, and as they were understood."""
        frame = attach_formats(self.frame.copy(deep=False), {})
        for start in range(0, len(frame), rows):
            understood = frame.iloc[start : start + rows]
            made = understood.drop(columns=list(self.fields)).astype(object).fillna("")
            lines, places = understood.index.to_numpy(), list(self.fields.values())
            written = self.source.written(lines)[places] if self.source else made[[]]
            written = written.set_axis(list(self.fields), axis=1)
            yield pd.concat([written, made], axis=1)[frame.columns], understood


def assemble(
    source: Source, options: Options, labels: Collection[str], trained: Mapping[str, NumberFormat]
) -> Table:
    """Read the source's table. The names in `labels` and `trained` are case-folded."""
    body = source.bodies[0]
    pattern, header, data, lines = body.pattern, body.header, body.data(), source.lines()
    if not data:
        raise InputError("it has a header but no rows of data (--no-header reads that row as data)")
    _refuse_ragged(source, data if source.separator else ())
    notes = [*source.notes, *_layout_notes(source, options)]
    names = header.names if header else [""] * pattern.first + numbered("x", body.width)
    keys = dict(enumerate(map(folded, names)))
    as_labels = {k for k, key in keys.items() if key in labels}
    votes = {} if options.decimal else _votes(source, data, lines)
    known = {k: trained[key] for k, key in keys.items() if key in trained}
    decimal = options.decimal or find_decimal(votes, known, source.separator, notes)
    numeric = [k for k in pattern.valued if pattern.kinds[k] == NUMBER and k not in as_labels]
    cells = as_categories(source.cells(lines, decimal, numeric))
    fields = _fields(cells, body, notes)
    cells = cells[list(fields)]
    if beside := [row.line for row in data if not row.kinds[min(fields) : max(fields) + 1].strip()]:
        cells = cells.drop(index=beside)

    def parsed() -> list[Column]:
        return [parse_column(fields[k], cells[k], decimal, k in as_labels, k) for k in fields]

    columns = parsed()
    if options.footer is None:
        numbers = [column.numbers() for column in columns if column.number_format]
        positions = summary_rows(cells, numbers, pattern.labelled)
        summaries, doubtful = (cells.index[rows] for rows in positions)
        if len(doubtful):
            label = next(cell for cell in cells.loc[doubtful[0]] if isinstance(cell, str))
            notes.append(f"read {label!r} in {some_rows(doubtful)} as data; if not, delete it")
        if len(summaries):
            notes.append(f"left out {some_rows(summaries)} as statistics; --footer 0 keeps them")
            cells = cells.drop(index=summaries)
            columns = parsed()
    for column in columns:
        notes += column.notes(source.separator, decimal_given=options.decimal is not None)
    columns = [part for column in columns for part in column.split(notes)]
    above = [row for row in body.rows[: body.start] if row.kinds.strip()]
    for name, steps in stepped_columns(above, header.rows if header else (), body.markers).items():
        shown = listed(dict.fromkeys(steps.values()), 3)
        notes.append(f"made a column {name!r} of the headings in {some_rows(steps)}: {shown}")
        texts = pd.Series(steps, dtype=object).reindex(cells.index, method="ffill")
        columns.append(parse_column(name, texts, decimal, folded(name) in labels))

    by_name = dict(zip(distinct_names([column.name for column in columns]), columns, strict=True))
    if renamed := [name for name, column in by_name.items() if name != column.name]:
        notes.append(f"names repeat, so the later columns are {listed(renamed, 5)}")
    frame = pd.DataFrame({name: column.values for name, column in by_name.items()}, copy=False)
    places = {name: column.field for name, column in by_name.items() if column.field is not None}
    units = dict(enumerate(header.units if header else ()))
    records = {name: by_name[name].record(votes.get(k), units.get(k)) for name, k in places.items()}
    how = source.how | {
        "decimal": word_for(decimal, DECIMALS),
        "skip": body.top - 1,
        "header": header is not None,
        "units": bool(header and header.under),
        "comments": options.comments is not False,
        "footer": source.rows_under(frame.index[-1]),
    }
    attach_formats(frame, {name: record for name, record in records.items() if record})
    return Table(frame, how, notes, source, places)


def _refuse_ragged(source: Source, data: Sequence[Row]) -> None:
    """A row of the wrong length may have lost or gained a cell anywhere."""
    body = source.bodies[0]
    pattern, header = body.pattern, body.header
    names = header.names if header else ["x"] * pattern.width
    optional = {k for k, name in enumerate(names) if k and _OPTIONAL_COLUMN.fullmatch(name)}
    least = max({*pattern.used} - optional, default=0) + 1
    most = max([min(len(names), pattern.end), *(k + 1 for k, name in enumerate(names) if name)])
    for row in data:
        if row.text.count('"') % 2 and str(row.cells[-1]).endswith("\n"):
            raise InputError(f"row {row.line} opens a quote that is never closed")
        is_long = row.kinds[most : most + 1].strip() and len(row.kinds) != len(names)
        if len(row.kinds) < least or is_long:
            footer = {"footer": source.rows_under(row.line - 1)}
            skip = {"skip": row.line - (len(row.kinds) == pattern.width), "header": False}
            cells = f"{len(row.cells)} cell{'s' * (len(row.cells) > 1)}"
            others = f"the header (row {body.top}) has" if header else "the others have"
            raise Refusal(
                f"row {row.line} has {cells}, but {others} {len(names)}",
                {"correct it": {}, "leave out the rows from there on": footer}
                | ({"read the rows without names": skip} if row is data[0] else {}),
            )


def _votes(source: Source, data: Sequence[Row], lines: Ints) -> dict[int, DecimalVotes]:
    """What each column that may hold numbers says of the decimal mark, if need be in every row."""
    body = source.bodies[0]
    kinds, names = body.pattern.kinds.ljust(body.width), body.header and body.header.names
    # A sparse column with no name may be no part of the table.
    places = (k for k, seen in enumerate(kinds) if seen.strip() or not names or any(names[k:][:1]))
    head = {k: [r.cells[k] for r in data[:_VOTING_ROWS] if k < len(r.cells)] for k in places}
    voters = [k for k, cells in head.items() if kinds[k] != WORD or units_in(cells[-20:])]
    votes = {k: decimal_votes(head[k]) for k in voters}
    doubtful = source.may_hold(",") or (source.separator == ";" and source.may_hold("."))
    if doubtful and len(lines) > _VOTING_ROWS and not any(vote.decimal for vote in votes.values()):
        written = source.written(lines)
        votes = {k: decimal_votes(written[k].unique()) for k in voters}
    return votes


def _fields(cells: pd.DataFrame, body: Body, notes: list[str]) -> dict[int, str]:
    """The names of the table's columns, by their places in the source."""
    every = np.arange(len(cells))
    gaps = {k: pd.isna(cells[k].array) for k in range(cells.shape[1])}
    rows = {k: np.flatnonzero(~gap) if gap.any() else every for k, gap in gaps.items()}
    filled: dict[int, Ints] = {k: rows[k] for k in rows if len(rows[k])} or {0: every}
    names = {k: name for k, name in enumerate(body.header.names if body.header else ()) if name}
    if side := side_columns(cells, filled, names):
        shown = listed((k + 1 for k in sorted(side)), 10)
        notes.append(f"left out the file's columns {shown}, which list settings or results")
    kept = sorted(filled.keys() - side)
    if body.header is None:
        kept = kept if side else list(range(kept[0], kept[-1] + 1))
        return dict(zip(kept, numbered("x", len(kept)), strict=True))
    # Names with no data may be past the end of every row, or be settings such as `t0 = 0.5`.
    longest, under = max(len(row.cells) for row in body.data()), dict(enumerate(body.header.units))
    empty = [k for k in names if k > kept[-1] and not _OPTIONAL_COLUMN.fullmatch(names[k])]
    spare = [k for k in empty if k >= longest or "=" in names[k] or is_number(under.get(k))]
    if spare:
        notes.append(
            f"left out the last names, {listed(map(names.get, spare), 5)}, which have no column "
            "of data; if other names lack their values, correct the header"
        )
    if short := [names[k] for k in kept if k in names and k >= body.pattern.width]:
        notes.append(f"most rows stop short of {listed(short, 5)}, which they are taken to lack")
    if kept[-1] not in names:
        notes.append("the header has fewer names than there are columns, so the last have none")
    unfilled = {k for k, name in names.items() if not name.endswith(":")} - side - set(spare)
    places = enumerate(sorted({*kept, *unfilled}), 1)
    return {k: names.get(k) or f"unnamed_{position}" for position, k in places}


def _layout_notes(source: Source, options: Options) -> Iterator[str]:
    """Notes on the rows that were not read as data."""
    body, *others = source.bodies
    header, pattern = body.header, body.pattern
    text = {row.line: row for row in body.rows if pattern.role(row) >= Role.TEXT}
    skipped = [row for line, row in text.items() if line < body.top]
    if skipped and options.skip is None:
        shown = f" ({listed(filter(None, header.names), 3)})" if header else ""
        yield f"the table starts in row {body.top}{shown}; if not, say how many rows to --skip"
    if header is None and options.header is None:
        remedy = "if it has one, say --header"
        if skipped and source.separator == SPACES and WORD in skipped[-1].kinds[1:]:
            remedy = (
                f"if row {skipped[-1].line} is one, give it {pattern.width} names, and "
                "put those that hold spaces in double quotes"
            )
        yield f"found no header, so the columns are x1, x2, ...; {remedy}"
    if header and header.under and options.units is None:
        rows = row_range(header.under[0], header.under[-1])
        yield f"read {rows} as units; if that is wrong, say --no-units"
    # A comment needs no note unless it might as well be a row of data.
    whole = (row for row in body.markers if len(row.kinds) == pattern.width)
    doubtful = {row.line for row in whole if NUMBER in row.kinds[1:] and options.comments is None}
    if lines := [row.line for row in body.markers if row.line in text or row.line in doubtful]:
        yield (
            f"left out {some_rows(lines)} as comments, or where a section or the header starts "
            f"again{'; --no-comments keeps any that may be data' * bool(doubtful)}"
        )
    if under := [line for line in text if line > body.last_line]:
        yield f"left out the rows under the table, from row {under[0]}; --footer says where it ends"
    for other in others[:3]:
        yield f"{row_range(other.top, other.last_line)} may be another table: see --skip"
