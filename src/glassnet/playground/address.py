"""A configuration as the part of the page's address after the #."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlencode

from msgspec.structs import asdict, replace

from glassnet.errors import InputError
from glassnet.playground.configuration import DRAWINGS, Configuration, DrawnPoint, checked, preset
from glassnet.playground.lessons import CLOSED, LESSONS
from glassnet.playground.table_file import LABELS
from glassnet.vocabulary import one_of

_DEFAULTS = asdict(Configuration())
_FOR_A_TABLE = ("inputs", "target", "task")
_LEFT_OUT_IF_DEFAULT = ("data_seed", "task", "l1", "show_test", "hide", "lesson")
_FURTHEST_POINT = 1e3


class Address(NamedTuple):
    config: Configuration
    reading: dict[str, str]  # the options for reading a table
    complaints: list[str]  # one for each value that had to be left out


def write_address(config: Configuration, reading: Mapping[str, str]) -> str:
    """Of the two drawings, and a table's columns and options, it holds only those in use."""
    unused = (*DRAWINGS.values(), *(() if config.data == "table" else _FOR_A_TABLE))
    fields: dict[str, object] = {
        name: value if name == "inputs" else _as_text(value)
        for name, value in asdict(config).items()
        if name not in unused and not (name in _LEFT_OUT_IF_DEFAULT and value == _DEFAULTS[name])
    }
    if config.data in DRAWINGS:
        fields["points"] = "_".join(
            "*".join(map(_as_text, (*point[:3], int(point.held_out)))) for point in config.points
        )
    if config.data == "table":
        fields |= reading
    return urlencode(fields, doseq=True, safe="*")


def read_address(address: str, default_data: str) -> Address:
    fields = parse_qs(address, keep_blank_values=True)
    reading = {name: fields.pop(name)[0] for name in LABELS if name in fields}
    points, changes, complaints = fields.pop("points", [""])[0], {}, []
    for name, texts in fields.items():
        try:
            if name == "lesson":
                changes[name] = one_of(name, texts[0], [*LESSONS, CLOSED])
            else:
                changes |= checked({name: texts if name == "inputs" else _parsed(name, texts[0])})
        except InputError as error:
            complaints.append(str(error))
    lesson = LESSONS.get(changes.get("lesson", ""))
    base = lesson.config if lesson else preset(changes.get("data", default_data))
    config = replace(base, **changes)
    if config.data in DRAWINGS:
        config = _with_drawing(config, points, complaints)
    return Address(config, reading, complaints)


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return "_".join(map(_as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _parsed(name: str, text: str) -> Any:
    """The text as its setting's type if it can be. Otherwise the setting's check refuses it."""
    default = _DEFAULTS.get(name, "")
    if isinstance(default, tuple):
        return [_number(item) for item in text.split("_") if item]
    if isinstance(default, bool):
        return {"true": True, "false": False}.get(text, text)
    return text if isinstance(default, str) else _number(text)


def _number(text: str) -> Any:
    with suppress(ValueError):
        number = float(text)
        return int(number) if number.is_integer() else number
    return text


def _with_drawing(config: Configuration, text: str, complaints: list[str]) -> Configuration:
    """A point is x*y*class*held out."""
    points, bad = [], []
    for item in filter(None, text.split("_")):
        match [_number(part) for part in item.split("*")]:
            case [
                int() | float() as x,
                int() | float() as y,
                0 | 1 as label,
                0 | 1 as held_out,
            ] if abs(x) <= _FURTHEST_POINT and abs(y) <= _FURTHEST_POINT:
                points.append(DrawnPoint(float(x), float(y), label, held_out == 1))
            case _:
                bad.append(item)
    if bad:
        complaints.append(f"points cannot hold {bad[0][:40]!r}: a point is x*y*class*held_out")
    try:
        config = config.with_points(points)
    except InputError as error:
        complaints.append(f"points: {error}")
    return config
