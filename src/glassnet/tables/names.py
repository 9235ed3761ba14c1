"""Name columns, find one by the name that a user gives, and list names and rows in messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from glassnet.errors import InputError, suggestion
from glassnet.tables.cells import folded


def numbered(prefix: str, count: int) -> list[str]:
    """Names such as x1, x2, ..."""
    return [f"{prefix}{position}" for position in range(1, count + 1)]


def listed(names: Iterable[object], most: int = 30) -> str:
    """The first names in quotes, and a count of the rest."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def row_range(first: int, last: int) -> str:
    """Such as `rows 3 to 5`."""
    return f"row {first}" if first == last else f"rows {first} to {last}"


def some_rows(lines: Collection[int]) -> str:
    """Such as `row 3 and 2 more`."""
    more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
    return f"row {next(iter(lines))}{more}"


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with _2, _3, ... after each one that has been used before."""
    given, distinct = set(names), {}
    for name in names:
        free, count = name, 1
        while free in distinct or (count > 1 and free in given):
            free = f"{name}_{(count := count + 1)}"
        distinct[free] = name
    return list(distinct)


def interval_names(targets: Iterable[str]) -> list[str]:
    """The columns of each target's prediction and its bounds."""
    return [form.format(name) for name in targets for form in ("predicted_{}", "{}_low", "{}_high")]


def prediction_columns(targets: Sequence[str], names: Sequence[str]) -> list[str]:
    """The columns in which `predict` or `suggest` wrote what it expected of these targets.

    They start with a prediction, so a `y_low` with no `predicted_y` before it is the user's own.
    """
    target = f"(?:{'|'.join(re.escape(folded(name)) for name in targets)})"
    again = r"(_\d+)?"  # a table that was predicted twice
    prediction = re.compile(f"predicted_{target}{again}")
    companion = re.compile(
        f"({target}_(low|high)|probability_.+|unfamiliar|chance(_of_failure)?|contribution_.+"
        f"|baseline){again}"
    )
    columns: list[str] = []
    for name in names:
        key = folded(name)
        if name not in targets and (
            prediction.fullmatch(key) or (columns and companion.fullmatch(key))
        ):
            columns.append(name)
    return columns


def chosen_name(names: Sequence[str], wanted: str | int, what: str) -> str:
    """The sheet, file or variable that the user means, by name or by position from 1."""
    wanted = str(wanted)
    alike = [name for name in names if folded(name) == folded(wanted)]
    if alike:
        return wanted if wanted in alike else alike[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(
        f"there is no {what} {wanted!r}{suggestion(wanted, names)}: the {what}s are {listed(names)}"
    )


def refuse_duplicates(names: Iterable[str]) -> None:
    """Raise InputError if a name is used twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}: give each its own name")


def positions(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted column is. An exact name wins, so `t` and `T` can be two columns."""
    alike = defaultdict(list)
    for position, name in enumerate(names):
        alike[folded(name)].append(position)
    taken = set(wanted)
    places: list[int] = []
    for name in wanted:
        near = alike[folded(name)]
        matches = [position for position in near if names[position] == name] or [
            position for position in near if names[position] not in taken
        ]
        if len(matches) > 1:
            twins = listed(names[position] for position in matches)
            raise InputError(f"{name!r} could be any of the columns {twins}: rename all but one")
        if not matches:
            hint = suggestion(name, (other for other in names if other not in taken))
            raise InputError(f"there is no column {name!r}{hint}: the columns are {listed(names)}")
        places.append(matches[0])
    return places
