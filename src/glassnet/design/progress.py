"""How a campaign stands: its best runs so far, and whether more are likely to help."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glassnet.design.answers import as_table
from glassnet.design.suggestion import Round

_LIKELY, _UNLIKELY = 0.5, 0.1


class BestRun(NamedTuple):
    target: str
    value: float
    settings: str


def best_runs(chosen: Round) -> list[BestRun]:
    """For each objective, among the runs that come nearest to the goal's limits and values."""
    runs, goal = chosen.runs, chosen.goal
    if goal is None or runs.schema.task != "regression":
        return []
    named = np.union1d(goal.objectives, goal.limited)
    if not len(rows := np.flatnonzero(~np.isnan(runs.outputs[:, named]).any(axis=1))):
        return []
    outputs = runs.outputs[rows]
    misses = goal.misses(outputs) / (outputs[:, goal.limited].std(axis=0) + 1e-300)
    best = []
    for output in goal.objectives if len(goal.objectives) else goal.limited[:1]:
        place = np.lexsort([-goal.weights[output] * outputs[:, output], misses.sum(axis=1)])[0]
        settings = as_table(runs.schema.inputs, runs.slots[[rows[place]]]).iloc[0]
        text = ", ".join(
            f"{name} = {value:.10g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in settings.items()
        )
        text += ", but no run keeps the limits yet" * bool(misses[place, ~goal.is_exact].any())
        best.append(BestRun(goal.names[output], float(outputs[place, output]), text))
    return best


def outlook(chance_of_gain: float) -> str:
    """What more runs are, in words."""
    if np.isnan(chance_of_gain):
        return ""
    if _UNLIKELY <= chance_of_gain < _LIKELY:
        return "may help"
    return "are likely to help" if chance_of_gain >= _LIKELY else "are unlikely to help"


def progress_notes(chosen: Round) -> Iterator[str]:
    for best in best_runs(chosen):
        yield f"the best {best.target!r} so far is {best.value:.6g}, at {best.settings}"
    if verdict := outlook(chosen.chance_of_gain):
        yield (
            f"more runs {verdict}: the chance that some setting beats every run, by more than "
            f"the noise, is about {np.clip(chosen.chance_of_gain, 0.01, 0.99):.0%}"
        )
