"""Find settings that are written in columns beside the data, one name and value to a row."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from glassnet.tables.rows import Row, is_blank, is_value, kind

_MOST_ROWS = 100


def settings_columns(rows: Sequence[Row]) -> frozenset[int]:
    """The columns that list settings beside the first rows, and are empty below them."""
    last = [(k, kind(cell)) for row in rows[-6:] for k, cell in enumerate(row.cells)]
    used = [
        k for k, count in Counter(k for k, seen in last if seen != "empty").items() if count > 1
    ]
    values = Counter(k for k, seen in last if seen in ("number", "date"))
    if not values or max(values.values()) < 3:
        return frozenset()
    axis = max(values, key=values.__getitem__)  # the first column that is sure to have a value
    first = next(k for k, row in enumerate(rows) if is_value(_at(row, axis)))
    body = [row for row in rows[first : first + _MOST_ROWS] if is_value(_at(row, axis))]
    found: set[int] = set()
    for left, right in pairwise([-1, *sorted(used), max(len(row.cells) for row in body)]):
        block = range(left + 1, right)
        filled = [k for k in block if any(kind(_at(row, k)) != "empty" for row in body)]
        # With a name each, and no empty column to set them apart, they are columns of the table.
        named = first and all(kind(_at(rows[first - 1], k)) == "word" for k in block)
        if len(filled) > 1 and not named and _lists_settings(body, filled[0], filled[1]):
            end = max(j for j, row in enumerate(body) if kind(_at(row, filled[0])) != "empty")
            below = body[end + 1 :]
            found.update(k for k in block if all(kind(_at(row, k)) == "empty" for row in below))
    return frozenset(found)


def _lists_settings(body: Sequence[Row], names: int, values: int) -> bool:
    """Different words, some in adjacent rows, and most with a value beside them."""
    listed = [k for k, row in enumerate(body) if kind(_at(row, names)) != "empty"]
    words = {_at(body[k], names) for k in listed if kind(_at(body[k], names)) == "word"}
    with_value = sum(kind(_at(body[k], values)) != "empty" for k in listed)
    adjacent = any(after == before + 1 for before, after in pairwise(listed))
    ends_early = listed[-1] < min(len(body) - 3, _MOST_ROWS - 20)
    return adjacent and ends_early and len(words) == len(listed) < 2 * with_value


def _at(row: Row, column: int) -> object:
    return row.cells[column] if column < len(row.cells) else ""


def without_settings(cells: Sequence[object], settings: frozenset[int], width: int) -> list[object]:
    """The cells with the settings blanked, and no blank cells beyond `width`."""
    kept = ["" if k in settings else cell for k, cell in enumerate(cells)]
    return kept[:width] if is_blank(kept[width:]) else kept
