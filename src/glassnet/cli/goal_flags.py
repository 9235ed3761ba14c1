"""The flags that `optimize` and `suggest` share, as the library's arguments."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from glassnet.errors import InputError

_FLAGS = {"integers=False": "--no-integer", "confidence=0.5": "--confidence 0.5"}


@Parameter(name="*", group=Group("The goal (each may be repeated)", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class GoalFlags:
    maximize: tuple[str, ...] = ()
    """A target to make large, or a class to make likely."""
    minimize: tuple[str, ...] = ()
    """A target to make small, or a class to make unlikely."""
    goal: tuple[str, ...] = ()
    """NAME=VALUE to hit, or NAME=LOW:HIGH to keep within. Either end may be left empty."""

    def given(self) -> dict[str, Any]:
        wishes: list[tuple[str, Any]] = [(name, "maximize") for name in self.maximize]
        wishes += [(name, "minimize") for name in self.minimize]
        for name, text in _assignments("--goal", self.goal, "VALUE"):
            wishes.append((name, _range(text) or _number_or_label(text)))
        return _each_once("the goal", wishes)


@Parameter(name="*", group=Group("The inputs (each may be repeated)", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class InputFlags:
    fix: tuple[str, ...] = ()
    """Hold an input, as NAME=VALUE."""
    bound: tuple[str, ...] = ()
    """NAME=LOW:HIGH, or NAME=ONE,ANOTHER for a category (default: as in the data)."""
    constraint: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """A linear relation, in quotes, such as "water <= 0.5 * cement"."""
    integer: tuple[str, ...] = ()
    """Only this input must be a whole number (default: those that are in the data)."""
    no_integer: Annotated[bool, Parameter(negative=())] = False
    """No input need be a whole number."""
    levels: Annotated[tuple[str, ...], Parameter(alias="--level")] = ()
    """The only values that an input can take, as NAME=150,180,220."""
    steps: Annotated[tuple[str, ...], Parameter(alias="--step")] = ()
    """An input is a multiple of this, as NAME=0.25."""
    at_most: tuple[str, ...] = ()
    """Only so many of these inputs may be other than zero, as 2:NAME,NAME,NAME."""

    def given(self) -> dict[str, Any]:
        if self.integer and self.no_integer:
            raise InputError("give either --integer or --no-integer, not both")
        bounds = [
            (name, _range(text) or _items(text))
            for name, text in _assignments("--bound", self.bound, "LOW:HIGH")
        ]
        return {
            "fixed": _each_once("--fix", _assignments("--fix", self.fix, "VALUE")),
            "bounds": _each_once("--bound", bounds),
            "constraints": self.constraint,
            "integers": False if self.no_integer else self.integer or None,
            "levels": {
                name: _items(text)
                for name, text in named_values("--levels", self.levels, "ONE,ANOTHER").items()
            },
            "steps": named_values("--steps", self.steps, "STEP"),
            "at_most": list(map(_count_and_names, self.at_most)),
        }


@contextmanager
def naming_flags() -> Iterator[None]:
    """Make the library's notes and errors name a flag where they would name an argument."""

    def reworded(text: str) -> str:
        for argument, flag in _FLAGS.items():
            text = text.replace(argument, flag)
        return text

    def reword(record: logging.LogRecord) -> bool:
        record.msg = reworded(str(record.msg))
        return True

    logger = logging.getLogger("glassnet")
    logger.addFilter(reword)
    try:
        yield
    except InputError as error:
        raise InputError(reworded(str(error))) from None
    finally:
        logger.removeFilter(reword)


def named_values(flag: str, texts: Iterable[str], form: str) -> dict[str, Any]:
    """The values stay text, which the library reads as it would a cell of that column."""
    return _each_once(flag, _assignments(flag, texts, form))


def named_ranges(flag: str, texts: Iterable[str]) -> dict[str, Any]:
    ranges = named_values(flag, texts, "LOW:HIGH")
    return {name: _range(text) or text for name, text in ranges.items()}


def _assignments(flag: str, texts: Iterable[str], form: str) -> Iterable[tuple[str, str]]:
    for text in texts:
        name, _, value = text.rpartition("=")
        if not (name.strip() and value.strip()):
            raise InputError(f"{flag} must be NAME={form}, not {text!r}")
        yield name.strip(), value.strip()


def _items(text: str) -> list[str]:
    """Semicolons part them if there are any, since a name may hold a comma."""
    return [item.strip() for item in text.split(";" if ";" in text else ",") if item.strip()]


def _count_and_names(text: str) -> tuple[int, list[str]]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[:=]|of\s)(.+)", text)):
        raise InputError(f"--at-most must be a count and inputs, such as 2:a,b,c, not {text!r}")
    return int(match[1]), _items(match[2])


def _range(text: str) -> tuple[float | str | None, float | str | None] | None:
    with suppress(ValueError):
        low, high = (_end(end.strip()) for end in text.split(":"))
        return low, high
    return None


def _end(text: str) -> float | str | None:
    """A percentage stays text, so that the library can check it against its column."""
    if not text:
        return None
    amount = float(text.removesuffix("%"))
    return text if text.endswith("%") else amount


def _number_or_label(text: str) -> float | str:
    with suppress(ValueError):
        return float(text)
    return text


def _each_once(what: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise InputError(f"{what} names {name!r} twice: say one thing of each")
    return values


# The defaults for a command's arguments.
NO_GOAL = GoalFlags()
UNRESTRICTED = InputFlags()
