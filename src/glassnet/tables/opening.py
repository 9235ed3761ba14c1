"""Get the bytes of a table from a path or a stream, unpacked and, if they are text, decoded."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeAlias
from zipfile import BadZipFile, ZipFile

from glassnet import limits
from glassnet.errors import InputError, suggestion
from glassnet.tables.names import chosen_name, listed

Readable: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str]
ZIP = b"PK\x03\x04"
# What the standard library raises for an archive that is cut short, corrupt or encrypted.
DAMAGED = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)
_STREAMS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.|readme|licen[cs]e)|/$|\.names$", re.IGNORECASE)
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_MARKUP = re.compile(rb'\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<svg|<table|%PDF)', re.IGNORECASE)


def read_bytes(path: Any) -> tuple[bytes, Path | None]:
    """Return the content, and its file if that can be opened a second time."""
    if path == "-":
        return _read_stream(sys.stdin.buffer), None
    if hasattr(path, "read"):
        return _read_stream(path), None
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"give a path or an open file, not {type(path).__name__}")
    file = Path(path).expanduser()
    try:
        check_size(file.stat().st_size)
        with file.open("rb") as stream:
            if not file.is_file():
                return _read_stream(stream), None
            # A link such as /dev/stdin may not start again from the top.
            return stream.read(), None if file.is_symlink() else file
    except FileNotFoundError:
        beside = [other.name for other in file.parent.glob("*")]
        raise InputError(f"there is no such file{suggestion(file.name, beside)}") from None
    except OSError as error:
        raise InputError(str(error.strerror).lower()) from None


def _read_stream(stream: IO[Any]) -> bytes:
    pieces, size = [], 0
    while piece := stream.read(1 << 24):
        pieces.append(piece.encode() if isinstance(piece, str) else piece)
        check_size(size := size + len(piece))
    return b"".join(pieces)


def check_size(size: int, when: str = "") -> None:
    """Refuse a number of bytes over the limit for a table."""
    if size > limits.TABLE_BYTES:
        raise InputError(f"{when}it is over the limit of {limits.TABLE_BYTES:,} bytes: split it")


def check_shape(cells: int = 0, columns: int = 0) -> None:
    """Refuse a number of cells or of columns over the limit for a table."""
    for count, what, limit in (
        (cells, "cells", limits.TABLE_CELLS),
        (columns, "columns", limits.COLUMNS),
    ):
        if count > limit:
            raise InputError(f"it has {count:,} {what}, and the limit is {limit:,}")


def zip_members(data: bytes) -> list[str]:
    """The names in a zip archive. Anything else has none."""
    if not data.startswith(ZIP):
        return []
    try:
        return ZipFile(io.BytesIO(data)).namelist()
    except DAMAGED as error:
        raise InputError(f"the workbook or zip archive is damaged ({error})") from None


def is_workbook(data: bytes) -> bool:
    """Whether the bytes are an xlsx, xls or ods file."""
    parts = ("workbook.xml", "workbook.bin", "content.xml")
    zipped = any(name.lower().endswith(parts) for name in zip_members(data))
    return zipped or data.startswith(b"\xd0\xcf\x11\xe0")


def is_npz(data: bytes) -> bool:
    """Whether the bytes are a zip archive of NumPy arrays."""
    return bool(members := zip_members(data)) and all(name.endswith(".npy") for name in members)


def unpacked(data: bytes, member: str | int | None) -> tuple[bytes, str | int | None]:
    """Undo gzip, bzip2, xz or zip. Also return `member`, unless it chose a file in the archive."""
    try:
        for signature, module in _STREAMS.items():
            if re.match(signature, data):
                with module.open(io.BytesIO(data)) as stream:
                    # Seeking measures the content without keeping it.
                    check_size(stream.seek(limits.TABLE_BYTES + 1), "unpacked, ")
                    stream.seek(0)
                    return stream.read(), member
        if not data.startswith(ZIP) or is_workbook(data) or is_npz(data):
            return data, member
        archive = ZipFile(io.BytesIO(data))
        with suppress(UnicodeError):  # Unix's archivers write UTF-8 without the flag that says so
            archive = ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
        names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
        if len(names) > 1 and member is not None:
            short = [PurePosixPath(name).name for name in names]
            known = names if "/" in str(member) or len(set(short)) < len(short) else short
            names, member = [names[known.index(chosen_name(known, member, "file"))]], None
        if len(names) != 1:
            raise InputError(
                f"the zip archive holds {len(names)} files"
                + (f": choose one of {listed(names, 10)} with --sheet" if names else " of data")
            )
        check_size(size := archive.getinfo(names[0]).file_size, "unpacked, ")
        return archive.open(names[0]).read(size), member
    except InputError:
        raise
    except DAMAGED as error:
        raise InputError(f"it cannot be unpacked ({error})") from None


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text with a newline at the end of each line, and the encoding that it had."""
    errors = "strict" if encoding else "replace"
    if encoding is None and (not data.isascii() or b"\0" in data[:2]):
        import chardet

        guess = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)
        encoding = codecs.lookup(guess["encoding"] or "cp1252").name
    if encoding:
        try:
            data = data.decode(encoding, errors).removeprefix("\ufeff").encode(errors="replace")
        except UnicodeError as error:
            raise InputError(f"it cannot be read with --encoding {encoding}: {error}") from None
    if not (start := data[:4096]):
        raise InputError("it is empty")
    if len(_CONTROL.findall(start)) > 1 + len(start) / 50 or _MARKUP.match(start):
        raise InputError(
            "it is not a table: give CSV or similar text (--encoding names an unusual encoding), "
            "an xlsx, xls or ods workbook, or a Parquet, NumPy or MATLAB file"
        )
    if b"\r" in data:
        data = re.sub(rb"\r(?!\n)", b"\n", data)
    return data.replace(b"\0", b" "), encoding or "utf-8"  # pandas would cut a cell at a NUL
