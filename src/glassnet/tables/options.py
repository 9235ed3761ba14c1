"""The options for reading a file. Whatever is None is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from glassnet.errors import InputError
from glassnet.vocabulary import whole_number

SPACES = " "
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": SPACES}
DECIMALS = {"point": ".", "comma": ","}


class Refusal(InputError):
    """A file cannot be read as it stands. Each remedy says what it does, and its options."""

    def __init__(self, cause: str, remedies: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__(cause)
        self.remedies = remedies


@dataclass
class Options:
    """The arguments of `read_table`, checked."""

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    header: bool | None = None
    units: bool | None = None
    comments: bool | None = None
    footer: int | None = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = {**SEPARATORS, "\\t": "\t"}.get(self.separator, self.separator)
            if (
                len(self.separator) != 1
                or not self.separator.isascii()
                or self.separator in '"\r\n'
            ):
                raise InputError(
                    f"separator cannot be {self.separator!r}: "
                    f"give one character, or one of {', '.join(SEPARATORS)}"
                )
        if self.decimal is not None:
            self.decimal = DECIMALS.get(self.decimal, self.decimal)
            if self.decimal not in DECIMALS.values():
                raise InputError(f"decimal cannot be {self.decimal!r}: choose point or comma")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"--encoding cannot be {self.encoding!r}: "
                    "give the name of a text encoding, such as cp1250, shift_jis or gbk"
                ) from None
        for name in ("skip", "footer"):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least=0)
        for name in ("header", "units", "comments"):
            if not isinstance(getattr(self, name), bool | None):
                raise InputError(f"{name} must be True or False; skip says where the table starts")


def word_for(mark: str, words: dict[str, str]) -> str:
    """The word for a separator or a decimal mark, as its flag takes it."""
    return next((word for word, known in words.items() if known == mark), mark)
