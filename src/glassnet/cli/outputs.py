"""Check an output file before the work starts, and name it if writing fails."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from glassnet.cli.terminal import note
from glassnet.errors import GlassnetError, InputError
from glassnet.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
