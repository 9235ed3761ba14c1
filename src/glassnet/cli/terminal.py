"""Results go to standard output, notes and progress to standard error, and signals end the run."""

import io
import json
import logging
import os
import re
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import isfinite
from typing import NoReturn

from glassnet.files import remove_drafts

# Control characters and changes of writing direction, with which a file could drive the terminal.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_TIME_TO_CLEAN_UP = 0.5  # seconds
_SHOW_CURSOR = "\x1b[?25h"


def configure_stdout() -> None:
    """A terminal shows what it cannot encode as escapes; a file or a pipe gets UTF-8."""
    if isinstance(getattr(sys.stdout, "buffer", None), io.FileIO):
        # Under PYTHONUNBUFFERED, Python ignores a short write, such as one to a full disk.
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w", buffering=1, closefd=False)
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def escape_controls(text: str) -> str:
    """The text with its control characters written as escapes."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def show(text: str) -> None:
    """Print a result on standard output."""
    print(escape_controls(text))


def show_json(result: Mapping[str, object]) -> None:
    """Print a result as one JSON object."""
    print(json.dumps(_finite(result), indent=2))


def _finite(value: object) -> object:
    """JSON has no NaN or infinity."""
    if isinstance(value, Mapping):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells as text, in left-aligned columns."""
    cells = [[" ".join(escape_controls(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def tell(text: str) -> None:
    """Print a message on standard error."""
    try:
        print(escape_controls(text), file=sys.stderr, flush=True)
    except OSError:  # nobody is listening, which is no reason to lose the work
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def note(*texts: str) -> None:
    """Print each text as a note, on standard error."""
    for text in texts:
        tell(f"note: {text}")


class _NoteHandler(logging.Handler):
    """Shows each message once, although a command may predict many blocks of rows."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "in_summary", False):
            return
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            note(message)


@contextmanager
def log_as_notes() -> Iterator[None]:
    """Show the library's logged warnings as notes."""
    logger, handler = logging.getLogger("glassnet"), _NoteHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yield `progress(fraction, stage)`, which draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction, stage: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("starting", total=1.0)
        yield lambda fraction, stage: bar.update(task, completed=fraction, description=stage)


def exit_soon_after_signal() -> None:
    """Start a watchdog thread, which exits if the main thread has not done so in time.

    Python handles a signal only between its own instructions, so a long call into the compiler or
    a parser holds it back, and a callback from one can swallow it.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
    signal.signal(signal.SIGTERM, lambda *_: exit_now(signal.SIGTERM))

    def watchdog() -> None:
        while (number := receiver.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(_TIME_TO_CLEAN_UP)
        exit_now(number)

    threading.Thread(target=watchdog, daemon=True).start()


def exit_now(signal_number: int = signal.SIGINT) -> NoReturn:
    """Exit with the status that a shell gives that signal, without waiting for worker threads."""
    try:
        remove_drafts()
        if os.isatty(2):
            os.write(2, f"{_SHOW_CURSOR}\n".encode())
        os.write(2, b"interrupted\n")
    finally:
        os._exit(128 + signal_number)
