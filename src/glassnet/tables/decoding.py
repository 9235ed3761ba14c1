"""Decode a file's bytes, and encode them as the UTF-8 that pandas parses."""

from codecs import BOM_UTF8

from glassnet.errors import InputError


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text, and the encoding that it had."""
    if encoding is None and data.isascii():
        return data, "utf-8"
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
    return utf8.removeprefix(BOM_UTF8), encoding
