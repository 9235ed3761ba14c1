"""`Note`: something to tell the user, with advice in the terms of the interface that they use."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)


@dataclass(frozen=True)
class Note:
    """`text` stands alone, as a page shows it. `str` adds the advice for the present reader."""

    text: str
    is_warning: bool = False  # rows were dropped, or a result cannot be trusted
    python: str = ""  # advice, which follows the text directly
    command_line: str = ""

    def advising(self, advice: str, python: str, command_line: str) -> "Note":
        """The {} in `advice` stands for an argument in Python, and a flag on the command line."""
        return replace(self, python=advice.format(python), command_line=advice.format(command_line))

    def __str__(self) -> str:
        return self.text + worded(self.python, self.command_line)


def warning(text: str) -> Note:
    return Note(text, is_warning=True)


def worded(python: str, command_line: str) -> str:
    """For a message that is read at once, such as an error's."""
    return command_line if _ON_COMMAND_LINE.get() else python


def setting(name: str, value: object) -> str:
    """An argument with its value, or the flag that stands for it."""
    return worded(f"{name}={value!r}", f"--{name.replace('_', '-')} {value}")


@contextmanager
def worded_for_command_line() -> Iterator[None]:
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def log_warnings(notes: Iterable[Note]) -> None:
    """Of a summary's notes. They are marked, so that a command which prints it can skip them."""
    for note in notes:
        if note.is_warning:
            logging.getLogger("glassnet").warning("%s", str(note), extra={"in_summary": True})


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
