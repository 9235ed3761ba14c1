"""Decide what a column is: numbers, categories, or something a network should not learn from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.raw import RawColumn
from glassnet.columns.values import (
    Label,
    MissingMarkers,
    holds_numbers,
    labels_and_strays,
    numbers_and_format,
)
from glassnet.notes import Note, counted, warning
from glassnet.tables.cells import folded, is_date, stated_limit
from glassnet.tables.number_format import NumberFormat

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
# These may also name a measurement, so the values must count the rows too.
COUNTER_NAME = re.compile(
    r"(#|index|idx|row|obs|record|sample|specimen|serial|case|trial|experiment|unnamed.*"
    r"|run([\W_]?order)?|(.*[\W_])?(no|nr|number)\.?)",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(^|[\W_])(date|datum|datetime|timestamp)($|[\W_])", re.IGNORECASE)
# Dates kept as numbers: a spreadsheet's days, 20240131, and Unix seconds and milliseconds.
_DATES = ((25_000, 75_000), (19e6, 21e6), (6e8, 4e9), (6e11, 4e12))
EXCLUSIONS = {
    "empty": "it is empty",
    "constant": "it is constant",
    "date": "it holds dates or times",
    "id": "it looks like an id",
    "text": "it looks like free text",
}
_FEW_LABELS = 20
_SAMPLED_ROWS = 10_000


@dataclass(frozen=True)
class ColumnProfile:
    """What one column holds, and whether it can be an input."""

    name: str
    numeric: bool
    missing: int
    exclusion: str | None = None  # why it is no input: empty, constant, date, id or text
    categories: tuple[Label, ...] | None = None
    suspect: float | None = None  # a value that looks like a marker for "missing"
    number_format: NumberFormat | None = None  # None for plain numbers
    notes: tuple[Note, ...] = ()  # on how its cells were read


def profile_column(column: RawColumn, markers: MissingMarkers) -> ColumnProfile:
    """Profile a column as numbers if it holds them, and otherwise as labels."""
    if not holds_numbers(column, markers):
        return profile_labels(column, markers)
    numbers, written = numbers_and_format(column, markers)
    unit = "seconds" if column.from_durations else written.unit.strip("%")
    notes = [Note(f"read {column.name!r} as numbers, in {unit}")] * bool(unit)
    cells = column.values.tolist() if column.values.dtype == object else []
    if beyond := [text for text in cells if stated_limit(text) and text not in markers]:
        count = counted(len(beyond), "result")
        text = (
            f"took {count} in {column.name!r}, such as {beyond[0].strip()!r}, as the limit itself"
        )
        notes.append(warning(f"{text}, so the model knows nothing beyond that"))
    return replace(
        _profile_numbers(column.name, numbers),
        number_format=None if written == NumberFormat() else written,
        notes=tuple(notes),
    )


def profile_labels(column: RawColumn, markers: MissingMarkers) -> ColumnProfile:
    """Profile a column as labels, whatever it holds."""
    counts, strays = labels_and_strays(column, markers)
    missing = len(column.values) - sum(counts.values())
    dates = column.values.dtype.kind == "M"
    exclusion = "date" if dates else _label_exclusion(column, counts, missing)
    notes = () if exclusion == "date" else tuple(_spelling_notes(column.name, counts, strays))
    return ColumnProfile(column.name, False, missing, exclusion, tuple(counts), notes=notes)


def _spelling_notes(
    name: str, counts: dict[Label, int], strays: dict[Label, Label]
) -> Iterator[Note]:
    """On merged spellings, and on the first pair that may be a slip, as `tin.` for `tin`."""
    if strays:
        merges = ", ".join(f"{stray!r} as {label!r}" for stray, label in list(strays.items())[:3])
        note = Note(f"in {name!r}, read the rare {merges}{', and so on' * (len(strays) > 3)}")
        yield note.advising("; {} keeps every spelling apart", "a pandas category", "--category")
    seen: dict[str, Label] = {}
    for label in counts:
        first = seen.setdefault(folded(str(label)).strip(".,;:'\" "), label)
        if first != label:
            yield Note(f"{name!r} has both {first!r} and {label!r}, taken as two categories")
            return


def _profile_numbers(name: str, numbers: Floats) -> ColumnProfile:
    numbers = np.ascontiguousarray(numbers)
    gaps = np.isnan(numbers)
    missing = int(np.count_nonzero(gaps))
    present = numbers[~gaps] if missing else numbers
    if not present.size:
        return ColumnProfile(name, True, missing, "empty")
    if present.min() == present.max() and _few(missing, numbers.size):
        return ColumnProfile(name, True, missing, "constant")
    if _DATE_NAME.search(name) and any(a < present.min() < present.max() < b for a, b in _DATES):
        return ColumnProfile(name, True, missing, "date")
    if _is_numeric_id(name, present):
        return ColumnProfile(name, True, missing, "id")
    return ColumnProfile(name, True, missing, suspect=_suspect(present))


def _few(missing: int, rows: int) -> bool:
    """A lone value among many gaps is a tick in a box, which tells rows apart."""
    return missing <= rows / 20


def _is_numeric_id(name: str, numbers: Floats) -> bool:
    if _ID_NAME.search(name):
        # "Pipe ID" is an inner diameter, and "class_id" a code: both repeat a few values.
        whole = bool((numbers == np.round(numbers)).all())
        return whole and np.unique(numbers).size > min(_FEW_LABELS, numbers.size - 1)
    if COUNTER_NAME.fullmatch(name):
        steps = np.diff(np.sort(numbers))
        return bool(steps.size > 3 and steps.min() == 1 and np.median(steps) == 1)
    return False


def _label_exclusion(column: RawColumn, counts: dict[Label, int], missing: int) -> str | None:
    labels, present = len(counts), sum(counts.values())
    if not labels:
        return "empty"
    if labels == 1 and _few(missing, present + missing):
        return "constant"
    if column.declared_labels:
        return None
    sample = list(counts)[:: 1 + labels // 200]
    if sum(map(is_date, sample)) > 0.8 * len(sample):
        return "date"
    words = sum(len(str(label).split()) for label in sample) / len(sample)
    once = sum(count == 1 for count in counts.values())
    if labels == present > 4 or labels > max(_FEW_LABELS, present / 2):
        return "text" if words >= 2 else "id"
    if labels > _FEW_LABELS and _ID_NAME.search(column.name):
        return "id"
    occasional = missing > present or (labels > 4 and once >= labels / 3)
    return "text" if words >= 4 and labels > 1 and occasional else None


def _suspect(numbers: Floats) -> float | None:
    """The lowest or highest value, if it is repeated often and lies far from all the others."""
    sample = numbers[:: 1 + numbers.size // _SAMPLED_ROWS]
    for extreme in (sample.min(), sample.max()):
        others = sample != extreme
        if sample.size - np.count_nonzero(others) < max(3, sample.size / 200):
            continue
        rest = np.unique(sample[others])
        if rest.size < 8:
            continue
        distance, spread = np.abs(rest - extreme).min(), rest[-1] - rest[0]
        only_negative = extreme < 0 <= rest[0]
        if distance > (spread / 2 if only_negative else 2 * spread) and not _ends_series(
            extreme, rest
        ):
            return float(extreme)
    return None


def _ends_series(extreme: float, rest: Floats) -> bool:
    """Whether it is the next of a series such as 0, 0.1, 1, 10 and 100. `rest` is sorted."""
    logs = np.log(rest[rest > 0])
    if rest[0] < 0 or extreme < rest[-1] or len(logs) < 2:
        return False
    steps = np.diff(logs)
    return bool(np.log(extreme) - logs[-1] <= max(2 * np.median(steps), 1.2 * steps[-1]))
