"""A table in a text file: decoded once, laid out from its first lines, and parsed by pandas."""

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
from glassnet.tables.layout import SAMPLE_ROWS, find_layout, is_comment
from glassnet.tables.options import SEPARATORS, SPACES, Options, word_for
from glassnet.tables.rows import Row, is_blank
from glassnet.tables.separator import NO_SEPARATOR, find_separator, records, split

_SAMPLE_BYTES = 400_000
_FOOTER_ROWS = 12
_LINE_BYTES = 5_000_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_MARKUP = re.compile(rb'\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<svg|<table|%PDF)', re.IGNORECASE)
_OLD_LINE_END = re.compile(rb"\r(?!\n)")
_OPTIONAL_COLUMN = re.compile(r"\s*((comment|remark|note)s?\s*)?", re.IGNORECASE)


def _as_lines(data: bytes) -> bytes:
    """Refuse what is no table at all, and end each line with a newline."""
    start = data[:4096]
    if len(_CONTROL.findall(start)) > 1 + len(start) / 50 or _MARKUP.match(start):
        raise InputError(
            "it is not a table: give CSV or similar text (--encoding names an unusual encoding), "
            "or an xlsx, xls or ods workbook"
        )
    if b"\r" in data:
        data = _OLD_LINE_END.sub(b"\n", data)
    return data.replace(b"\0", b" ")  # pandas would cut a cell at a NUL


def _count_lines(data: bytes) -> int:
    """As `data.count`, but quicker."""
    pieces = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // 2**18)
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def _has_converted_labels(dtype: object) -> bool:
    labels = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else ()
    return not all(isinstance(label, str) for label in labels)


class TextSource:
    def __init__(self, data: bytes, options: Options, file: Path | None = None) -> None:
        utf8, encoding = as_utf8(data, options.encoding)
        self._data = _as_lines(utf8)
        self._options = options
        first_line = 1 + (options.skip or 0)
        lines = self._head(first_line)
        declared = _SEP_LINE.fullmatch(lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        self.separator = options.separator or (
            declared[1] if declared else find_separator(lines, first_line, options)
        )
        self.sample = split(lines, first_line, self.separator)
        layout = find_layout(self.sample, options, self.separator == SPACES)
        if layout is None:
            raise InputError("it is empty" if not options.skip else "nothing follows --skip")
        self.layout = layout
        self._padded = any(f'{self.separator} "' in line for line in lines)
        self._fields = 1 + max(len(row.cells) for row in self.sample if row.line >= layout.top)
        self._offset = self._offset_of(layout.start)
        self.commented_out: list[int] = []
        self._data = self._without_comments(self._without_footer(self._data))
        # pandas reads a plain file on several cores, but only when it is given the path.
        self._file = file if self._data is data and layout.start <= 2 else None
        named = "none" if self.separator == NO_SEPARATOR else word_for(self.separator, SEPARATORS)
        self.how: dict[str, object] = {"encoding": encoding, "separator": named}
        self.notes: list[str] = []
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

    def _without_footer(self, data: bytes) -> bytes:
        filler = f" \t\r\n\x1a{self.separator}".encode()
        end = len(data)
        for _ in range(min(self._options.footer or 0, end)):
            while end > self._offset and data[end - 1] in filler:
                end -= 1
            if not (end := data.rfind(b"\n", 0, end) + 1):
                break
        return data[:end]

    def _without_comments(self, data: bytes) -> bytes:
        """Comments become empty lines, so that rows keep their numbers."""
        if data.find(b"#", self._offset) < 0:
            return data

        body, line, counted = data[self._offset :], self.layout.start, 0

        def keep(match: re.Match[bytes]) -> bytes:
            nonlocal line, counted
            if match["comment"] is None:
                return match[0]
            cells = next(records([match[0].decode()], self.separator))
            if not is_comment(cells, self.layout.profile, self._options):
                return match[0]
            if self.layout.profile.is_commented_out(cells):
                line, counted = line + body.count(b"\n", counted, match.start()), match.start()
                self.commented_out.append(line)
            return b""

        quoted = rb'(?<![^\n %s])"(?:[^"]++|"")*+"' % re.escape(self.separator.encode())
        pattern = re.compile(rb"(?P<comment>^ *#.*)|" + quoted, re.MULTILINE)
        return data[: self._offset] + pattern.sub(keep, body)

    def _stream(self) -> io.BytesIO:
        stream = io.BytesIO(self._data)
        stream.seek(self._offset)
        return stream

    def _records(self) -> Iterator[list[str]]:
        return records(io.TextIOWrapper(self._stream(), "utf-8"), self.separator, self._padded)

    def rows(self) -> Iterator[Row]:
        return (Row(*entry) for entry in enumerate(self._records(), self.layout.start))

    def may_hold(self, mark: str) -> bool:
        return mark != self.separator and self._data.find(mark.encode(), self._offset) >= 0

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
        """Every row by its line: plain numbers parsed, all else as text, NaN where empty."""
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
                raise self.ragged(longest) from None
            self._fields = len(longest.cells) + 1
            return self.cells(decimal, numeric)
        spoiled = {k for k in numeric if frame[k].dtype.kind not in "if"}
        # pandas parses in pieces, and has converted only some of those. It also makes 7 of 007
        # when all of a column's categories look like numbers.
        if spoiled or any(map(_has_converted_labels, frame.dtypes)):
            frame = self._parse(decimal, set(numeric) - spoiled, categories=False)
        return frame.set_axis(frame.index + self.layout.start)

    def _parse(
        self, decimal: str, numeric: Collection[int], categories: bool = True
    ) -> pd.DataFrame:
        fields, seen = range(self._fields), self.layout.profile.columns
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

    def without_blank_rows(self, cells: pd.DataFrame) -> tuple[pd.DataFrame, list[Row]]:
        """Drop the empty rows, and list those of the wrong length.

        pandas fills a short row with gaps, which would hide a cell lost from its middle, so each
        row that ends in a gap or runs on is split again here.
        """
        header, profile = self.layout.header, self.layout.profile
        if header is None:
            full, needed = profile.width, 1 + max(profile.used, default=0)
            named = needed
        else:
            names = [""] * self.unnamed_first_column + list(header.cells)
            required = (k for k, n in enumerate(names, 1) if not _OPTIONAL_COLUMN.fullmatch(str(n)))
            full, needed = len(names), max(required, default=1)
            named = max(k for k, name in enumerate(names, 1) if str(name).strip())
        last = cells[needed - 1]
        suspects = last.isna() | cells.iloc[:, named:].notna().any(axis=1)
        if last.dtype.kind == "O":
            suspects |= last.isin([text for text in last.dropna().unique() if is_blank([text])])
        blank: list[int] = []
        ragged: list[Row] = []
        chosen = compress(self._records(), suspects.to_numpy())
        for line, found in zip(cells.index[suspects], chosen, strict=False):
            if is_blank(found):
                blank.append(line)
            elif len(found) != full and (len(found) < needed or not is_blank(found[named:])):
                ragged.append(Row(line, found))
                if len(ragged) > _FOOTER_ROWS:
                    raise self.ragged(ragged[0])
        return (cells.drop(index=blank) if blank else cells), ragged

    @property
    def unnamed_first_column(self) -> bool:
        """R writes no name above its row names."""
        header, profile = self.layout.header, self.layout.profile
        if header is None or len(header.cells) != profile.width - 1:
            return False
        quoted = self._data.startswith(b'"', self._offset)
        return self.separator in (SPACES, "\t") and quoted and profile.width - 1 in profile.used

    def ragged(self, row: Row) -> InputError:
        header = self.layout.header
        expected = len(header.cells) if header else self.layout.profile.width
        return InputError(
            f"row {row.line} has {len(row.cells)} cell{'s' * (len(row.cells) > 1)}, but "
            f"{f'the header (row {header.line}) has' if header else 'the others have'} {expected}: "
            "correct it, or say how to read the file with --separator, --skip or --footer"
        )

    def raw_blocks(self, rows: int) -> Iterator[pd.DataFrame]:
        """The cells as they were written, by line."""
        with self._read_csv(dtype=object, na_filter=False, chunksize=rows) as blocks:
            for block in blocks:
                yield block.set_axis(block.index + self.layout.start)
