"""Give each column its type: find the decimal mark, and read the numbers that pandas could not."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.tables import cells as cell_rules
from glassnet.tables import number_format as formats
from glassnet.tables.cells import PLUS_MINUS, is_censored, is_missing_number, number, unescaped
from glassnet.tables.names import listed, some_rows
from glassnet.tables.number_format import OTHER_MARK, DecimalVotes, FormatRecord, NumberFormat
from glassnet.tables.options import DECIMALS, word_for
from glassnet.tables.units import is_unit, plain_unit, split_pair, split_unit, units_in

_JUDGED_CELLS = 200


def find_decimal(
    by_column: Mapping[int, DecimalVotes],
    trained: Mapping[int, NumberFormat],
    separator: str | None,
    notes: list[str],
) -> str:
    """The decimal mark, with a note if no cell settles it but a model or the separator does."""
    votes = DecimalVotes(
        sum(votes.points for votes in by_column.values()),
        sum(votes.commas for votes in by_column.values()),
        next((votes.ambiguous for votes in by_column.values() if votes.ambiguous), ""),
    )
    if votes.decimal or not (ambiguous := votes.ambiguous):
        return votes.decimal or "."
    for k, known in trained.items():
        if k in by_column and (cell := by_column[k].ambiguous) and known.settles(cell):
            notes.append(_read_as(cell, known.decimal, ", as in training"))
            return known.decimal
    # A thousands mark that is guessed, such as a comma in a CSV file, is noted with its column.
    if separator != ";" if "." in ambiguous else separator == ",":
        return "."
    if "," in ambiguous and separator == ";":
        notes.append(_read_as(ambiguous, ","))
        return ","
    raise InputError(
        f"{ambiguous!r} may be {number(ambiguous, '.'):g} or {number(ambiguous, ','):g}, "
        "and no other number tells: say --decimal point or --decimal comma"
    )


def _read_as(cell: str, decimal: str, reason: str = "", within: str = "") -> str:
    value, other = number(cell, decimal), word_for(OTHER_MARK[decimal], DECIMALS)
    return f"read {cell!r}{within} as {value:g}{reason}; if that is wrong, say --decimal {other}"


def as_categories(cells: pd.DataFrame) -> pd.DataFrame:
    """Each column of text as its distinct cells, so that each is read once. Spaces are empty."""
    for k in cells.select_dtypes(exclude="number"):
        if cells[k].dtype != "category":
            codes, distinct = pd.factorize(cells[k])
            cells[k] = pd.Categorical.from_codes(codes, distinct.astype(object), validate=False)
        blanks = [cell for cell in cells[k].cat.categories.tolist() if not str(cell).strip()]
        cells[k] = cells[k].cat.remove_categories(blanks) if blanks else cells[k]
    return cells


class Column(NamedTuple):
    """A column of the table. Its `field` is its place in the source, unless the reader made it."""

    name: str
    values: "pd.Series[Any]"
    field: int | None = None
    number_format: NumberFormat | None = None  # None if it holds labels
    texts: Sequence[str] = ()  # the distinct cells that were text, unless labels were asked for

    def numbers(self) -> Floats:
        """The values, with NaN in place of any word."""
        is_numeric = self.values.dtype.kind in "if"
        values = self.values if is_numeric else pd.to_numeric(self.values, errors="coerce")
        return np.asarray(values, float)

    def record(self, votes: DecimalVotes | None, unit: str | None) -> FormatRecord | None:
        """How its numbers were written, if they are not plain or could be read in two ways."""
        ambiguous = votes.ambiguous if votes and votes.decimal is None else ""
        written = self.number_format
        if written and unit and is_unit(unit) and not split_unit(unit)[1]:
            written = replace(written, stated_unit=plain_unit(unit))
        if written is None or (written == NumberFormat() and not ambiguous):
            return None
        numbers = self.numbers()
        return FormatRecord(written, ambiguous, np.fmin.reduce(numbers), np.fmax.reduce(numbers))

    def notes(self, separator: str | None, decimal_given: bool) -> Iterator[str]:
        """Notes on cells that were read, though perhaps not as they were meant."""
        name, texts = repr(self.name), self.texts
        if self.number_format is None:
            # Two stray quotes, such as ditto marks, make one cell of all the rows between them.
            if long := [text for text in texts if "\n" in text and separator and separator in text]:
                rows = some_rows(self.values.index[self.values.isin(map(str.strip, long))])
                yield (
                    f"in {rows}, the quoted text under {name} runs over several lines: "
                    "if those are rows, delete the stray quotes"
                )
            return
        decimal = self.number_format.decimal
        if uncertain := next(filter(PLUS_MINUS.search, texts), None):
            yield f"left out the uncertainties in {name}, as in {uncertain!r}"
        large = (text for text in texts if "%" not in text and (number(text, decimal) or 0) > 1)
        if (percent := next((t for t in texts if "%" in t), None)) and (plain := next(large, None)):
            yield (
                f"{name} has both {percent!r}, read as a fraction, and {plain!r}, read as it "
                "stands: write % in all of its cells or in none"
            )
        # `1,234` is a guess unless the column also has a cell such as `1,234.5`.
        votes = formats.decimal_votes(text for text in texts if OTHER_MARK[decimal] in text)
        if votes.ambiguous and not (votes.decimal or decimal_given):
            yield _read_as(votes.ambiguous, decimal, within=f" in {name}")

    def split(self, notes: list[str]) -> list["Column"]:
        """Two columns for one of pairs such as `(-3.0dB,45°)`. A stray cell stays in both."""
        head = self.texts[:_JUDGED_CELLS]
        unit_counts = Counter(pair[1::2] for cell in head if (pair := split_pair(cell)))
        if 2 * unit_counts.total() <= len(head):
            return [self]
        units = unit_counts.most_common(1)[0][0]

        def parts(cell: object) -> tuple[object, object]:
            if (pair := split_pair(cell)) and pair[1::2] == units:
                return float(pair[0]), float(pair[2])
            real = number(cell) if units == ("real", "imag") else None
            return (cell, cell) if real is None else (real, 0.0)

        ends = [unit if unit.isalpha() else "deg" if not unit.isascii() else "" for unit in units]
        names = [f"{self.name}_{end}" for end in (ends if len(set(ends) - {""}) == 2 else "12")]
        notes.append(f"split the pairs in {self.name!r} into {listed(names)}")
        both = pd.DataFrame(map(parts, self.values.tolist()), self.values.index)
        return [Column(name, both[k]) for k, name in enumerate(names)]


def parse_column(
    name: str, column: "pd.Series[Any]", decimal: str, as_labels: bool, field: int | None = None
) -> Column:
    """Numbers and their format, or trimmed text. Stray words stay among the numbers, as text."""
    if column.dtype.kind in "if":
        return Column(name, column, field, NumberFormat(decimal))
    codes, cells = pd.factorize(column)
    distinct = [unescaped(cell) if isinstance(cell, str) else cell for cell in cells.tolist()]
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    values, written = ([], None) if as_labels else _numbers(distinct, counts.tolist(), decimal)
    if written is None:
        missing = {""} if as_labels else cell_rules.missing_spellings(distinct)
        trimmed = (value.strip() if isinstance(value, str) else value for value in distinct)
        values = [np.nan if value in missing else value for value in trimmed]
    one_each = pd.Series([*values, np.nan] if (codes < 0).any() else values, dtype=object)
    each_row = pd.Series(one_each.infer_objects().array.take(codes), column.index, copy=False)
    texts = [cell for cell in distinct if isinstance(cell, str) and not as_labels]
    return Column(name, each_row, field, written, texts)


def _numbers(
    distinct: list[Any], counts: list[int], decimal: str
) -> tuple[list[Any], NumberFormat | None]:
    """Each cell as a number where it is one. There is no format if this is no numeric column."""
    present = [k for k, value in enumerate(distinct) if not is_missing_number(value)]
    censored = {k for k in present if is_censored(distinct[k])}  # these stay as they were written
    present = [k for k in present if k not in censored]
    cells = [distinct[k] for k in present]
    units = units_in(cells)
    if not cells or len(units) > 1 or cell_rules.are_index_pairs(cells):
        return [], None
    unit = "".join(units)
    numbers, written = formats.parse_numbers(cells, decimal, unit)
    unread = [cell for cell, value in zip(cells, numbers, strict=True) if value is None]
    if set(formats.parse_numbers(unread, OTHER_MARK[decimal], unit)[0]) - {None}:
        numbers, written = formats.parse_numbers(cells, OTHER_MARK[decimal], unit)
        if None in numbers:
            return [], None  # both marks in one column: left as text, which `fit` refuses by row
    if unit and (None in numbers or any(number(cell, written.decimal) for cell in cells)):
        return [], None  # not every cell has the unit, which `fit` also refuses by row
    if not cell_rules.mostly_numbers(numbers, [counts[k] for k in present]):
        return [], None
    whole = all(n is None or (n.is_integer() and abs(n) < 2**53) for n in numbers)
    values: list[Any] = [c.strip() if k in censored else np.nan for k, c in enumerate(distinct)]
    for k, value in zip(present, numbers, strict=True):
        values[k] = distinct[k] if value is None else int(value) if whole else value
    return values, written
