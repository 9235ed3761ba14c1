"""The user's own table, from which one or two inputs and a target are picked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glassnet import limits
from glassnet.arrays import Floats
from glassnet.encoding.features import NumericFeature
from glassnet.encoding.overview import overview
from glassnet.encoding.prepare import prepare
from glassnet.encoding.scaling import center_and_scale
from glassnet.errors import InputError
from glassnet.playground.messages import Sample
from glassnet.playground.rows import Rows, Span
from glassnet.tables.table import Table


class OwnTable:
    def __init__(self, table: Table, missing: Sequence[str] = ()) -> None:
        self._frame, self._missing, self._notes = table.frame, missing, list(table.notes)
        if (count := len(self._frame)) > limits.PLAYGROUND_ROWS:
            self._frame = self._frame.sample(limits.PLAYGROUND_ROWS, random_state=0).sort_index()
            self._notes.append(f"using {limits.PLAYGROUND_ROWS:,} of {count:,} rows, at random")
        columns, faults = overview(self._frame, missing)
        self._notes += faults
        # A counter is an id to `fit`, but here it may be the very x of a curve.
        self._inputs = [
            one["name"] for one in columns if one["kind"] == "number" and one["min"] < one["max"]
        ]
        self._targets = [
            one["name"]
            for one in columns
            if one["name"] in self._inputs
            or (one["kind"] == "category" and 1 < one["distinct"] <= limits.PLAYGROUND_CLASSES)
        ]
        if not self._inputs or len(self._targets) < 2:
            raise InputError(
                "the playground needs a column of numbers that vary, and another of numbers or of "
                f"up to {limits.PLAYGROUND_CLASSES} classes{''.join(f': {x}' for x in faults[:1])}"
            )

    def choices(self) -> dict[str, Any]:
        return {"inputs": self._inputs, "targets": self._targets}

    def rows(self, sample: Sample) -> Rows:
        names = [*sample.inputs, sample.target]
        if not (sample.inputs and set(sample.inputs) <= set(self._inputs)):
            raise InputError("choose one or two of the table's numeric columns as inputs")
        if sample.target not in self._targets or len(set(names)) < len(names):
            raise InputError("choose different columns for the inputs and the target")
        X, y = self._frame[names[:-1]], self._frame[sample.target]
        prepared = prepare(X, y, missing=self._missing, keep_all=True)
        values = np.hstack([prepared.inputs, prepared.targets])
        values, notes = values[~np.isnan(values).any(axis=1)], self._notes
        if not len(values):
            raise InputError("no row has a value in all of these columns: choose others")
        if gaps := len(self._frame) - len(values):
            notes = [*notes, f"left out {gaps:,} row{'s' * (gaps > 1)} with a missing value"]
        (target,) = prepared.schema.targets
        numeric = values.T[: -1 if target.categories else None]
        view = (*map(_span, numeric), (-0.1, 1.1))[:2]
        scalings = tuple(_scaling(slot, column) for slot, column in enumerate(numeric))
        whole = Rows(prepared.schema.inputs, target, values, len(values), view, scalings, (*notes,))
        return whole.holding_out(sample.test)


def _scaling(slot: int, column: Floats) -> NumericFeature:
    center, scale = center_and_scale(column)
    return NumericFeature(slot, center, scale or 1.0, fill=center)


def _span(column: Floats) -> Span:
    low, high = float(column.min()), float(column.max())
    margin = 0.06 * (high - low) or 1.0
    return low - margin, high + margin
