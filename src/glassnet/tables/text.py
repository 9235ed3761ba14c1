"""Split a text file into rows and cells: Python types a sample, and pandas parses the data."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from glassnet import limits
from glassnet.arrays import Flags, Ints
from glassnet.errors import InputError
from glassnet.tables.cells import MISSING_SPELLINGS
from glassnet.tables.layout import Body, find_bodies
from glassnet.tables.opening import as_utf8, check_shape
from glassnet.tables.options import SEPARATORS, SPACES, Options, word_for
from glassnet.tables.rows import NUMBER, VALUES, Role, Row, kind
from glassnet.tables.units import split_pair, units_in

NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS, _SAMPLE_BYTES, _LINE_BYTES = 2_000, 400_000, 5_000_000
_PIECE_BYTES = 1 << 20  # scanned at a time
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_IS_MARK = np.isin(np.arange(256), list(b"#%!/*"))
_CELL = rb'(?> *"(?:[^"]++|"")*+" *(?![^\r\n,;\t|])|[^\r\n,;\t|]*)'
_QUOTED_ROW = re.compile(rb"(?![#%%!] )%s(?:[,;\t|]%s)*+\r?" % (_CELL, _CELL))
# Text holds spaces, and any line is one cell, so these two must explain a file clearly better.
_PENALTIES = {"\t": 0.0, ";": 0.0, ",": 0.0, "|": 0.0, SPACES: 0.2, NO_SEPARATOR: 0.15}
_HEADER_AGREES = 0.3
_UNSPLIT = re.compile(r"[\t;|]|\d[ ,]+[-+]?\d|\S,\S|\S {3,}\S")
_UNSPLIT_NAME = {NO_SEPARATOR: r'[\t;,|]| "', ",": r'[\t;]|\S {3,}\S| "', ";": r'\t|\S {3,}\S| "'}


class _Lines:
    """The rows of a text, counted from 1. A quoted cell may hold line ends."""

    def __init__(self, data: bytes) -> None:
        self.data, self._bytes = data, np.frombuffer(data, np.uint8)
        check_shape(data.count(b"\n") if len(data) > limits.TABLE_CELLS else 0)
        ends = [np.zeros(1, np.int64)]
        for start in range(0, len(data), _PIECE_BYTES):
            ends.append(np.flatnonzero(self._bytes[start : start + _PIECE_BYTES] == 10) + start + 1)
        self.ends = np.concatenate(ends + [np.array([len(data)])] * (data[-1:] != b"\n"))
        kept, end = np.ones(len(self.ends), bool), 0
        for k in np.flatnonzero(self.count('"') % 2).tolist() if b'"' in data else ():
            if self.ends[k] >= end and (row := _QUOTED_ROW.match(data, self.ends[k])):
                end = min(row.end() + 1, len(data))
                kept[k + 1 : np.searchsorted(self.ends, end)] = False
        self.ends = self.ends if kept.all() else self.ends[kept]

    def __len__(self) -> int:
        return len(self.ends) - 1

    def text(self, line: int) -> str:
        if self.ends[line] - self.ends[line - 1] > _LINE_BYTES:
            raise InputError(f"row {line} is over {_LINE_BYTES:,} bytes long")
        return self.data[self.ends[line - 1] : self.ends[line]].decode().rstrip("\r\n")

    def count(self, wanted: str | Callable[[Any], Flags]) -> Ints:
        """How many bytes of each row are this character, or pass this test."""
        counts = np.zeros(len(self), np.int32)
        cuts = np.searchsorted(self.ends, np.arange(0, len(self.data), _PIECE_BYTES))
        for first, last in pairwise(np.unique([*cuts, len(self)]).tolist()):
            piece = self._bytes[self.ends[first] : self.ends[last]]
            hits = piece == ord(wanted) if isinstance(wanted, str) else wanted(piece)
            starts = self.ends[first:last] - self.ends[first]
            total = np.uint8 if np.diff(starts, append=len(piece)).max() < 256 else np.int32
            counts[first:last] = np.add.reduceat(hits.view(np.uint8), starts, dtype=total)
        return counts


def _word_starts(piece: Any) -> Flags:
    return np.asarray(np.diff((piece > ord(" ")).view(np.int8), prepend=np.int8(0)) > 0)


def _split(text: str, separator: str) -> list[str]:
    text = text.replace("\r", " ").replace("\n", " ")
    text = text.replace("\t", " ").strip() if separator == SPACES else text
    # The csv module has one limit on a cell's length for the whole process, so it is only raised.
    csv.field_size_limit(max(csv.field_size_limit(), _LINE_BYTES))
    return next(csv.reader([text + "\n"], delimiter=separator, skipinitialspace=True))


class TextSource:
    """The `bodies` in delimited text. Columns are numbered from 0, and rows by their lines."""

    def __init__(self, data: bytes, options: Options, file: Path | None = None) -> None:
        utf8, encoding = as_utf8(data, options.encoding)
        self._lines = lines = _Lines(utf8)
        self._blank = np.zeros(len(lines), bool)  # the empty rows that were not typed
        # pandas reads a plain file on several cores, but only when it is given the path.
        self._file = file if utf8 is data else None
        first, last, given = 1 + (options.skip or 0), len(lines), options.separator
        for _ in range(options.footer or 0):
            last = next(filter(self._is_filled, range(last, 0, -1)), 0) - 1
            if last < 1:
                raise InputError("no rows are left above --footer")
        if first <= last and (declared := _SEP_LINE.fullmatch(lines.text(first))):
            first, given = first + 1, given or declared[1]
        end = int(np.searchsorted(lines.ends, lines.ends[min(first, last)] + _SAMPLE_BYTES))
        sample = range(first, 1 + min(last, first + _SAMPLE_ROWS, max(end, first + 8)))
        self.separator, self.bodies = self._find_separator(sample, given, options)
        rows = self.bodies[0].rows
        self._padded = any(f'{self.separator} "' in row.text for row in rows)
        self._clean = self._parsed_if_clean(last) if sample.stop <= last else None
        if sample.stop <= last:
            later = [last] if self._clean is not None else self._irregular(sample.stop, last)
            rows = [*rows, *self._typed(later, self.separator)]
            self.bodies = find_bodies(rows, self.bodies[0].pattern.options)
        named = "none" if self.separator == NO_SEPARATOR else word_for(self.separator, SEPARATORS)
        self.how: dict[str, object] = {"encoding": encoding, "separator": named}
        self.notes = []
        if options.encoding is None and not encoding.startswith("utf"):
            foreign = (text for row in rows for text in row.filled if not text.isascii())
            example = next((repr(text) for text in foreign if len(text) < 40), "text")
            self.notes.append(
                f"the file is not UTF-8, so it was read as Windows-1252; if {example} looks wrong, "
                "name the --encoding, such as cp1250, shift_jis or gbk"
            )
        if self.separator == NO_SEPARATOR and self.may_hold(",") and not options.decimal:
            self.notes.append("read one column; if commas separate columns, say --separator comma")

    def _is_filled(self, line: int) -> bool:
        return bool(self._lines.text(line).strip(" \t\x1a,;|"))

    def rows_under(self, line: int) -> int:
        """The value of the option `footer` that ends the table at this line."""
        return sum(map(self._is_filled, (np.flatnonzero(~self._blank[line:]) + line + 1).tolist()))

    def lines(self) -> Ints:
        """The lines of all the data."""
        lines = self.bodies[0].lines()
        return lines[~self._blank[lines - 1]] if self._blank.any() else lines

    def may_hold(self, mark: str) -> bool:
        """False if this character is surely in no cell of the data."""
        start = self._lines.ends[self.bodies[0].first_line - 1]
        return mark != self.separator and self._lines.data.find(mark.encode(), start) >= 0

    def _typed(self, lines: Iterable[int], separator: str) -> list[Row]:
        texts = ((line, self._lines.text(line)) for line in lines)
        return [Row.of(line, _split(text, separator), text) for line, text in texts]

    def _find_separator(
        self, sample: range, given: str | None, options: Options
    ) -> tuple[str, list[Body]]:
        """The separator with the best `_score`. A file of one column has NO_SEPARATOR."""
        text = "".join(map(self._lines.text, sample)).replace("\t", "\t ") + NO_SEPARATOR
        best: tuple[float, str, list[Body]] = (-np.inf, NO_SEPARATOR, [])
        for separator, penalty in ({given: 0.0} if given else _PENALTIES).items():
            if given or (separator in text and best[0] < 1 + _HEADER_AGREES - penalty):
                rows = self._typed(sample, separator)
                if (width := max((len(row.cells) for row in rows), default=0)) > limits.COLUMNS:
                    check_shape(columns=0 if best[2] else width)
                    continue
                bodies = find_bodies(rows, replace(options, separator=separator))
                if bodies and (given or separator == NO_SEPARATOR or bodies[0].pattern.width > 1):
                    score = _score(bodies[0], separator) - penalty
                    best = (score, separator, bodies) if score > best[0] else best
        if not best[2]:
            raise InputError("nothing follows --skip" if options.skip else "it is empty")
        return best[1:]

    def _parsed_if_clean(self, last: int) -> pd.DataFrame | None:
        """Most long files are as regular as they begin, which pandas shows sooner than a scan."""
        body, kinds = self.bodies[0], self.bodies[0].pattern.kinds
        is_plain = {row.kinds for row in body.rows[body.start :]} == {kinds} and kinds[-1] == NUMBER
        if is_plain and not (self.may_hold(",") or self.may_hold("#")):
            numeric = [k for k, seen in enumerate(kinds) if seen == NUMBER]
            with suppress(InputError, pd.errors.ParserError, pd.errors.ParserWarning):
                frame = self._parse(np.arange(body.first_line, last + 1), numeric, na_filter=False)
                return frame if list(frame.select_dtypes("number")) == numeric else None
        return None

    def _irregular(self, first: int, last: int) -> list[int]:
        """The lines that may break the pattern, and their neighbours. The rest are data."""
        body, lines, spaced = self.bodies[0], self._lines, self.separator == SPACES
        pattern, longest = body.pattern, len(body.header.names) if body.header else 0
        check_shape((last - first) * pattern.width)
        widths = lines.count(_word_starts) if spaced else lines.count(self.separator) + 1
        if b'"' in lines.data:
            quotes = lines.count('"')
            for k in np.flatnonzero((quotes > 0) & (widths != pattern.width)).tolist():
                widths[k] = len(_split(lines.text(k + 1), self.separator))
            widths[quotes % 2 > 0] = 0
        codes, lengths = np.frombuffer(lines.data, np.uint8), np.diff(lines.ends)
        short = np.flatnonzero(lengths <= widths + 2)
        line_ends = 1 + (codes[lines.ends[short + 1] - 2] == ord("\r"))
        self._blank[short] = lengths[short] - line_ends < (1 if spaced else widths[short])
        self._blank[-1] = not self._is_filled(len(lines))
        is_odd = ((widths < pattern.end) | (widths > max(pattern.width, longest))) & ~self._blank
        if (ragged := is_odd[first - 1 : last]).sum() > limits.IRREGULAR_ROWS:
            raise InputError(
                f"from row {first + ragged.argmax()} on, {ragged.sum():,} rows differ in length "
                f"from those above, and the limit is {limits.IRREGULAR_ROWS:,}: split the file"
            )
        # A marker or a header starts with a mark or a letter, or has few digits.
        starts = codes[lines.ends[:-1]]
        is_text = _IS_MARK[starts] | ((starts >= ord("A")) & (pattern.kinds[0] == NUMBER))
        if pattern.valued:
            digits = lines.count(lambda piece: piece - ord("0") < 10)
            usual = np.quantile(digits[[row.line - 1 for row in body.data()] or 0], 0.1)
            is_text |= (digits <= int(0.6 * usual)) & ~self._blank
        is_odd |= is_text & (is_text.sum() < limits.IRREGULAR_ROWS)  # so many must be data
        odd = np.append(np.flatnonzero(is_odd) + 1, last - self._blank[:last][::-1].argmin())
        near = np.unique(odd[:, None] + np.arange(-6, 7))
        return list(near[(first <= near) & (near <= last)].tolist())

    def _read_csv(self, lines: Ints, **settings: Any) -> pd.DataFrame:
        data, ends, breaks = self._lines.data, self._lines.ends, np.flatnonzero(np.diff(lines) > 1)
        stream: Any = io.BytesIO(data)
        stream.seek(ends[lines[0] - 1])
        if len(breaks) or lines[-1] < len(self._lines):
            firsts, lasts = lines[np.append(0, breaks + 1)], lines[np.append(breaks, -1)]
            stretches = zip(ends[firsts - 1], ends[lasts], strict=True)
            stream = io.BytesIO(b"".join(data[start:end] for start, end in stretches))
        elif self._file and lines[0] <= 2 and not self._lines.text(1).count('"') % 2:
            stream, settings["skiprows"] = self._file, int(lines[0]) - 1
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)  # of a row that is too long
            frame: pd.DataFrame = pd.read_csv(
                stream,
                compression=None,
                sep=r"\s+" if self.separator == SPACES else self.separator,
                header=None,
                names=range(self.bodies[0].width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=self._padded,
                keep_default_na=False,
                **settings,
            )
        if len(frame) != len(lines):
            raise InputError("its quotes do not pair up: look for a stray one, and delete it")
        return frame.set_axis(pd.Index(lines) if len(breaks) else range(lines[0], lines[-1] + 1))

    def _parse(self, lines: Ints, numeric: Collection[int], **settings: Any) -> pd.DataFrame:
        width, labels = self.bodies[0].width, self.bodies[0].pattern.labels
        check_shape(len(lines) * width, width)
        texts: dict[int, Any] = {k: object for k in range(width) if k not in numeric}
        texts |= {k: "category" for k, seen in labels.items() if 2 * len(seen) < seen.total()}
        gaps = {k: [""] if k in texts else MISSING_SPELLINGS for k in range(width)}
        frame = self._read_csv(lines, dtype=texts, na_values=gaps, **settings)
        for k, column in frame.select_dtypes("category").items():
            if not all(isinstance(label, str) for label in column.cat.categories):  # 7 for 007
                frame[k] = self._read_csv(lines, dtype=object, na_values=[""])[k]
        return frame

    def cells(self, lines: Ints, decimal: str, numeric: list[int]) -> pd.DataFrame:
        """These rows, with any of the `numeric` columns that are clean parsed."""
        frame = self._clean if decimal == "." else None
        if frame is None or (len(frame), list(frame.select_dtypes("number"))) != (
            len(lines),
            numeric,
        ):
            frame = self._parse(lines, numeric, decimal=decimal)
        clean = [k for k in numeric if frame[k].dtype.kind in "if"]
        # pandas parses in pieces, and of a column with a word in it has converted only some.
        return frame if clean == numeric else self.cells(lines, decimal, clean)

    def written(self, lines: Ints) -> pd.DataFrame:
        """These rows, as they were written."""
        return self._read_csv(lines, dtype=object, na_filter=False)


def _score(body: Body, separator: str) -> float:
    """Near 1 if the body covers the file and its cells are values, plus a bonus for its names."""
    used, header, data = body.pattern.used[:50], body.header, body.data()
    if not (judged := data[-40:]):
        return 0
    plausibility = fmean(
        fmean([_plausibility(text, separator) for k in used if (text := str(row.cells[k]))] or [0])
        if len(row.cells) >= body.pattern.end and body.pattern.role(row) is not Role.RAGGED
        else 0
        for row in judged
    )
    if header and len(header.names) >= body.pattern.end:
        written = "\n".join(str(cell).strip() for row in header.rows[:1] for cell in row.cells)
        unsplit = re.search(_UNSPLIT_NAME.get(separator, r"\t"), written)
        # `-40,45000` and `0,9000`: decimals are written to one length, or without closing zeros.
        tails = [tail for row in judged if (tail := row.text.partition(",")[2].strip()).isdigit()]
        pairs = len(set(map(len, tails))) > 1 and any(tail.endswith("00") for tail in tails)
        plausibility += _HEADER_AGREES * (not unsplit and not (pairs and separator == NO_SEPARATOR))
    filled = sum(role >= Role.TEXT for role in body.roles)
    covered = len(data) + len(body.markers) / 2 + (len(header.rows) if header else 0)
    return float(min(1, (1 + covered) / (1 + filled)) ** 0.25) * plausibility


def _plausibility(text: str, separator: str) -> float:
    """1 for a value, 0.5 for a word, and 0 for several cells that have run together."""
    text = text.strip()
    if split_pair(text) and "(" not in text:
        return 0.75 if separator in "\t;" else 0.0
    two_numbers = separator in (",", NO_SEPARATOR) and re.fullmatch(r"[-+\d,.]+ [\d ,.]+", text)
    if kind(text) in VALUES and not two_numbers:
        return 1.0
    several = _UNSPLIT.search(text) or (separator == NO_SEPARATOR and " " in text)
    return 0.0 if several and not units_in([text]) else 0.5
