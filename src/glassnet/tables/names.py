"""Name columns, find one by the name that a user gives, and list names and rows in messages."""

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
    return [one for name in targets for one in (f"predicted_{name}", f"{name}_low", f"{name}_high")]


def prediction_columns(targets: Sequence[str], names: Sequence[str]) -> list[str]:
    """The columns in which `suggest` wrote what it expected of these targets."""
    found = [
        one for own in (interval_names([t]) for t in targets) if {*own} <= {*names} for one in own
    ]
    shares = [name for name in names if name.startswith("probability_")]
    labels = [name for name in interval_names(targets)[::3] if name in names]
    return list(dict.fromkeys(found + (labels + shares if labels and shares else [])))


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


def _unmarked(name: str) -> str:
    """An older model's first input may have kept the comment mark that its header starts with."""
    return folded(name).lstrip("%!/;* ")


def positions(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted column is. An exact name wins, so `t` and `T` can be two columns."""
    alike = defaultdict(list)
    for position, name in enumerate(names):
        alike[folded(name)].append(position)
    taken = set(wanted)
    found: list[int] = []
    for name in wanted:
        near = alike[folded(name)] or (alike[_unmarked(name)] if not found else [])
        matches = [position for position in near if names[position] == name] or [
            position for position in near if names[position] not in taken
        ]
        if len(matches) > 1:
            twins = listed(names[position] for position in matches)
            raise InputError(f"{name!r} could be any of the columns {twins}: rename all but one")
        if not matches:
            hint = suggestion(name, (other for other in names if other not in taken))
            raise InputError(f"there is no column {name!r}{hint}: the columns are {listed(names)}")
        found.append(matches[0])
    return found
