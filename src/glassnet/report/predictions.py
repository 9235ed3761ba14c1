"""One target's predictions for the held-out rows or, if there were none, the training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.model.model import Model, trace_of
from glassnet.plot.target_data import TargetData


@dataclass(frozen=True)
class RowPredictions:
    """Actual and predicted values of one target, for the rows on which it is evaluated."""

    data: TargetData
    held_out: bool
    rows: Ints  # positions in X
    actual: Floats
    answers: Floats  # (rows, 1) predictions, or (rows, classes) probabilities

    def worst(self, count: int) -> Ints:
        """Positions among `rows`: the furthest off, or the least likely under the model."""
        if self.data.classes:
            badness = -self.answers[np.arange(len(self.rows)), self.actual.astype(np.intp)]
        else:
            badness = np.abs(self.actual - self.answers[:, 0])
        return np.argsort(-badness, kind="stable")[:count]


def predictions_for(model: Model, X: Any, y: Any, target: str) -> RowPredictions:
    data, trace = TargetData(model, X, y, target), trace_of(model)
    if trace is not None and len(trace.rows):
        return RowPredictions(
            data, True, trace.rows, data.actual[trace.rows], data.select_target(trace.outputs)
        )
    rows = np.flatnonzero(~np.isnan(data.actual))
    return RowPredictions(data, False, rows, data.actual[rows], data.predict(data.slots[rows]))
