"""Write a file whole or not at all, under a name that suits it, and never over a stranger's."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from glassnet.errors import InputError

_NO_FORMAT = ("", ".dat", ".out", ".tmp")  # endings that promise nothing
_OPENING_BYTES = 1_000_000  # which hold a table's whole header
_drafts: set[Path] = set()  # those being written


def check_suffix(name: str, path: str | os.PathLike[str], suffixes: Sequence[str]) -> None:
    """Refuse a path whose ending promises another format than those that can be written."""
    if Path(path).suffix.lower() not in (*suffixes, *_NO_FORMAT):
        *others, last = suffixes
        choices = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"cannot write a {Path(path).suffix} file: end {name} in {choices}")


def check_replaceable(path: Path, signature: re.Pattern[bytes], remedy: str) -> None:
    """Refuse to replace a file that the user did not name, unless it bears glassnet's signature."""
    if not path.is_file():
        return
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if opening and not signature.match(opening):
        raise InputError(f"{path} would be overwritten, and glassnet did not write it: {remedy}")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the block succeeds.

    The draft is created on entry, so wrapping long work finds an unwritable path before it starts.
    """
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if target.exists() and not target.is_file():
        yield target  # a device or a pipe, such as /dev/null, must not be replaced
        return
    target = target.resolve()
    draft = target.with_name(f".{uuid4().hex[:12]}{target.suffix}")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    _drafts.add(draft)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def remove_drafts() -> None:
    """For a process that is about to end without unwinding its stack."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)
