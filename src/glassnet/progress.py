"""The `progress` argument: a function to call as the work goes on, or True for a bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from glassnet.errors import InputError

Callback: TypeAlias = Callable[[int, float], object]  # of an epoch and its loss; True stops
ProgressCallback: TypeAlias = Callable[[float, str], object]
Progress: TypeAlias = ProgressCallback | bool | None

_CELLS = 24


@contextmanager
def reporting(progress: Progress) -> Iterator[ProgressCallback]:
    """Yield what to call. The bar is a line of plain text, which a notebook too can redraw."""
    if callable(progress):
        yield progress
        return
    if progress not in (None, True, False):
        raise InputError(f"progress must be True, False or a function, not {progress!r}")
    shown = ""

    def draw(fraction: float, stage: str) -> None:
        nonlocal shown
        line = f"[{'#' * int(_CELLS * fraction):{_CELLS}}] {fraction:4.0%} {stage}".ljust(
            len(shown)
        )
        if progress and line != shown:
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            shown = line

    try:
        yield draw
    finally:
        if shown:
            print(file=sys.stderr)
