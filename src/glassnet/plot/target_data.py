"""One target of a model or of a bare network, as the plots need it."""

from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.alignment import align_rows
from glassnet.encoding.raw import as_raw_table
from glassnet.encoding.targets import class_outputs
from glassnet.errors import InputError
from glassnet.model.blend import class_probabilities
from glassnet.model.model import Model, state_of
from glassnet.network import Network
from glassnet.tables.names import listed, positions


class TargetData:
    """A model, one of its targets, and the rows X, y encoded with a number for each column."""

    def __init__(
        self, model: Model | Network, X: Any = None, y: Any = None, target: str | None = None
    ) -> None:
        self.model = _as_model(model, X, y) if isinstance(model, Network) else model
        self.state = state_of(self.model)
        schema = self.state.schema
        self.inputs = schema.inputs
        self.index = 0 if target is None else positions([str(target)], self.model.targets)[0]
        self.name = schema.targets[self.index].name
        self.classes = schema.targets[self.index].categories or ()
        self.slots = np.empty((0, len(self.inputs))) if X is None else schema.input_slots(X)[0]
        self.actual = np.full(len(self.slots), np.nan)
        """A number or a class's index for each row; NaN if it is unknown."""
        if y is not None:
            self.actual = schema.target_slots(align_rows(X, y, "y"))[:, self.index]
            if len(self.actual) != len(self.slots):
                raise InputError(f"X has {len(self.slots):,} rows, but y has {len(self.actual):,}")
        if self.classes:
            self.actual[self.actual < 0] = np.nan

    def predict(self, slots: Floats) -> Floats:
        """Return (rows, 1) predictions or (rows, classes) probabilities."""
        blend = self.state.blend
        means = blend.mean(slots)
        return self.select_target(blend.decoder.values(means))

    def select_target(self, outputs: Floats) -> Floats:
        """This target's part of all the targets' outputs."""
        if not self.classes:
            return outputs[:, [self.index]]
        places = class_outputs(self.state.schema.targets, outputs.shape[1])
        return class_probabilities(outputs[:, places[self.index]])

    def actual_and_predicted(self, plot: str, task: str) -> tuple[Floats, Floats]:
        """What was seen and what the model answers, for the rows that have a target."""
        if self.model.task != task:
            others = "confusion or calibration" if self.classes else "predicted or residuals"
            raise InputError(f"plot.{plot} is for {task}: for this model use plot.{others}")
        known = ~np.isnan(self.actual)
        if not known.any():
            raise InputError(f"no row has a known value of {self.name!r}")
        return self.actual[known], self.predict(self.slots[known])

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
        known = (column.min(), column.max()) if column.size else self.state.ranges[slot]
        if known is None:
            raise InputError(f"the range of {self.inputs[slot].name!r} is not known: give X")
        low, high = map(float, known)
        room = margin * (high - low) if high > low else 0.5 * (abs(low) or 1)
        return low - room, high + room


def _as_model(network: Network, X: Any, y: Any) -> Model:
    def names(role: str, data: Any, count: int) -> list[str] | None:
        found = None if data is None else as_raw_table(role, data).names
        return found if found and len(found) == count else None

    inputs, targets = names("X", X, network.sizes[0]), names("y", y, network.sizes[-1])
    return Model.from_network(network, inputs=inputs, targets=targets)
