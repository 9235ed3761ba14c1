"""Read a text file: decode it once, find the layout from its first lines, and let pandas parse."""

import io
import re
import warnings
from collections.abc import Collection, Iterator
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassnet import limits
from glassnet.errors import InputError
from glassnet.tables.cells import MISSING_SPELLINGS
from glassnet.tables.decoding import as_utf8
from glassnet.tables.footer import FILLER, trailing_text_rows, without_last_rows
from glassnet.tables.headers import OPTIONAL_COLUMN
from glassnet.tables.layout import SAMPLE_ROWS, find_layout
from glassnet.tables.options import SEPARATORS, SPACES, Options, word_for
from glassnet.tables.rows import Row, is_blank
from glassnet.tables.sections import Sections
from glassnet.tables.separator import NO_SEPARATOR, find_separator, records, split
from glassnet.tables.side_settings import without_settings

_SAMPLE_BYTES = 400_000
_FOOTER_ROWS = 12
_LINE_BYTES = 5_000_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


def _count_lines(data: bytes) -> int:
    """As `data.count`, but quicker."""
    pieces = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // 2**18)
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def _has_converted_labels(dtype: object) -> bool:
    labels = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else ()
    return not all(isinstance(label, str) for label in labels)


def _lead(row: Row) -> bytes:
    """How a line like this one starts: its text up to a colon or =, or else its first word."""
    match = re.match(r"[^:=]{1,60}[:=]|\W*\w*", row.text)
    return match[0].encode() if match else b""


class TextSource:
    """A `Source` for delimited text."""

    def __init__(self, data: bytes, options: Options, file: Path | None = None) -> None:
        utf8, encoding = as_utf8(data, options.encoding)
        self.trailer = trailing_text_rows(utf8) if options.footer is None else 0
        self._data = without_last_rows(utf8, options.footer or self.trailer, options.separator)
        first_line = 1 + (options.skip or 0)
        lines = self._head(first_line)
        declared = _SEP_LINE.fullmatch(lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        if given := options.separator or (declared and declared[1]):
            self.separator, self.sample = given, split(lines, first_line, given)
            layout = find_layout(self.sample, options, given)
        else:
            self.separator, self.sample, layout = find_separator(lines, first_line, options)
        if layout is None:
            raise InputError("it is empty" if not options.skip else "nothing follows --skip")
        self.layout, self.sections = layout, Sections(layout)
        self.ragged: list[Row] = []
        self._padded = any(f'{self.separator} "' in line for line in lines)
        widths = [len(row.cells) for row in self.sample if row.line >= layout.top]
        self._fields = 1 + max(*widths, len(layout.header.cells) if layout.header else 0)
        self._offset = self._offset_of(layout.start)
        self._empty_skipped_lines()
        # pandas reads a plain file on several cores, but only when it is given the path.
        self._file = file if self._data is data and layout.start <= 2 else None
        named = "none" if self.separator == NO_SEPARATOR else word_for(self.separator, SEPARATORS)
        self.how: dict[str, object] = {"encoding": encoding, "separator": named}
        self.notes: list[str] = []
        if self.trailer:
            self.notes.append(
                "left out the text under the table and an empty row; --footer 0 keeps every row"
            )
        if options.encoding is None and not encoding.startswith("utf"):
            rows = [row.cells for row in (layout.header, *self.sample) if row]
            foreign = (text for row in rows for cell in row if not (text := str(cell)).isascii())
            example = next((repr(text.strip()) for text in foreign if len(text) < 40), "text")
            self.notes.append(
                f"the file is not UTF-8, so it was read as Windows-1252; if {example} looks wrong, "
                "name the --encoding, such as cp1250, shift_jis or gbk"
            )
        if self.separator == NO_SEPARATOR and self.may_hold(",") and not options.decimal:
            self.notes.append(
                "read one column; if the commas separate columns, say --separator comma"
            )

    def _offset_of(self, line: int) -> int:
        offset = 0
        for _ in range(line - 1):
            offset = self._data.find(b"\n", offset) + 1
            if not offset:
                return len(self._data)
        return offset

    def _head(self, first_line: int) -> list[str]:
        stream = io.BytesIO(self._data)
        end = stream.seek(self._offset_of(first_line)) + _SAMPLE_BYTES
        lines: list[str] = []
        while len(lines) < SAMPLE_ROWS and (stream.tell() < end or len(lines) < 8):
            if not (line := stream.readline(_LINE_BYTES)):
                break
            if len(line) == _LINE_BYTES:
                raise InputError(
                    f"row {first_line + len(lines)} is over {_LINE_BYTES:,} bytes long"
                )
            lines.append(line.decode())
        return lines

    def _empty_skipped_lines(self) -> None:
        """Comments and the starts of sections become empty lines, so rows keep their numbers."""
        pattern, sections = self.layout.pattern, self.sections
        marks = [mark.encode() for mark in pattern.marks]
        starts = [row.text.partition("=")[0].encode() for row in sections.header_rows]
        starts += [_lead(row) for row in sections.preamble if pattern.heading(row.cells)][-5:]
        signs = marks + [b"\n" + start for start in starts if pattern.valued]
        if not any(map(self._holds, signs)):
            return  # the usual case, which must be quick
        starts += [_lead(row) for row in sections.preamble if pattern.starts_with_value]
        body, line, counted = self._data[self._offset :], self.layout.start, 0

        def kept(match: re.Match[bytes]) -> bytes:
            nonlocal line, counted
            line, counted = line + body.count(b"\n", counted, match.start()), match.end()
            if match["line"] is None:
                return match[0]  # line ends inside quotes start no new row
            cells = next(records([match[0].decode()], self.separator))
            return b"" if sections.skips(Row(line, cells)) else match[0]

        leads = [b" *" + re.escape(mark) for mark in marks] + [*map(re.escape, set(starts) - {b""})]
        quoted = rb'(?<![^\n %s])"(?:[^"]++|"")*+"' % re.escape(self.separator.encode())
        found = re.compile(rb"(?P<line>^(?:%s).*)|%s" % (b"|".join(leads), quoted), re.MULTILINE)
        self._data = self._data[: self._offset] + found.sub(kept, body)

    def _holds(self, text: bytes) -> bool:
        """Whether the data hold this text. One byte that they lack is far quicker to look for."""
        parts = [*(bytes([byte]) for byte in set(text)), text]
        return all(self._data.find(part, self._offset) >= 0 for part in parts)

    def _stream(self) -> io.BytesIO:
        stream = io.BytesIO(self._data)
        stream.seek(self._offset)
        return stream

    def _records(self) -> Iterator[list[str]]:
        return records(io.TextIOWrapper(self._stream(), "utf-8"), self.separator, self._padded)

    def rows(self) -> Iterator[Row]:
        return (Row(line, cells) for line, cells in enumerate(self._records(), self.layout.start))

    def may_hold(self, mark: str) -> bool:
        return mark != self.separator and self._holds(mark.encode())

    def _read_csv(self, **settings: Any) -> Any:
        return pd.read_csv(
            self._file or self._stream(),
            skiprows=self.layout.start - 1 if self._file else 0,
            compression=None,
            sep=r"\s+" if self.separator == SPACES else self.separator,
            header=None,
            names=range(self._fields),  # one to spare, which catches a row that is too long
            index_col=False,
            skip_blank_lines=False,
            skipinitialspace=self._padded,
            keep_default_na=False,
            **settings,
        )

    def cells(self, decimal: str, numeric: Collection[int]) -> pd.DataFrame:
        cells = _count_lines(self._data) * self._fields
        if cells > limits.TABLE_CELLS:
            raise InputError(f"it has {cells:,} cells, and the limit is {limits.TABLE_CELLS:,}")
        try:
            frame = self._parse(decimal, numeric)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            if "EOF inside string" in str(error):
                line = self.layout.start + sum(1 for _ in self._records()) - 1
                raise InputError(f"row {line} opens a quote that is never closed") from None
            longest = max(self.rows(), key=lambda row: len(row.cells))
            spare = longest.cells[self._fields :]
            if not spare or not is_blank(spare) or len(longest.cells) > limits.COLUMNS:
                raise self._ragged_error(longest) from None
            self._fields = len(longest.cells) + 1
            return self.cells(decimal, numeric)
        spoiled = {k for k in numeric if frame[k].dtype.kind not in "if"}
        # pandas parses in pieces, and has converted only some of those. It also makes 7 of 007
        # when all of a column's categories look like numbers.
        if spoiled or any(map(_has_converted_labels, frame.dtypes)):
            frame = self._parse(decimal, set(numeric) - spoiled, categories=False)
        return self._without_blank_rows(frame.set_axis(frame.index + self.layout.start))

    def _parse(
        self, decimal: str, numeric: Collection[int], categories: bool = True
    ) -> pd.DataFrame:
        fields, seen = range(self._fields), self.layout.pattern.columns
        repeating = {k for k in fields if k >= len(seen) or 2 * len(set(seen[k])) < len(seen[k])}
        repeating = repeating if categories else set()  # categories are quicker, and smaller
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame: pd.DataFrame = self._read_csv(
                decimal=decimal,
                dtype={
                    k: "category" if k in repeating else object for k in fields if k not in numeric
                },
                na_values={k: MISSING_SPELLINGS if k in numeric else [""] for k in fields},
            )
        return frame

    def _without_blank_rows(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Drop the empty rows, and list in `ragged` those of the wrong length.

        pandas fills a short row with NaN, which would hide a cell lost from its middle, so each
        row that ends in NaN or runs on is split again here.
        """
        header, pattern, settings = self.layout.header, self.layout.pattern, self.layout.settings
        if header is None:
            full, needed, named = pattern.width, pattern.end, pattern.end
        else:
            names = [str(name) for name in header.cells]
            required = (k for k, name in enumerate(names, 1) if not OPTIONAL_COLUMN.fullmatch(name))
            full, needed = len(names), max(required, default=1)
            named = max((k for k, name in enumerate(names, 1) if name.strip()), default=1)
            if self.separator == SPACES:  # no cell is empty, so unnamed columns count too
                needed, named = (needed, named) if all(names) else (full, full)
            elif len(pattern.used) > 1 and len(pattern.columns[0]) > 2:
                needed = min(needed, pattern.width)  # most rows may stop short of the last names
        last = cells[needed - 1]
        suspects = last.isna() | cells.iloc[:, named:].notna().any(axis=1)
        if last.dtype.kind == "O":
            texts = last.dropna().unique().tolist()
            suspects |= last.isin([text for text in texts if is_blank([text])])
        blank: list[int] = []
        chosen = compress(self._records(), suspects.to_numpy())
        for line, written in zip(cells.index[suspects], chosen, strict=False):
            found = without_settings(written, settings, full) if settings else written
            if is_blank(found) or self.sections.ends(Row(line, found)):
                blank.append(line)
            elif len(found) != full and (len(found) < needed or not is_blank(found[named:])):
                self.ragged.append(Row(line, written))
                if len(self.ragged) > _FOOTER_ROWS:
                    raise self._ragged_error(self.ragged[0])
        return cells.drop(index=blank) if blank else cells

    def check_rows(self, last_line: int) -> None:
        if self.ragged and self.ragged[0].line <= last_line:
            raise self._ragged_error(self.ragged[0])

    def _ragged_error(self, row: Row) -> InputError:
        """Name the row, and flags that read the file if only its header or its tail differs."""
        layout, header = self.layout, self.layout.header
        expected = len(header.cells) if header else layout.pattern.width
        widths = [len(r.cells) for r in self.sample if r.line >= row.line and not is_blank(r.cells)]
        if row.line > layout.start:
            rest = self._data[self._offset :].split(b"\n")[row.line - layout.start :]
            count = sum(bool(line.strip(FILLER)) for line in rest)
            flags = f"leave out the rows from there on with --footer {count}"
        elif header and set(widths) == {len(row.cells)}:
            flags = f"read the rows without names with --skip {layout.header_end} --no-header"
        elif set(widths[1:]) == {layout.pattern.width}:
            flags = f"read the rows under it without names with --skip {row.line} --no-header"
        else:
            flags = "say how to read the file with --separator or --skip"
        return InputError(
            f"row {row.line} has {len(row.cells)} cell{'s' * (len(row.cells) > 1)}, but "
            f"{f'the header (row {header.line}) has' if header else 'the others have'} {expected}: "
            f"correct it, or {flags}"
        )

    def raw_blocks(self, rows: int) -> Iterator[pd.DataFrame]:
        with self._read_csv(dtype=object, na_filter=False, chunksize=rows) as blocks:
            for block in blocks:
                yield block.set_axis(block.index + self.layout.start)
