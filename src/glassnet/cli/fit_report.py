"""The --report flag of glassnet fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glassnet.cli.outputs import check_output, writing
from glassnet.cli.terminal import note
from glassnet.errors import InputError

if TYPE_CHECKING:
    from glassnet.model import Model
    from glassnet.tables.table import Table


def check_report(path: str, out: str, *inputs: str | None) -> None:
    """Refuse a path that the report cannot be written to, before any time is spent fitting."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report cannot be {path!r}: end it in .html")
    if Path(path).resolve() == Path(out).resolve():
        raise InputError("--report and --out are the same file: choose another for one of them")
    check_output(path, *inputs)


def save_report(
    model: "Model",
    table: "Table",
    examples: Sequence[Any],
    data: str,
    flags: Mapping[str, Any],
    test_scores: Mapping[str, Any] | None,
    test_rows: tuple[Any, Any] | None,
) -> None:
    """Write the report of a fit to the path in `flags["report"]`."""
    from glassnet.cli.data import named
    from glassnet.report import Provenance, command_line, write_report
    from glassnet.tables.cells import folded

    (X, y), frame, path = examples, table.frame, flags["report"]
    weight = [] if flags["weight"] is None else [flags["weight"]]
    roles = dict.fromkeys(frame.columns, "dropped")
    roles |= dict.fromkeys(named(frame, flags["group"]), "group")
    roles |= dict.fromkeys(named(frame, weight), "weight")
    measured = [flags["sigma"], *(text.partition("=")[2].strip() for text in flags["slope"])]
    roles |= dict.fromkeys(named(frame, list(filter(None, measured))), "error or slope")
    roles |= {name: "time" for name in frame.columns if folded(name) == folded(flags["time"] or "")}
    provenance = Provenance(
        source="standard input" if data == "-" else Path(data).name,
        command=command_line(data, flags),
        how=table.how,
        notes=table.notes,
        roles={name: role for name, role in roles.items() if name not in X.columns},
        test=(Path(flags["test"]).name, test_scores) if test_scores else None,
        test_rows=test_rows,
    )
    with writing(path):
        write_report(path, model, X, y, provenance)
    note(f"saved the report as {path}")
