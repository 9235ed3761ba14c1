"""Check an output file before the work starts, and name it if writing fails."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from glassnet.cli.terminal import aligned, escape_controls, note, show
from glassnet.errors import GlassnetError, InputError
from glassnet.files import check_suffix, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from glassnet.tables.writing import Dialect

STILLS = (".png", ".svg", ".pdf", ".jpg")


class _DryRun(Exception):
    """Leaves `replacing` before the file is replaced."""


def check_output(path: str, *inputs: str | None) -> None:
    """Refuse a path that cannot be written, or that is one of the inputs by any name."""
    for source in inputs:
        if source is not None and _is_same_file(path, source):
            raise InputError(f"{path} is an input, and would be overwritten: choose another --out")
    try:
        with suppress(_DryRun), replacing(path):
            raise _DryRun
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def check_picture(flag: str, path: str, suffixes: tuple[str, ...], *inputs: str | None) -> None:
    """As `check_output`, for a picture that must have one of these suffixes."""
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{flag} cannot be {path!r}: end it in one of {', '.join(suffixes)}")
    check_output(path, *inputs)


def check_table(out: str, *inputs: str | None) -> None:
    """As `check_output`, for a table, which goes to standard output if `out` is -."""
    if out != "-":
        check_output(out, *inputs)
        check_suffix("--out", out, (".csv", ".tsv", ".txt", ".xlsx"))


def check_model(flag: str, path: str, *inputs: str | None) -> None:
    """As `check_output`, for a model file."""
    if path == "-":
        raise InputError(f"{flag} must be a file: standard output carries the summary")
    check_output(path, *inputs)
    try:
        check_suffix(flag, path, (".json", ".model"))
    except InputError as error:
        raise InputError(f"{error}; glassnet export then writes the other formats") from None


def _is_same_file(path: str, source: str) -> bool:
    try:
        read = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).expanduser().stat()
        return Path(path).is_file() and os.path.samestat(Path(path).stat(), read)
    except OSError:
        return False


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Turn an OSError into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise GlassnetError(f"cannot write {path}: {error.strerror or error}") from None


def save_figure(figure: "Figure", path: str) -> None:
    """Save a picture whole or not at all, in the format of its suffix."""
    with writing(path), replacing(path) as draft:
        figure.savefig(draft, format=Path(path).suffix.lower().removeprefix("."), dpi=110)
    note(f"saved the picture as {path}")


def is_workbook(out: str) -> bool:
    return Path(out).suffix.lower() == ".xlsx"


def save_table(blocks: Iterable["DataFrame"], out: str) -> None:
    """Write a table whole or not at all, in the format of its suffix, or print it as CSV."""
    from glassnet.tables.writing import as_text, write_text, write_workbook

    if out == "-":
        for count, block in enumerate(blocks):
            text = as_text(block, header=count == 0)
            sys.stdout.write(escape_controls(text) if sys.stdout.isatty() else text)
        return
    with writing(out), replacing(out) as draft:
        if is_workbook(out):
            write_workbook(blocks, draft)
        else:
            write_text(blocks, draft, "\t" if Path(out).suffix.lower() == ".tsv" else ",")


def save_answers(table: "DataFrame", out: str, dialect: "Dialect | None" = None) -> None:
    """As `save_table`, with missing cells left empty. A terminal gets columns, and fewer digits.

    With a `dialect`, a text file is one for a spreadsheet program to open.
    """
    from glassnet.tables.writing import as_text

    cells = table.astype(object).where(table.notna(), "")
    if out == "-" and sys.stdout.isatty():
        texts = cells.map(lambda cell: f"{cell:.6g}" if isinstance(cell, float) else str(cell))
        show(aligned([list(table.columns), *texts.to_numpy().tolist()]))
    elif dialect and out != "-":
        text = as_text(cells, True, dialect.separator)
        with writing(out), replacing(out) as draft:
            # Excel takes a file for UTF-8 only if it starts with a byte order mark.
            draft.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    else:
        save_table([cells], out)
