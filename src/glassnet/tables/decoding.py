"""Turn a text file's bytes into the lines of UTF-8 that pandas parses."""

import re
from codecs import BOM_UTF8

from glassnet.errors import InputError

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_MARKUP = re.compile(rb'\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<svg|<table|%PDF)', re.IGNORECASE)
_OLD_LINE_END = re.compile(rb"\r(?!\n)")


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text, and the encoding that it had."""
    if encoding is None and data.isascii():
        return _as_lines(data), "utf-8"
    if encoding is None:
        from bs4 import UnicodeDammit

        found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
        text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    else:
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            raise InputError(f"it cannot be read with --encoding {encoding}: {error}") from None
    utf8 = data if encoding == "utf-8" else text.encode(errors="replace")
    return _as_lines(utf8.removeprefix(BOM_UTF8)), encoding


def _as_lines(data: bytes) -> bytes:
    """Refuse what is no table at all, and end each line with a newline."""
    if not (start := data[:4096]):
        raise InputError("it is empty")
    if len(_CONTROL.findall(start)) > 1 + len(start) / 50 or _MARKUP.match(start):
        raise InputError(
            "it is not a table: give CSV or similar text (--encoding names an unusual encoding), "
            "an xlsx, xls or ods workbook, or a Parquet, NumPy or MATLAB file"
        )
    if b"\r" in data:
        data = _OLD_LINE_END.sub(b"\n", data)
    return data.replace(b"\0", b" ")  # pandas would cut a cell at a NUL
