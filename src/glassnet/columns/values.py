"""Read one column's cells as numbers or as labels."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Integral
from shlex import quote
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
from glassnet.columns.raw import RawColumn
from glassnet.errors import InputError
from glassnet.notes import setting, worded
from glassnet.tables import cells as cell
from glassnet.tables.cells import folded, normalized
from glassnet.tables.number_format import NumberFormat, decimal_votes, parse_numbers
from glassnet.tables.units import plain_unit, split_unit, units_in

Label: TypeAlias = str | int | float | bool
UNSEEN = -1
_STRAY_SHARE = 0.05  # of the rows with a label in any case, beyond the first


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
        """The numbers, with NaN in place of each marker."""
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
        """How many rows have each distinct cell."""
        return list(np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:].tolist())

    def spread(self, one_each: Sequence[float | None]) -> Floats:
        """One number for each row, from one for each distinct cell."""
        return np.array([*one_each, None], dtype=np.float64)[self.codes]


def holds_numbers(column: RawColumn, markers: MissingMarkers) -> bool:
    """Whether this is a numeric column, even if a few cells or mixed units spoil it."""
    if column.declared_labels or column.values.dtype.kind != "O":
        return column.values.dtype.kind in "iuf" and not column.declared_labels
    distinct = Factorized.of(column)
    present = [
        (value, count)
        for value, count in zip(distinct.values, distinct.counts(), strict=True)
        if not (cell.is_missing_number(value) or cell.is_censored(value) or value in markers)
    ]
    if not present:
        return not label_counts(column, markers)
    if cell.are_index_pairs([value for value, _ in present]):
        return False
    numbers = [cell.any_number(value) for value, _ in present]
    if cell.mostly_numbers(numbers, [count for _, count in present]):
        return True
    return bool(units_in([value for value, _ in present]))


def as_numbers(column: RawColumn, markers: MissingMarkers) -> Floats:
    """The column as floats, NaN where missing. The result may be the caller's own memory.

    A result beyond a limit, such as `<0.8`, is that limit, and `n.d.` is missing.
    """
    return numbers_and_format(column, markers)[0]


def with_undetected(numbers: Floats, column: RawColumn, markers: MissingMarkers) -> Floats:
    """A target's numbers with their least for each `n.d.`, if they come near to nothing.

    Dropping those rows would hide where the target is low. Far from zero, it means not determined.
    """
    least, greatest = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=0)
    if column.values.dtype.kind != "O" or not 0 <= least < greatest / 4:
        return numbers
    distinct = Factorized.of(column)
    undetected = [cell.is_undetected(value) and value not in markers for value in distinct.values]
    return np.where(distinct.spread(undetected) == 1, least, numbers)


def numbers_and_format(
    column: RawColumn, markers: MissingMarkers, trained: NumberFormat | None = None
) -> tuple[Floats, NumberFormat]:
    """As `as_numbers`, and how they were written. `trained` settles a cell such as `1.500`."""
    written = NumberFormat()
    if column.values.dtype.kind == "f":
        numbers = column.values
    elif column.values.dtype.kind in "iub":
        numbers = column.values.astype(np.float64)
    else:
        numbers, written = _parse(column, markers, trained)
    numbers = markers.erase(numbers)
    infinite = np.isinf(numbers)
    if infinite.any():
        position = int(infinite.argmax())
        raise InputError(
            f"column {column.name!r} has {numbers[position]} in {column.place(position)}: "
            f"correct it, or treat it as missing with "
            + worded(f"missing=[{str(numbers[position])!r}]", f"--missing {numbers[position]}")
        )
    written = column.written.format if column.written else written
    if written.unit == "%":
        written = replace(written, largest=float(np.fmax.reduce(np.abs(numbers), initial=0)))
    return numbers.astype(np.float64, copy=False), written


def _parse(
    column: RawColumn, markers: MissingMarkers, trained: NumberFormat | None
) -> tuple[Floats, NumberFormat]:
    distinct = Factorized.of(column)
    present = {
        code: float(value) if isinstance(value, bool) else cell.stated_limit(value) or value
        for code, value in enumerate(distinct.values)
        if not (cell.is_missing_number(value) or cell.is_undetected(value) or value in markers)
    }
    cells = list(present.values())
    units = units_in(cells)
    unit = units[0] if units else ""
    if trained and trained.unit not in ("", "%"):
        unit = trained.unit
    numbers, written = parse_numbers(cells, _decimal_mark(column.name, cells, trained), unit)
    for (code, value), number in zip(present.items(), numbers, strict=True):
        # In training, a number without the unit of the others may be in any unit.
        lacks_unit = unit and not trained and number and not split_unit(value)[1]
        if number is None or lacks_unit:
            place = f"{column.place(int(np.argmax(distinct.codes == code)))} has {str(value)!r:.60}"
            if unit and (lacks_unit or split_unit(value)[1]):
                raise InputError(
                    f"column {column.name!r} {'was trained' if trained else 'has numbers'} in "
                    f"{unit!r}, but {place}: give all of its cells in one unit "
                    f"({_as_labels(column.name)})"
                )
            raise InputError(
                f"column {column.name!r} should hold numbers, but {place}: correct it, or name it "
                f"with {worded('missing=', '--missing')} ({_as_labels(column.name)})"
            )
    by_code = dict(zip(present, numbers, strict=True))
    return distinct.spread([by_code.get(code) for code in range(len(distinct.values))]), written


def _as_labels(name: str) -> str:
    python = f"X.astype({{{name!r}: 'category'}})"
    return (
        f"to fit the column as labels, {worded(f'give {python}', f'say --category {quote(name)}')}"
    )


def _decimal_mark(name: str, cells: list[Any], trained: NumberFormat | None) -> str:
    if trained is None and not any(isinstance(text, str) and "," in text for text in cells):
        return "."
    votes = decimal_votes(cells)
    if votes.decimal or not votes.ambiguous:
        return votes.decimal or "."
    if trained and trained.settles(votes.ambiguous):
        return trained.decimal
    if ambiguous := decimal_votes(c for c in cells if "," in str(c)).ambiguous:
        raise InputError(
            f"column {name!r} holds the text {ambiguous!r}, whose comma may mark decimals or "
            "thousands: make the column numeric, or read the file with "
            + worded("decimal=", "--decimal")
        )
    return "."


def as_trained_numbers(
    column: RawColumn, markers: MissingMarkers, trained: NumberFormat | None
) -> Floats:
    """The numbers of a model's column in new data, checked against the format trained on."""
    numbers, written = numbers_and_format(column, markers, trained)
    name, trained = repr(column.name), trained or NumberFormat()
    ambiguous = column.written.ambiguous if column.written else ""
    if (
        replace(trained, stated_unit="") != NumberFormat()
        and ambiguous
        and trained.settles(ambiguous)
    ):
        read, meant = (cell.number(ambiguous, known.decimal) for known in (written, trained))
        if read != meant:
            raise InputError(
                f"{ambiguous!r} in column {name} was read as {read:g}, but in training it would "
                f"have been {meant:g}: say {setting('decimal', 'point')} or "
                f"{setting('decimal', 'comma')}"
            )
    then, now = (known.stated_unit or plain_unit(known.unit) for known in (trained, written))
    if then and now and then != now and (trained.stated_unit or written.stated_unit):
        raise InputError(
            f"column {name} was trained in {then!r}, but is now in {now!r}: convert its numbers "
            f"to {then!r} or, if that is the same unit, spell it so"
        )
    if written.unit not in ("", trained.unit) and not (trained.stated_unit and written.unit != "%"):
        was = f"in {trained.unit!r}" if trained.unit else "on bare numbers"
        change = f"column {name} was trained {was}, but is now in {written.unit!r}"
        # A frame may have lost the record of its unit on its way from `read_table` to `fit`.
        if trained.unit or not (written.unit == "%" or column.written):
            raise InputError(f"{change}: write its numbers as they were in training")
        reading = "15% is read as 0.15" if written.unit == "%" else "nothing is converted"
        logging.getLogger("glassnet").warning(f"{change}: check that they agree, since {reading}")
    elif trained.unit == "%" and not written.unit:
        # A fraction is welcome, but one far beyond those trained on is a percentage.
        too_large = np.abs(numbers) > min(10 * trained.largest, max(1, 2 * trained.largest))
        if too_large.any():
            value, place = numbers[too_large][0], column.place(int(too_large.argmax()))
            raise InputError(
                f"column {name} was trained on percentages, but {place} has a bare {value:g}: "
                f"write {value:g}%, or the fraction {value / 100:g}"
            )
    return numbers


def label_counts(column: RawColumn, markers: MissingMarkers) -> dict[Label, int]:
    """How often each label occurs, in sorted order."""
    return labels_and_strays(column, markers)[0]


def labels_and_strays(
    column: RawColumn, markers: MissingMarkers
) -> tuple[dict[Label, int], dict[Label, Label]]:
    """The count of each label, and the label that each stray spelling was merged into.

    Spacing and Unicode form never tell labels apart. Case does if two spellings are both common,
    as Co and CO may be, or if the column is categorical. Otherwise the commonest takes the others.
    """
    distinct = Factorized.of(column)
    missing = cell.missing_spellings(distinct.values)
    present = [
        (value, count)
        for value, count in zip(distinct.values, distinct.counts(), strict=True)
        if str(value).strip() not in missing and value not in markers
    ]
    alike: dict[str, Counter[Label]] = defaultdict(Counter)
    for label, (_, count) in zip(_of_one_type([v for v, _ in present]), present, strict=True):
        alike[folded(str(label))][label] += count
    counts: dict[Label, int] = {}
    strays: dict[Label, Label] = {}
    for spellings in alike.values():
        by_case = _merge_spacing(spellings) if len(spellings) > 1 else spellings
        common = sum(count > 1 + _STRAY_SHARE * spellings.total() for count in by_case.values())
        if common > 1 or column.declared_labels:
            counts |= by_case
        else:
            usual = _commonest(by_case)
            counts[usual] = spellings.total()
            strays |= {label: usual for label in by_case if label != usual}
    return dict(sorted(counts.items())), strays


def _merge_spacing(spellings: Counter[Label]) -> Counter[Label]:
    same: dict[str, Counter[Label]] = defaultdict(Counter)
    for label, count in spellings.items():
        same[normalized(str(label))][label] = count
    return Counter({_commonest(counts): counts.total() for counts in same.values()})


def _commonest(counts: Counter[Label]) -> Label:
    return max(sorted(counts), key=counts.__getitem__)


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
    """Each cell's place among `categories` (NaN if missing, else UNSEEN), and the unseen labels.

    A label may come in another case, unless that could be either of two categories.
    """
    exact = {normalized(str(label)): index for index, label in enumerate(categories)}
    any_case = _unique_keys([folded(str(label)) for label in categories])
    # A label such as "2" may come back as the number 2.0, True as 1, and "5 V" as 5.
    by_number = {_label_number(label): index for index, label in enumerate(categories)}
    by_quantity = _unique_keys([_label_number(split_unit(label)[0]) for label in categories])
    missing = cell.missing_spellings(categories)
    distinct = Factorized.of(column)

    def index_of(value: object) -> int | None:
        text = str(value).strip()
        if value in markers or (text in missing and text not in categories):
            return None
        if (index := exact.get(normalized(text), any_case.get(folded(text)))) is not None:
            return index
        if (number := _label_number(value)) is not None:
            return by_number.get(number, by_quantity.get(number, UNSEEN))
        return None if text in cell.MISSING_SPELLINGS or cell.is_missing_number(text) else UNSEEN

    indices = [index_of(value) for value in distinct.values]
    unseen = [str(v) for v, index in zip(distinct.values, indices, strict=True) if index == UNSEEN]
    return distinct.spread(indices), unseen


def _unique_keys(keys: Sequence[object]) -> dict[object, int]:
    """The position of each key that occurs only once."""
    counts = Counter(keys)
    return {key: index for index, key in enumerate(keys) if counts[key] == 1}


def _label_number(value: object) -> float | None:
    return float(value) if isinstance(value, bool) else cell.any_number(value)
