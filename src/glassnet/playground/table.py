"""The user's own table, from which one or two inputs and a target are picked."""

from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from msgspec.structs import replace

from glassnet import limits
from glassnet.arrays import Floats
from glassnet.columns.overview import overview
from glassnet.columns.prepare import prepare
from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.playground.configuration import Configuration
from glassnet.playground.data import Dataset, Span
from glassnet.playground.table_file import TableFile, in_page_words

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 12
_MOST_CHOICES_TRIED = 40
_MOST_REASONS = 5


class UserTable:
    """A file that has been read, and which of its columns can take which role."""

    def __init__(self, file: TableFile) -> None:
        self.file, self.contents = file, file.read()
        self._frame = self.contents.frame
        columns, faults = overview(self._frame, file.missing)
        self._form = file.form(self.contents.how)
        self._numbers = [column["name"] for column in columns if column["kind"] == "number"]
        # For each role, every column's name with the reason why it cannot take it, or "".
        self._obstacles = {
            role: {column["name"]: _obstacle(column, most) for column in columns}
            for role, most in [
                ("inputs", limits.PLAYGROUND_CATEGORIES),
                ("targets", limits.PLAYGROUND_CLASSES),
                ("fit_targets", limits.CATEGORIES),
            ]
        }
        self.inputs, self.targets = (
            [name for name, obstacle in self._obstacles[role].items() if not obstacle]
            for role in ("inputs", "targets")
        )
        if len(self.inputs) < 2 or not self.targets:
            raise InputError(
                f"cannot use {file.name}: it needs two columns that vary, of numbers or labels"
                + "".join(f"; {reason}" for reason in [*self._reasons("targets"), *faults[:1]])
            )
        self.notes = [*self.contents.notes, *faults]
        self._either_task = [
            name
            for name in self._numbers
            if self._frame[name].nunique() <= limits.PLAYGROUND_CLASSES
        ]
        # A change of the test share or the features should not read a million rows again.
        self._rows = lru_cache(maxsize=1)(self._complete_rows)

    def describe(self) -> dict[str, Any]:
        """The choices that the page offers, and the first rows as they were read."""
        preview, names = self._frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS], list(self._frame)
        return {
            "name": self.file.name,
            "size": f"{len(self._frame):,} rows of {len(names):,} columns",
            **{role: list(obstacles.items()) for role, obstacles in self._obstacles.items()},
            "either_task": self._either_task,
            "form": self._form,
            "preview": [
                list(preview),
                *preview.astype(object).fillna("").map(_cell_text).to_numpy().tolist(),
            ],
        }

    def with_columns(self, config: Configuration) -> Configuration:
        """Keep the columns that are chosen if they work here, or else find some that do."""
        config = replace(config, data="table")
        guesses = (
            replace(config, inputs=inputs, target=target, task="")
            for target in reversed(self.targets)
            for inputs in self._likely_inputs(target)
        )
        for candidate in (config, *islice(guesses, _MOST_CHOICES_TRIED)):
            try:
                self.dataset(candidate)
            except InputError:
                continue
            return candidate
        raise InputError(
            f"cannot use {self.file.name}: no two of its columns are filled in the same rows"
        )

    def dataset(self, config: Configuration) -> Dataset:
        """The rows that have a value in each of the chosen columns, or a sample of them."""
        roles = {**dict.fromkeys(config.inputs, "inputs"), config.target: "targets"}
        for name, role in roles.items():
            if obstacle := self._obstacles[role].get(name, "is not there"):
                raise InputError(f"in {self.file.name}, the column {name!r} {obstacle}")
        if not config.inputs or len(roles) <= len(config.inputs):
            raise InputError("choose different columns for the inputs and the target")
        task = config.task if config.target in self._either_task else ""
        rows = self._rows(config.inputs, config.target, task)
        return rows.holding_out(config.test, config.data_seed)

    def _complete_rows(self, inputs: tuple[str, ...], target: str, task: str) -> Dataset:
        X, y = self._frame[list(inputs)], self._frame[target]
        prepared = prepare(X, y, task=task or None, missing=self.file.missing, keep_all=True)
        values = np.hstack([prepared.inputs, prepared.targets])
        values = values[~np.isnan(values).any(axis=1)]
        if not len(values) or values.shape[1] <= len(inputs):
            raise InputError("these columns are not filled in the same rows: choose others")
        notes = [*self.notes, *self._reasons("inputs")]
        if gaps := len(self._frame) - len(values):
            notes.append(f"left out {gaps:,} row{'s' * (gaps > 1)} with a missing value")
        if (count := len(values)) > (most := limits.PLAYGROUND_ROWS):
            values = values[np.sort(np.random.default_rng(0).choice(count, most, replace=False))]
            notes.append(f"using {most:,} of {count:,} rows, at random")
        schema = prepared.schema
        return Dataset(
            schema.inputs,
            schema.targets[0],
            values,
            training=len(values),
            spans=tuple(map(_span, (*schema.inputs, *schema.targets), values.T))[:2],
            standardize=True,
            notes=tuple(map(in_page_words, notes)),
            missing=schema.missing,
        )

    def _reasons(self, role: str) -> list[str]:
        """Why the first few of the columns that cannot take this role cannot."""
        return [
            f"{name!r} cannot be drawn, since it {obstacle}"
            for name, obstacle in self._obstacles[role].items()
            if obstacle
        ][:_MOST_REASONS]

    def _likely_inputs(self, target: str) -> list[tuple[str, ...]]:
        """Two columns or else one, numbers first, from those that share a row with the target."""
        filled = self._frame[self._frame[target].notna()]
        names = [name for name in self.inputs if name != target and filled[name].notna().any()]
        names.sort(key=lambda name: name not in self._numbers)
        return list(dict.fromkeys((*names[:count],) for count in (2, 1) if names))


def _cell_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _obstacle(column: dict[str, Any], most_labels: int) -> str:
    """What keeps a column from being used, to follow the word "it"; or nothing."""
    if column["kind"] == "number":  # a counter is an id to `fit`, but may be the x of a curve
        return "" if column["min"] < column["max"] else "is constant"
    if column["kind"] == "mixed":
        return "mixes numbers and text"
    if "left_out" in column:
        return str(column["left_out"]).removeprefix("it ")
    if column["distinct"] > most_labels:
        return f"has {column['distinct']:,} labels, and the most is {most_labels:,}"
    return ""


def _span(column: Column, values: Floats) -> Span:
    if column.categories:
        return -0.5, len(column.categories) - 0.5
    low, high = float(values.min()), float(values.max())
    margin = 0.06 * (high - low) or max(1.0, 0.01 * abs(low))
    return low - margin, high + margin
