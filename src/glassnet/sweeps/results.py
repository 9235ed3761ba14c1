"""A sweep's outcomes so far, and the table that they make."""

from typing import Any

import numpy as np
import pandas as pd

from glassnet.arrays import Ints
from glassnet.solvers.settings import TRAINING
from glassnet.sweeps.data import SweepData
from glassnet.sweeps.grid import DESIGN, ParameterGrid
from glassnet.sweeps.trainer import OUTCOME, REASONS

# `loss` is the result, so the setting of that name needs another.
SETTINGS = tuple("loss_function" if name == "loss" else name for name in (*DESIGN, *TRAINING))
_KINDS: dict[str, Any] = {
    **dict.fromkeys(["learning_rate", "momentum", "alpha", "tol"], float),
    **dict.fromkeys(["batch_size", "patience"], "Int64"),
    "shuffle": "boolean",
}


class SweepResults:
    def __init__(self, grid: ParameterGrid, data: SweepData) -> None:
        self.seeds, self.data = grid.seeds, data
        self.outcomes, self.done = np.zeros(len(grid), OUTCOME), np.zeros(len(grid), bool)
        described = [list(config.as_arguments().values()) for config in grid.configs]
        self.settings = pd.DataFrame(described, columns=list(SETTINGS)).astype(_KINDS)
        self.settings["scale"] = data.scale
        if isinstance(data.validation, float):
            self.settings["validation"] = data.validation

    def add(self, numbers: Ints, outcomes: np.ndarray) -> None:
        self.outcomes[numbers], self.done[numbers] = outcomes, True

    def table(self, numbers: Ints) -> pd.DataFrame:
        places, seeds = np.divmod(numbers, len(self.seeds))
        table = self.settings.take(places).reset_index(drop=True)
        table["seed"] = self.seeds[seeds]
        for name in OUTCOME.names or ():
            table[name] = self.outcomes[name][numbers]
        table["stop_reason"] = np.array(REASONS, object)[table["stop_reason"]]
        return table.drop(columns="validation_loss") if self.data.validation is None else table


def shape_text(hidden: tuple[int, ...]) -> str:
    """As the command line takes it."""
    return ",".join(map(str, hidden)) or "none"
