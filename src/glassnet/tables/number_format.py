"""Read a column of text as numbers, and record how they were written.

A data frame carries the formats of its columns in `attrs`, so that a model can remember them.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import pandas as pd

from glassnet.tables.cells import are_index_pairs, number
from glassnet.tables.units import split_unit

OTHER_MARK = {".": ",", ",": "."}
_ATTRIBUTE = "glassnet_number_formats"


@dataclass(frozen=True)
class NumberFormat:
    """How the numbers of a column were written."""

    decimal: str = "."
    thousands: bool = False  # whether the other mark was seen, between groups of digits
    unit: str = ""  # what followed every number; with "%" the values are fractions
    largest: float = 0.0  # the size of the largest percentage, as a fraction
    stated_unit: str = ""  # from a row of units under the header

    def settles(self, ambiguous: str) -> bool:
        """Whether this format has met the mark in a cell such as `1.500`."""
        return self.thousands or self.decimal in ambiguous


class FormatRecord(NamedTuple):
    """What the reader knows of a column that it turned into numbers."""

    format: NumberFormat
    ambiguous: str  # a cell that reads both ways, if no other cell of the column tells which
    low: float  # a column with values beyond these has been changed since it was read
    high: float


class DecimalVotes(NamedTuple):
    """How many cells need a decimal point, and a comma; and one that can be read with either."""

    points: int
    commas: int
    ambiguous: str

    @property
    def decimal(self) -> str | None:
        """The mark that most cells need, or None if no cell needs either."""
        if not (self.points or self.commas):
            return None
        return "," if self.commas > self.points else "."


def decimal_votes(cells: Iterable[object]) -> DecimalVotes:
    """Count the evidence for each decimal mark in these cells, any unit aside."""
    points, commas, ambiguous = 0, 0, ""
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell) and not are_index_pairs([cell]):
            text = cell if cell[-1].isdigit() else str(split_unit(cell)[0])
            as_point, as_comma = number(text, "."), number(text, ",")
            if as_point is not None and as_comma is not None:
                ambiguous = ambiguous or text.strip()
            else:
                points += as_point is not None
                commas += as_comma is not None
    return DecimalVotes(points, commas, ambiguous)


def parse_numbers(
    cells: Sequence[object], decimal: str, unit: str = ""
) -> tuple[list[float | None], NumberFormat]:
    """Each cell as a number, or None if it is not one, and the format that they share."""
    if unit:
        parts = map(split_unit, cells)
        cells = [part[0] if part[1] == unit else c for c, part in zip(cells, parts, strict=True)]
    numbers = [number(cell, decimal) for cell in cells]
    read = [cell for cell, value in zip(cells, numbers, strict=True) if value]
    thousands = any(isinstance(cell, str) and OTHER_MARK[decimal] in cell for cell in read)
    if read and all(isinstance(cell, str) and "%" in cell for cell in read):
        unit = "%"
    return numbers, NumberFormat(decimal, thousands, unit)


def attach_formats(frame: pd.DataFrame, records: Mapping[str, FormatRecord]) -> pd.DataFrame:
    """Return the frame, with the formats of its columns in `attrs`."""
    # As one string, since pandas copies `attrs` deeply at every step, and may store them as JSON.
    plain = {name: [asdict(record.format), *record[1:]] for name, record in records.items()}
    frame.attrs = {_ATTRIBUTE: json.dumps(plain)} if plain else {}
    return frame


def attached_formats(data: "pd.DataFrame | pd.Series[Any]") -> dict[str, FormatRecord]:
    """The formats that `attach_formats` gave to this frame, or to the one that it was cut from."""
    plain = json.loads(data.attrs.get(_ATTRIBUTE, "{}"))
    return {name: FormatRecord(NumberFormat(**f), *rest) for name, (f, *rest) in plain.items()}
