"""`invert`: the value of one input that explains a measurement.

Its interval is the set of values whose own interval holds the measurement (Fieller's method).
That set may be empty, open at an end, or in several pieces, and a note then says so.
"""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2

from glassnet.arrays import Flags, Floats
from glassnet.columns.raw import as_raw_table
from glassnet.columns.schema import Column
from glassnet.design.advice import unpredictable_notes
from glassnet.design.arguments import input_slot
from glassnet.design.chance import Forecaster
from glassnet.design.scatter import output_periods
from glassnet.errors import InputError
from glassnet.model.model import Model, require_error_bars, state_of
from glassnet.model.state import ModelState
from glassnet.model.summary import blank_notes
from glassnet.notes import counted
from glassnet.parallel import one_blas_thread
from glassnet.tables import names
from glassnet.tables.cells import folded
from glassnet.tables.names import distinct_names, listed
from glassnet.tables.number_format import attach_formats, attached_formats
from glassnet.vocabulary import real_number

# Positions run from 0 to 1 over the data. They go a little further, so that an interval near an
# end can close.
_GRID = np.arange(-16, 177) / 160
_ZOOMS, _ZOOM = 3, np.linspace(0, 1, 12)[1:-1]  # how often, and how finely, a cell is divided
_BLOCK_ROWS = 256
_DISAGREEMENT = 0.001  # targets whose best fit is less likely than this contradict each other
_LOGGER = logging.getLogger("glassnet")


def invert(
    model: Model, measured: Any, unknown: str | int | None = None, *, level: float = 0.95
) -> pd.DataFrame:
    """Find the value of an input from what was measured, as from a calibration curve.

    Parameters
    ----------
    model : Model
        A regression, from `fit` or `load`.
    measured : data frame or dict
        The targets, and every input but the unknown one. Several targets are used together, and
        their errors count as independent. With no other inputs, a list of one target's values
        will do.
    unknown : str or int, optional
        The input to find. It may be left out if it is the only one that `measured` lacks.
    level : float, default 0.95
        How often the interval should hold the true value.

    Returns
    -------
    pandas.DataFrame
        For each row, ``NAME``, ``NAME_low``, ``NAME_high`` and a ``note``, which is empty unless
        there is no solution, there are several, or one is beyond the data. An end that the data
        cannot bound is infinite. With several solutions, the interval spans them all.

    Examples
    --------
    >>> import glassnet
    >>> x = np.linspace(0, 10, 40)
    >>> model = glassnet.fit({"dose": x}, {"signal": x / (x + 2)}, effort="low")
    >>> round(float(invert(model, {"signal": [0.6]}, "dose")["dose"][0]), 1)
    3.0
    """
    state, level = state_of(model), real_number("level", level, positive=True, below=1)
    if model.task == "classification":
        raise InputError("invert needs a regression: for a classifier, use optimize")
    require_error_bars(state)
    table = _as_frame(state, measured)
    slot = _unknown_slot(state, unknown, table)
    slots, actual = _known_slots(state, table, slot)
    curve, rows = _Curve(state, slot, level), []
    with one_blas_thread():
        for start in range(0, len(slots), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            rows += curve.solve(slots[block], actual[block])
    name = model.inputs[slot]
    used = np.compress(np.isfinite(actual).any(axis=0), model.targets).tolist()
    notes = list(unpredictable_notes(model, used))
    if doubtful := sum(bool(row[-1]) for row in rows):
        notes.append(
            f"in {doubtful:,} of {counted(len(rows), 'row')}, the data do not settle {name!r}: "
            "the column note says why"
        )
    for note in notes:
        _LOGGER.warning(note)
    columns = distinct_names([name, f"{name}_low", f"{name}_high", "note"])
    return pd.DataFrame(rows, table.index, columns)


def _as_frame(state: ModelState, measured: Any) -> pd.DataFrame:
    """Columns with no names are the targets."""
    targets = [target.name for target in state.schema.targets]
    if isinstance(measured, pd.Series) and not set(targets).isdisjoint(measured.index):
        measured = measured.to_dict()  # one row of a table
    given = as_raw_table("measured", measured)
    frame = given.data if isinstance(given.data, pd.DataFrame) else pd.DataFrame(given.data)
    if given.names is not None:
        return attach_formats(frame.set_axis(given.names, axis=1), attached_formats(frame))
    if given.width != len(targets):
        raise InputError(f"measured needs named columns, for {listed(targets)} and known inputs")
    return frame.set_axis(targets, axis=1)


def _unknown_slot(state: ModelState, unknown: object, table: pd.DataFrame) -> int:
    inputs = state.schema.inputs
    if unknown is not None:
        if unknown in [target.name for target in state.schema.targets]:
            raise InputError(f"{unknown!r} is a target: name the input that is to be found")
        slots = [input_slot(state.schema, "the unknown", unknown)]
    else:
        slots = [k for k, c in enumerate(inputs) if len(inputs) == 1 or not _has(table, c)]
    if len(slots) != 1:
        raise InputError(f"say which input is to be found, of {listed(c.name for c in inputs)}")
    if (column := inputs[slots[0]]).categories is not None:
        raise InputError(f"{column.name!r} is a category, and only a number can be found")
    return slots[0]


def _known_slots(state: ModelState, table: pd.DataFrame, unknown: int) -> tuple[Floats, Floats]:
    """Those of the inputs, and of the targets, which are NaN where they were not measured."""
    schema = state.schema
    if not (targets := [column for column in schema.targets if _has(table, column)]):
        raise InputError(f"no column has a measurement of {listed(c.name for c in schema.targets)}")
    known = [column for slot, column in enumerate(schema.inputs) if slot != unknown]
    columns = (*known, *targets)
    values, notes = replace(schema, inputs=columns, given=()).input_slots(table)
    slots = np.insert(values[:, : len(known)], unknown, 0, axis=1)
    actual = np.full((len(table), len(schema.targets)), np.nan)
    actual[:, [schema.targets.index(column) for column in targets]] = values[:, len(known) :]
    for column in targets:
        (place,) = names.positions([column.name], list(table.columns))
        is_bound = table.iloc[:, place].astype(str).str.match(r"\s*[<>≤≥]").to_numpy(bool)
        actual[is_bound, schema.targets.index(column)] = np.nan  # such as <0.8
    for note in [*notes, *blank_notes(state, slots)]:
        _LOGGER.warning(note)
    return slots, actual


def _has(table: pd.DataFrame, column: Column) -> bool:
    return folded(column.name_among(table.columns)) in map(folded, table.columns)


class _Solution(NamedTuple):
    """In positions."""

    best: float
    low: float
    high: float
    note: str = ""


class _Curve:
    """The model along one input."""

    def __init__(self, state: ModelState, slot: int, level: float) -> None:
        self._state, self._slot, self._forecaster = state, slot, Forecaster(state, [level])
        self._allowed = chi2.ppf(level, 1)
        self._range = state.domain.ranges[slot] or (0.0, 0.0)
        if self._range[0] == self._range[1]:
            raise InputError(f"the range of {state.schema.inputs[slot].name!r} is not known")
        self._is_logarithmic = slot in state.domain.logarithmic and self._range[0] > 0
        self._has_ends = slot not in state.domain.periodic

    def solve(self, slots: Floats, actual: Floats) -> list[tuple[Any, ...]]:
        """On a grid, whose cells are divided again wherever they hold a result."""
        grid = _GRID if self._has_ends else _GRID[(_GRID >= 0) & (_GRID <= 1)]
        positions, rows = np.tile(grid, (len(slots), 1)), np.arange(len(slots))[:, None]
        scores, counts = self._scores(slots, actual, positions), np.isfinite(actual).sum(axis=1)
        solutions = list(map(self._solution, positions, scores, counts))
        for _ in range(_ZOOMS):
            points = np.array([solution[:3] for solution in solutions])
            cells = (positions[:, None] <= points[..., None]).sum(axis=2)
            cells = cells.clip(1, positions.shape[1] - 1)
            before, after = positions[rows, cells - 1, None], positions[rows, cells, None]
            added = (before + (after - before) * _ZOOM).reshape(len(slots), -1)
            order = np.argsort(np.hstack([positions, added]), axis=1)
            scores = np.hstack([scores, self._scores(slots, actual, added)])[rows, order]
            positions = np.hstack([positions, added])[rows, order]
            solutions = list(map(self._solution, positions, scores, counts))
        values, solved = self._values(np.array([s[:3] for s in solutions])), slots.copy()
        solved[:, self._slot] = values[:, 0]
        unlike = "beyond the data: the inputs are unlike the training rows"
        flags = self._state.evaluate("unfamiliar", solved)[:, 0] > 0
        notes = [s.note or unlike * int(flag) for s, flag in zip(solutions, flags, strict=True)]
        return list(zip(*values.T.tolist(), notes, strict=True))

    def _values(self, positions: Floats) -> Floats:
        low, high = self._range
        if not self._is_logarithmic:
            return low + positions * (high - low)
        return np.asarray(low * (high / low) ** positions)

    def _scores(self, slots: Floats, actual: Floats, positions: Floats) -> Floats:
        """Return (rows, positions, targets): each measurement's normal score, or 0 with none."""
        points = np.repeat(slots, positions.shape[1], axis=0)
        points[:, self._slot] = self._values(positions).ravel()
        packed = points.view(f"V{points[0].nbytes}")[:, 0]  # rows often share their curve
        _, firsts, copies = np.unique(packed, return_index=True, return_inverse=True)
        forecast = self._forecaster(points[firsts])
        mean, measured = forecast.mean[copies], np.repeat(actual, positions.shape[1], axis=0)
        errors = np.nan_to_num(measured - self._state.decoder.nearest(mean, measured))
        below, above = np.abs(forecast.quantiles[copies] - mean[..., None]).transpose(2, 0, 1)
        widths = np.maximum(np.where(errors < 0, below, above), 1e-10 * np.abs(errors) + 1e-300)
        scores = errors / widths * forecast.scores[1]
        # Half a turn away, an angle's error changes its sign in a jump, which is no crossing.
        periods = output_periods(self._state)
        scores[(periods > 0) & (np.abs(errors) > 0.45 * periods)] = np.nan
        return np.asarray(scores.reshape(*positions.shape, -1))

    def _solution(self, positions: Floats, scores: Floats, count: int) -> _Solution:
        """For one row, with so many targets measured."""
        if not count:
            return _Solution(
                np.nan, np.nan, np.nan, "no solution: nothing was measured, or only a bound"
            )
        nearest, misfits, pieces = self._agreement(positions, scores, count)
        in_data = (nearest >= 0) & (nearest <= 1)
        # Error bars widen beyond the data, so a near miss there is no sign of a solution.
        is_exact = misfits == (misfits.min() if count > 1 else 0)
        inside = pieces[(pieces[:, 1] >= 0) & (pieces[:, 0] <= 1)]
        pieces = inside if len(inside) or not is_exact.any() else pieces
        if not len(pieces):
            return _Solution(
                np.nan, np.nan, np.nan, self._no_solution(nearest, misfits, in_data, count)
            )
        is_held = ((pieces[:, :1] <= nearest) & (nearest <= pieces[:, 1:])).any(axis=0)
        ranks = np.where(is_exact, ~in_data, 2 + ~in_data + misfits / (1 + misfits))
        ranks = np.where(is_held, ranks, np.inf)
        ties = nearest[ranks == np.nanmin(ranks)]
        best, low, high = ties[(len(ties) - 1) // 2], pieces[0, 0], pieces[-1, 1]
        if self._has_ends:
            low, high = (
                (-np.inf if low <= _GRID[0] else low),
                (np.inf if high >= _GRID[-1] else high),
            )
        notes = []
        if len(pieces) > 1:
            spans = (f"{start:.4g} to {end:.4g}" for start, end in self._values(pieces[:4]))
            notes.append(f"several solutions: {', or '.join(spans)}" + ", ..." * (len(pieces) > 4))
        elif np.ptp(ties) > _GRID[1] - _GRID[0]:
            notes.append("several solutions: the curve turns or is flat within the interval")
        elif not (is_exact & is_held).any() and np.isfinite(high - low):
            notes.append("no exact solution: the curve only comes near the measurement")
        for end, is_beyond in enumerate([best < 0 or np.isinf(low), best > 1 or np.isinf(high)]):
            if is_beyond:
                notes.append(f"beyond the data: {self._past(end)}")
        return _Solution(best, low, high, "; ".join(notes))

    def _agreement(
        self, positions: Floats, scores: Floats, count: int
    ) -> tuple[Floats, Floats, Floats]:
        """Each cell's best position and its sum of squared scores, and the pieces that agree.

        The scores are taken to be straight within a cell, so their squares make a parabola.
        """
        first, steps, widths = scores[:-1], np.diff(scores, axis=0), np.diff(positions)
        squares = (steps**2).sum(axis=1) + 1e-200
        vertices = -(first * steps).sum(axis=1) / squares
        least, misfits = (
            np.nan_to_num(((first + shares[:, None] * steps) ** 2).sum(axis=1), nan=1e30)
            for shares in (vertices, vertices.clip(0, 1))
        )
        if count == 1:
            misfits[first.sum(axis=1) * scores[1:].sum(axis=1) <= 0] = 0  # a crossing
        allowed = self._allowed
        if count > 1 and misfits.min() < chi2.isf(_DISAGREEMENT, count - 1):
            allowed += misfits.min()  # a likelihood ratio, which leaves out their disagreement
        reach, agrees = np.sqrt(np.maximum(allowed - least, 0) / squares), misfits <= allowed
        starts, nearest, ends = (
            np.where(shares >= 1, positions[1:], positions[:-1] + widths * shares.clip(0))
            for shares in (vertices - reach, vertices, vertices + reach)
        )
        starts, ends = starts[agrees], ends[agrees]
        gaps = np.flatnonzero(starts[1:] > ends[:-1] + 1e-12)
        pieces = np.column_stack(
            [np.append(starts[:1], starts[gaps + 1]), np.append(ends[gaps], ends[-1:])]
        )
        return nearest, misfits, pieces

    def _no_solution(self, nearest: Floats, misfits: Floats, in_data: Flags, count: int) -> str:
        best = nearest[np.where(in_data, misfits, np.inf).argmin()]
        if self._has_ends and best in (0, 1):
            return f"no solution, unless beyond the data: {self._past(int(best))}"
        reason = "the curve never reaches this" if count == 1 else "the targets disagree"
        return f"no solution: {reason}"

    def _past(self, end: int) -> str:
        return f"it may be {('below', 'above')[end]} {self._range[end]:.4g}"
