"""One target of a model or of a bare network, as the plots need it."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis

from glassnet.arrays import Flags, Floats, Ints
from glassnet.columns.measurements import measured_slots
from glassnet.columns.raw import align_rows, as_raw_table
from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.model.model import Model, state_of, without_notes
from glassnet.model.scores import circular_mean, nearest_turn
from glassnet.network import Network
from glassnet.plot import style
from glassnet.tables.names import listed, positions

_LOG_AXIS_RATIO = 30  # of the greatest value to the least: with less, a log axis has too few ticks


class Band(NamedTuple):
    """Predictions, with the bounds that hold a share `level` of what they are for."""

    level: float
    predicted: Floats
    low: Floats
    high: Floats


class TargetData:
    """A model, one of its targets, and the rows X, y encoded with a number for each column."""

    def __init__(
        self, model: Model | Network, X: Any = None, y: Any = None, target: str | None = None
    ) -> None:
        self.model = without_notes(_as_model(model, X, y) if isinstance(model, Network) else model)
        self.state = state_of(self.model)
        schema = self.state.schema
        self.inputs = schema.inputs
        self.index = 0 if target is None else positions([str(target)], self.model.targets)[0]
        self.name = schema.targets[self.index].name
        self.classes = schema.targets[self.index].categories or ()
        self.transform = self.state.decoder.transforms[self.index]
        self.slots: Floats = np.empty((0, len(self.inputs)))
        if X is not None:
            self.slots = schema.input_slots(X, mark_unseen=True)[0]
        self.actual = np.full(len(self.slots), np.nan)
        """A number or a class's index for each row; NaN if it is unknown."""
        if y is not None:
            self.actual = measured_slots(schema, align_rows(X, y, "y"))[:, self.index]
            if len(self.actual) != len(self.slots):
                raise InputError(f"X has {len(self.slots):,} rows, but y has {len(self.actual):,}")
        if self.classes:
            self.actual[self.actual < 0] = np.nan

    def predict(self, slots: Floats) -> Floats:
        """Return (rows, 1) predictions or (rows, classes) probabilities."""
        return self.select_target(self.state.evaluate("outputs", slots))

    def band(self, slots: Floats, level: float | None, noise: bool = True) -> Band | None:
        """As `Model.interval`, or None if the model has no such error bars."""
        if level is None or not self.state.has("std" if noise else "curve_std"):
            return None
        bounds = self.model.interval(self.as_table(slots), level, noise=noise)
        low, high = (bound.reshape(len(slots), -1)[:, self.index] for bound in bounds)
        return Band(level, self.predict(slots)[:, 0], low, high)

    def unfamiliar(self, slots: Floats) -> Flags:
        return self.model.unfamiliar(self.as_table(slots))

    def as_table(self, slots: Floats) -> dict[str, Any]:
        def cells(column: Column, values: Floats) -> Any:
            if column.categories is None:
                return values
            labels = np.array([*column.labels, None], dtype=object)
            return labels[np.nan_to_num(values, nan=-1).astype(np.intp)]

        return {column.name: cells(column, slots[:, k]) for k, column in enumerate(self.inputs)}

    def unwrapped(self, values: Floats) -> Floats:
        """Angles within half a period of their circular mean, so that none is across the seam."""
        if not (period := self.transform.period):
            return values
        return nearest_turn(values, circular_mean(values, period), period)

    def label_angles(self, axis: Axis) -> None:
        style.angle_ticks(axis, self.transform.start, self.transform.period)

    def is_logarithmic(self, values: Floats) -> bool:
        """Whether these values of the target are best seen on a log axis."""
        return self.transform.log and _spans_decades(values)

    def is_logarithmic_input(self, slot: int, values: Floats) -> bool:
        return slot in self.state.domain.logarithmic and _spans_decades(values)

    def steps(self, slot: int, ends: tuple[float, float], count: int) -> Floats:
        """Values of an input that are evenly spaced on its axis."""
        is_logarithmic = self.is_logarithmic_input(slot, np.array(ends))
        return np.geomspace(*ends, count) if is_logarithmic else np.linspace(*ends, count)

    def select_target(self, outputs: Floats) -> Floats:
        """This target's part of all the targets' outputs."""
        return outputs[:, self.state.decoder.result_places[self.index]]

    def predictions(self, plot: str, task: str) -> "RowPredictions":
        """What was seen and what the model answers, for the rows that have a target."""
        if self.model.task != task:
            others = "confusion or calibration" if self.classes else "predicted or residuals"
            raise InputError(f"plot.{plot} is for {task}: for this model use plot.{others}")
        if not len(rows := np.flatnonzero(~np.isnan(self.actual))):
            raise InputError(f"no row has a known value of {self.name!r}")
        return RowPredictions(self, rows, self.predict(self.slots[rows]))

    def require_numeric_inputs(self, plot: str, count: int) -> None:
        """Refuse a model that does not have exactly this many inputs, all numeric."""
        if len(self.inputs) != count or any(column.categories for column in self.inputs):
            raise InputError(
                f"plot.{plot} needs {('one numeric input', 'two numeric inputs')[count - 1]}, but "
                f"the model has {listed(self.model.inputs, 5)}: use plot.effects"
            )

    def span(self, slot: int, margin: float = 0.0) -> tuple[float, float]:
        """The range of an input in X or, without X, in training."""
        column = self.slots[:, slot][~np.isnan(self.slots[:, slot])]
        known = (column.min(), column.max()) if column.size else self.state.domain.ranges[slot]
        if known is None:
            raise InputError(f"the range of {self.inputs[slot].name!r} is not known: give X")
        low, high = map(float, known)
        if slot in self.state.domain.logarithmic and 0 < low < high:
            return low / (high / low) ** margin, high * (high / low) ** margin
        room = margin * (high - low) if high > low else 0.5 * (abs(low) or 1)
        return low - room, high + room


class RowPredictions(NamedTuple):
    """What a model answered for one target, in some of the rows that have it."""

    data: TargetData
    rows: Ints  # positions in X
    answers: Floats  # (rows, 1) predictions, or (rows, classes) probabilities
    held_out: bool = False  # whether the answers are those of cross-validation

    @property
    def actual(self) -> Floats:
        return self.data.actual[self.rows]

    @property
    def errors(self) -> Floats:
        """Actual minus predicted. An angle's is the shorter way round."""
        return nearest_turn(self.actual - self.answers[:, 0], 0, self.data.transform.period)

    def worst(self, count: int) -> Ints:
        """Positions among `rows`: the furthest off, or the least likely under the model."""
        if self.data.classes:
            badness = -self.answers[np.arange(len(self.rows)), self.actual.astype(np.intp)]
        else:
            badness = np.abs(self.errors)
        return np.argsort(-badness, kind="stable")[:count]


def _spans_decades(values: Floats) -> bool:
    return bool(values.size and 0 < values.min() < values.max() / _LOG_AXIS_RATIO)


def _as_model(network: Network, X: Any, y: Any) -> Model:
    def names(role: str, data: Any, count: int) -> list[str] | None:
        names = None if data is None else as_raw_table(role, data).names
        return names if names and len(names) == count else None

    inputs, targets = names("X", X, network.sizes[0]), names("y", y, network.sizes[-1])
    return Model.from_network(network, inputs=inputs, targets=targets)
