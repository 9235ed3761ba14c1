"""`glassnet inspect`: show a table as it was read, or what a model holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glassnet.cli.flags import GUESSED, File, Json, ReadingFlags
from glassnet.cli.terminal import aligned, note, show, show_json


def inspect(file: File, /, *, json: Json = False, reading: ReadingFlags = GUESSED) -> None:
    """Show a table as it was read, or what a model holds.

    Args:
        file: A table, a model, or - for a table on standard input.
    """
    if _is_model(Path(file)):
        _inspect_model(file, json)
    else:
        _inspect_table(file, json, reading)


def _is_model(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return path.suffix.lower() == ".json" or file.read(64).lstrip().startswith(b"{")
    except OSError:
        return False  # the table reader says what is wrong


def _inspect_model(path: str, json: bool) -> None:
    from glassnet.model.model import load, state_of
    from glassnet.tables.names import listed

    model = load(path)
    note(*model.notes)
    if json:
        show_json(model.describe())
        return
    state = state_of(model)
    ranges = [*state.domain.ranges, *[None] * len(model.targets)]
    roles = ["input"] * len(model.inputs) + ["target"] * len(model.targets)
    columns = state.schema.inputs + state.schema.targets
    rows = [
        [role, column.name, listed(column.categories, 8) if column.categories else _span(known)]
        for role, column, known in zip(roles, columns, ranges, strict=True)
    ]
    show(f"{model}\n\n{aligned(rows)}")
    if state.schema.missing:
        show(f"\nAlso read as missing: {listed(state.schema.missing)}")


def _span(known: tuple[float, float] | None) -> str:
    return "a number" if known is None else f"{known[0]:.7g} to {known[1]:.7g}"


def _inspect_table(path: str, json: bool, reading: ReadingFlags) -> None:
    from glassnet.cli.data import read
    from glassnet.columns.overview import overview

    table = read(path, reading)
    columns, notes = overview(table.frame, reading.missing)
    note(*notes)
    rows = len(table.frame)
    if json:
        show_json(
            {"rows": rows, "columns": columns, "read": table.how, "notes": table.notes + notes}
        )
        return
    how = [
        [name, _in_words(value), "guessed" if getattr(reading, name, None) is None else "given"]
        for name, value in table.how.items()
    ]
    lines = [[c["name"], c["kind"], f"{c['missing']:,}", _values(c)] for c in columns]
    show(f"{rows:,} rows × {len(columns):,} columns\n\n{aligned(how)}\n")
    show(aligned([["column", "kind", "missing", "values"], *lines]))


def _in_words(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _values(column: Mapping[str, Any]) -> str:
    if "min" in column:
        values = _span((column["min"], column["max"]))
    else:
        labels = map(str, column.get("examples", ()))
        values = ", ".join(label if len(label) <= 24 else f"{label[:21]}..." for label in labels)
        if (more := column.get("distinct", 0) - len(column.get("examples", ()))) > 0:
            values += f" and {more:,} more"
    return f"{values} (not an input: {column['left_out']})" if "left_out" in column else values
