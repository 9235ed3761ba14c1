"""Read one column's cells as numbers or as labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
from glassnet.encoding.raw import RawColumn
from glassnet.errors import InputError
from glassnet.tables import cells as cell
from glassnet.tables.cells import folded

Label: TypeAlias = str | int | float | bool
UNSEEN = -1


class MissingMarkers:
    """The user's own spellings of "missing". A number matches however it is written."""

    def __init__(self, spellings: Sequence[str]) -> None:
        self.words = {folded(spelling) for spelling in spellings}
        read = (cell.number(text, "." if "." in text else ",") for text in spellings)
        self.numbers = [value for value in read if value is not None]

    def __contains__(self, value: object) -> bool:
        if not self.words:
            return False
        return folded(str(value)) in self.words or cell.number(value) in self.numbers

    def erase(self, numbers: Floats) -> Floats:
        if not self.numbers:
            return numbers
        # In the column's own precision: a float32 -999.9 is not the float64 one.
        marked = np.isin(numbers, np.array(self.numbers).astype(numbers.dtype))
        return np.where(marked, np.nan, numbers)


@dataclass(frozen=True)
class Factorized:
    """A column as its distinct cells, so that each is interpreted once."""

    values: list[Any]
    codes: Ints  # -1 where the cell is None or NaN

    @classmethod
    def of(cls, column: RawColumn) -> "Factorized":
        try:
            codes, values = pd.factorize(column.values)
        except TypeError:
            raise InputError(
                f"column {column.name!r} holds lists or other objects: give one value a cell"
            ) from None
        return cls([v.item() if isinstance(v, np.number | np.bool_) else v for v in values], codes)

    def counts(self) -> list[int]:
        return list(np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:].tolist())

    def spread(self, one_each: Sequence[float | None]) -> Floats:
        return np.array([*one_each, None], dtype=np.float64)[self.codes]


def holds_numbers(column: RawColumn, markers: MissingMarkers) -> bool:
    """Whether this is a numeric column, even if a few cells spoil it."""
    if column.declared_labels or column.values.dtype.kind != "O":
        return column.values.dtype.kind in "iuf" and not column.declared_labels
    distinct = Factorized.of(column)
    present = [
        (value, count)
        for value, count in zip(distinct.values, distinct.counts(), strict=True)
        if not (cell.is_missing_number(value) or value in markers)
    ]
    if not present:
        return not label_counts(column, markers)
    numbers = [_either_way(value) for value, _ in present]
    if cell.mostly_numbers(numbers, [count for _, count in present]):
        return True
    return cell.shared_unit([value for value, _ in present]) is not None


def _either_way(value: object) -> float | None:
    as_point = cell.number(value)
    return cell.number(value, ",") if as_point is None else as_point


def as_numbers(column: RawColumn, markers: MissingMarkers) -> Floats:
    """The column as floats, NaN where missing. The result may be the caller's own memory."""
    if column.values.dtype.kind == "f":
        numbers = column.values
    elif column.values.dtype.kind in "iub":
        numbers = column.values.astype(np.float64)
    else:
        numbers = _parse(column, markers)
    numbers = markers.erase(numbers)
    infinite = np.isinf(numbers)
    if infinite.any():
        position = int(infinite.argmax())
        raise InputError(
            f"column {column.name!r} has {numbers[position]} in {column.place(position)}: "
            f"correct it, or treat it as missing with --missing {numbers[position]}"
        )
    return numbers.astype(np.float64, copy=False)


def _parse(column: RawColumn, markers: MissingMarkers) -> Floats:
    distinct = Factorized.of(column)
    decimal = _decimal_mark(column.name, [v for v in distinct.values if isinstance(v, str)])
    numbers = [
        float(v) if isinstance(v, bool) else cell.number(v, decimal) for v in distinct.values
    ]
    for code, (value, number) in enumerate(zip(distinct.values, numbers, strict=True)):
        if number is None and not (cell.is_missing_number(value) or value in markers):
            place = column.place(int(np.argmax(distinct.codes == code)))
            remedy = "correct it, or name it with --missing"
            if unit := cell.shared_unit(distinct.values):
                remedy = f"move the unit {unit!r} from the cells to the column's name"
            raise InputError(
                f"column {column.name!r} should hold numbers, but {place} has {str(value)!r:.60}: "
                f"{remedy} (to fit the column as labels, --category)"
            )
    return distinct.spread(numbers)


def _decimal_mark(name: str, texts: list[str]) -> str:
    with_comma = [text for text in texts if "," in text]
    if not with_comma:
        return "."
    points, commas, _ = cell.decimal_votes(texts)
    ambiguous = cell.decimal_votes(with_comma)[2]
    if ambiguous and not (points or commas):
        raise InputError(
            f"column {name!r} holds the text {ambiguous!r}, whose comma may mark decimals or "
            "thousands: make the column numeric, or read the file with --decimal"
        )
    return "," if commas > points else "."


def label_counts(column: RawColumn, markers: MissingMarkers) -> dict[Label, int]:
    """How often each label occurs, in sorted order. Of several spellings the commonest is kept."""
    distinct = Factorized.of(column)
    gaps = cell.missing_spellings(distinct.values)
    present = [
        (value, count)
        for value, count in zip(distinct.values, distinct.counts(), strict=True)
        if str(value).strip() not in gaps and value not in markers
    ]
    labels = _of_one_type([value for value, _ in present])
    spellings: dict[str, Counter[Label]] = defaultdict(Counter)
    for label, (_, count) in zip(labels, present, strict=True):
        spellings[folded(str(label))][label] += count
    totals = {max(sorted(seen), key=seen.__getitem__): seen.total() for seen in spellings.values()}
    return dict(sorted(totals.items()))


def _of_one_type(values: list[Any]) -> list[Label]:
    if all(isinstance(value, bool) for value in values):
        return values
    if all(isinstance(value, int | float) and isfinite(value) for value in values):
        whole = all(isinstance(value, Integral) or value.is_integer() for value in values)
        return [int(value) if whole else float(value) for value in values]
    return [str(value).strip() for value in values]


def as_indices(
    column: RawColumn, categories: Sequence[Label], markers: MissingMarkers
) -> tuple[Floats, list[str]]:
    """Each cell's place among `categories` (NaN if missing, else UNSEEN), and the unseen labels."""
    by_text = {folded(str(label)): index for index, label in enumerate(categories)}
    # A label such as "2" may come back as the number 2.0, and True as 1.
    by_number = {_label_number(label): index for index, label in enumerate(categories)}
    by_number.pop(None, None)
    gaps = cell.missing_spellings(categories)
    distinct = Factorized.of(column)

    def index_of(value: object) -> int | None:
        text = str(value).strip()
        if value in markers or (text in gaps and text not in categories):
            return None
        if folded(text) in by_text:
            return by_text[folded(text)]
        unknown = None if text in cell.MISSING_SPELLINGS or cell.is_missing_number(text) else UNSEEN
        return by_number.get(_label_number(value), unknown)

    indices = [index_of(value) for value in distinct.values]
    unseen = [str(v) for v, index in zip(distinct.values, indices, strict=True) if index == UNSEEN]
    return distinct.spread(indices), unseen


def _label_number(value: object) -> float | None:
    return float(value) if isinstance(value, bool) else _either_way(value)
