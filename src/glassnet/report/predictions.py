"""Choose the targets that the report draws, and the predictions that it shows for each."""

from typing import Any

import numpy as np

from glassnet.model.model import Model, state_of, trace_of
from glassnet.model.summary import hardest_first
from glassnet.plot.target_data import RowPredictions, TargetData

_MOST_TARGETS_DRAWN = 3  # to keep the page small, and quick to make


def drawn_targets(model: Model) -> list[str]:
    """All of a few, or else the hardest."""
    held_out = state_of(model).summary.held_out
    hardest = (hardest_first(held_out.model) if held_out else model.targets)[:_MOST_TARGETS_DRAWN]
    return [name for name in model.targets if name in hardest]


def predictions_for(model: Model, X: Any, y: Any, target: str) -> RowPredictions:
    """For the held-out rows that have this target or, if there are none, the training rows."""
    data, trace = TargetData(model, X, y, target), trace_of(model)
    if trace is not None:
        answers = data.select_target(trace.outputs)
        if (known := ~np.isnan(data.actual[trace.rows] + answers[:, 0])).any():
            return RowPredictions(data, trace.rows[known], answers[known], held_out=True)
    return data.predictions("predicted", model.task)
