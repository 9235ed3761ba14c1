"""The flags that several commands share. Whatever is None was not given."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from glassnet import vocabulary
from glassnet.errors import InputError

File = Annotated[str, Parameter(allow_leading_hyphen=True)]
Json = Annotated[bool, Parameter(negative=(), help="Print the result as one JSON object.")]


def choice(names: tuple[str, ...], meaning: str) -> Parameter:
    """The library checks the value, so that it is refused in the same words everywhere."""
    return Parameter(help=f"{meaning}: {', '.join(names)}.")


@Parameter(name="*", group=Group("Columns (each may be repeated)", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class ColumnFlags:
    target: tuple[str, ...] = ()
    """The column to predict."""
    use: tuple[str, ...] = ()
    """Take only this column as an input."""
    drop: tuple[str, ...] = ()
    """Leave this column out."""
    category: tuple[str, ...] = ()
    """Read this column as labels, even if they look like numbers."""


@Parameter(name="*", group=Group("Settings", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class TrainingFlags:
    hidden: str | None = None
    """Widths of the hidden layers, such as 12,12, or none."""
    activation: Annotated[str | None, choice(vocabulary.ACTIVATIONS, "Hidden units")] = None
    output: Annotated[str | None, choice(vocabulary.OUTPUTS, "Output units")] = None
    init: Annotated[str | None, choice(vocabulary.INITS, "Starting weights")] = None
    loss: Annotated[str | None, choice(vocabulary.LOSSES, "What is minimised")] = None
    solver: Annotated[str | None, choice(vocabulary.SOLVERS, "How to train")] = None
    epochs: int | None = None
    """Most passes over the data; for a full-batch solver, most iterations."""
    learning_rate: float | None = None
    """The size of a step."""
    schedule: Annotated[str | None, choice(vocabulary.SCHEDULES, "How the rate changes")] = None
    momentum: float | None = None
    """The share of the last step that carries on."""
    batch_size: int | None = None
    """Rows in each step."""
    shuffle: bool | None = None
    """Whether each epoch takes the rows in a new order."""
    alpha: float | None = None
    """The L2 penalty."""
    validation: str | None = None
    """A file, or a fraction of the rows, whose error decides when to stop."""
    patience: int | None = None
    """Stop after this many epochs with no gain, and keep the best weights."""
    tol: float | None = None
    """Stop when the relative gain stays below this; 0 never stops."""
    dtype: Annotated[str | None, choice(vocabulary.DTYPES, "Precision of training")] = None
    seed: int | None = None
    """The same seed gives the same result (default 0)."""

    def given(self) -> dict[str, Any]:
        """The settings that were given, as the library takes them; a file is still its path."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        if self.hidden is not None:
            given["hidden"] = widths(self.hidden)
        if self.validation is not None:
            given["validation"] = fraction_or_path(self.validation)
        return given


def widths(text: str) -> tuple[int, ...]:
    if text.strip().casefold() == "none":
        return ()
    try:
        return tuple(int(width) for width in text.strip("()[] ").removesuffix(",").split(","))
    except ValueError:
        raise InputError(
            f"--hidden cannot be {text!r}: give widths such as 12,12, or none"
        ) from None


def named_number(flag: str, text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(number)
    raise InputError(f"{flag} must be NAME=NUMBER, not {text!r}")


def named_range(flag: str, text: str) -> tuple[str, tuple[float | None, float | None]]:
    """An end that is left empty is None."""
    name, _, ends = text.rpartition("=")
    with suppress(ValueError):
        low, high = (float(end) if end.strip() else None for end in ends.split(":"))
        if name:
            return name, (low, high)
    raise InputError(f"{flag} must be NAME=LOW:HIGH, not {text!r}")


def fraction_or_path(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


@Parameter(name="*", group=Group("Reading the table (guessed unless given)", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class ReadingFlags:
    sheet: str | None = None
    """A sheet, a file in a zip archive or a MATLAB variable, by name or counted from 1."""
    separator: str | None = None
    """comma, semicolon, tab, space or any one character."""
    decimal: str | None = None
    """The decimal mark: point or comma."""
    encoding: str | None = None
    """A text encoding other than UTF-8, UTF-16 and Windows-1252."""
    skip: int | None = None
    """The number of rows above the table."""
    header: bool | None = None
    """Whether the first row names the columns."""
    units: bool | None = None
    """Whether a row of units follows the header."""
    comments: bool | None = None
    """Whether rows that start with # or a like mark are comments."""
    footer: int | None = None
    """The number of rows under the table, such as totals."""
    missing: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """Another value that means missing, such as -200. May be repeated."""


# The defaults for a command's arguments.
NO_SETTINGS = TrainingFlags()
GUESSED = ReadingFlags()
