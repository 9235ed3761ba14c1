"""The user's own table, from which one or two inputs and a target are picked."""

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


class UserTable:
    """A file that has been read, and which of its columns can take which role."""

    def __init__(self, file: TableFile) -> None:
        table = file.read()
        self.file, self._frame, self.notes = file, table.frame, list(table.notes)
        if (count := len(self._frame)) > limits.PLAYGROUND_ROWS:
            self._frame = self._frame.sample(limits.PLAYGROUND_ROWS, random_state=0).sort_index()
            self.notes.append(f"using {limits.PLAYGROUND_ROWS:,} of {count:,} rows, at random")
        columns, faults = overview(self._frame, file.missing)
        self.notes += faults
        self._form = file.form(table.how)
        # A counter is an id to `fit`, but here it may be the very x of a curve.
        self._numbers = [
            one["name"] for one in columns if one["kind"] == "number" and one["min"] < one["max"]
        ]
        names: list[str] = [one["name"] for one in columns]
        labels = {one["name"]: one["distinct"] for one in columns if one["kind"] == "category"}
        self.inputs, self.targets = (
            [name for name in names if name in self._numbers or 1 < labels.get(name, 0) <= most]
            for most in (limits.PLAYGROUND_CATEGORIES, limits.PLAYGROUND_CLASSES)
        )
        if len(self.inputs) < 2 or not self.targets:
            raise InputError(
                f"cannot use {file.name}: it needs two columns that vary, of numbers or of up to "
                f"{limits.PLAYGROUND_CLASSES} categories{''.join(f': {x}' for x in faults[:1])}"
            )

    def describe(self, config: Configuration) -> dict[str, Any]:
        """The choices that the page offers, and the first rows as they were read."""
        preview = self._frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
        return {
            "name": self.file.name,
            "inputs": self.inputs,
            "targets": self.targets,
            "either_task": self._has_few_values(config.target),
            "form": self._form,
            "preview": [
                list(preview),
                *preview.astype(object).fillna("").map(str).to_numpy().tolist(),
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
        """The rows that have a value in each of the chosen columns."""
        names = [*config.inputs, config.target]
        for name in names:
            if name not in (self.targets if name == config.target else self.inputs):
                raise InputError(f"{self.file.name} has no usable column {name!r}")
        if not config.inputs or len(set(names)) < len(names):
            raise InputError("choose different columns for the inputs and the target")
        task = config.task if self._has_few_values(config.target) else ""
        X, y = self._frame[names[:-1]], self._frame[config.target]
        prepared = prepare(X, y, task=task or None, missing=self.file.missing, keep_all=True)
        values = np.hstack([prepared.inputs, prepared.targets])
        values, notes = values[~np.isnan(values).any(axis=1)], self.notes
        if not len(values) or values.shape[1] < len(names):
            raise InputError("these columns are not filled in the same rows: choose others")
        if gaps := len(self._frame) - len(values):
            notes = [*notes, f"left out {gaps:,} row{'s' * (gaps > 1)} with a missing value"]
        inputs, (target,) = prepared.schema.inputs, prepared.schema.targets
        spans = tuple(map(_span, (*inputs, target), values.T))[:2]
        whole = Dataset(
            inputs, target, values, len(values), spans, True, (*map(in_page_words, notes),)
        )
        return whole.holding_out(config.test, config.data_seed)

    def _has_few_values(self, name: str) -> bool:
        """Whether this is a column of numbers that may stand for classes."""
        return name in self._numbers and self._frame[name].nunique() <= limits.PLAYGROUND_CLASSES

    def _likely_inputs(self, target: str) -> list[tuple[str, ...]]:
        """Two columns or else one, numbers first, from those that share a row with the target."""
        filled = self._frame[self._frame[target].notna()]
        names = [name for name in self.inputs if name != target and filled[name].notna().any()]
        names.sort(key=lambda name: name not in self._numbers)
        return list(dict.fromkeys((*names[:count],) for count in (2, 1) if names))


def _span(column: Column, values: Floats) -> Span:
    if column.categories:
        return -0.5, len(column.categories) - 0.5
    low, high = float(values.min()), float(values.max())
    margin = 0.06 * (high - low) or max(1.0, 0.01 * abs(low))
    return low - margin, high + margin
