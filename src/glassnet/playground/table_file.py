"""A file of the user's, and the options with which the page lets them read it."""

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from glassnet.errors import InputError
from glassnet.tables.opening import ZIP, is_workbook, read_bytes
from glassnet.tables.options import DECIMALS, SEPARATORS, Options, word_for
from glassnet.tables.table import Table, open_table
from glassnet.tables.workbook import check_zipped

# The page's name for each of the command line's flags.
LABELS = {
    "sheet": "Sheet",
    "skip": "Skip rows",
    "footer": "Footer rows",
    "header": "Header",
    "units": "Units row",
    "comments": "Comments",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "missing": "Missing values",
}
_WORDS = {"separator": SEPARATORS, "decimal": DECIMALS}
_YES_OR_NO = ("header", "units", "comments")
_FOR_TEXT_ONLY = ("separator", "encoding")
_FLAG = re.compile(
    rf"(?P<say>say )?(?<![\w'-])--(?P<no>no-)?(?P<name>{'|'.join(LABELS)})\b"
    rf"(?: (?P<value>{'|'.join([*SEPARATORS, *DECIMALS])}|-?\d+(?:\.\d+)?)\b)?"
)


@dataclass(frozen=True)
class TableFile:
    """An uploaded file's bytes, or the path that was named on the command line."""

    name: str
    content: bytes | str
    options: Options = field(default_factory=Options)
    missing: tuple[str, ...] = ()

    def read(self) -> Table:
        if isinstance(self.content, str):
            return open_table(self.content, self.options)
        try:
            return open_table(io.BytesIO(self.content), self.options)
        except InputError as error:
            raise InputError(str(error).replace("read the table", f"read {self.name}", 1)) from None

    @property
    def reading(self) -> dict[str, str]:
        """The options that were given, as the page's form and its address write them."""
        given = asdict(self.options) | {"missing": "; ".join(self.missing)}
        return {name: text for name in LABELS if (text := _as_text(name, given[name]))}

    def read_as(self, reading: Mapping[str, str]) -> "TableFile":
        """With these options and no others. Empty text means to guess."""
        options: dict[str, Any] = {}
        for name, text in reading.items():
            if name not in LABELS:
                raise InputError(f"there is no option {name!r} for reading a file")
            if name in _YES_OR_NO:
                options[name] = {"yes": True, "no": False}.get(text)
            elif name in ("skip", "footer") and text.isdecimal():
                options[name] = int(text)
            elif name != "missing":
                options[name] = text or None
        missing = filter(None, map(str.strip, reading.get("missing", "").split(";")))
        return replace(self, options=Options(**options), missing=tuple(missing))

    def with_options(self, changes: Mapping[str, str]) -> "TableFile":
        """Change some options. The others describe one sheet, so another starts without them."""
        return self.read_as(changes if "sheet" in changes else {**self.reading, **changes})

    def form(self, guessed: Mapping[str, object]) -> list[dict[str, Any]]:
        """The fields of the page's form, each with what was given and what was guessed."""
        plain_text = "separator" in guessed and self.options.sheet is None
        sheets = [] if plain_text else self._sheets()
        useless = _FOR_TEXT_ONLY if sheets else ("sheet",) if plain_text else ()
        choices = {"sheet": sheets, **_WORDS, **dict.fromkeys(_YES_OR_NO, ("yes", "no"))}
        return [
            {
                "name": name,
                "label": label,
                "value": self.reading.get(name, ""),
                "guess": _as_text(name, guessed.get(name)),
                "choices": list(choices.get(name, ())),
            }
            for name, label in LABELS.items()
            if name not in useless
        ]

    def _sheets(self) -> list[str]:
        """A workbook's sheets; none for any other file, or for one that cannot be opened."""
        with suppress(InputError, CalamineError):
            data = self.content if isinstance(self.content, bytes) else read_bytes(self.content)[0]
            if is_workbook(data):
                if data.startswith(ZIP):
                    check_zipped(data)
                return CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names
        return []


def in_page_words(message: str) -> str:
    """Where a message advises a flag of the command line, name the page's field instead."""

    def field_name(flag: re.Match[str]) -> str:
        value = "no" if flag["no"] else flag["value"]
        label = LABELS[flag["name"]]
        return f"{'set ' * bool(flag['say'])}“{label}{f': {value}' if value else ''}”"

    message = re.sub(r" \(to fit the column as labels.*\)", "", message).replace(
        "to --skip", "to skip in --skip"
    )
    return _FLAG.sub(field_name, message)


def _as_text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else word_for(str(value), _WORDS.get(name, {}))
