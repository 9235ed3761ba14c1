"""A sweep's outcomes, the table that they make, and its settings ranked by their median loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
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


@dataclass(frozen=True)
class Ranking:
    measure: str  # which loss, in words
    settings: pd.DataFrame  # a row a combination, with only the settings that vary
    losses: Floats  # (combinations, seeds), infinite where a network diverged
    order: Ints  # the best first

    def cells(self, combination: int) -> list[str]:
        return [setting_text(value) for value in self.settings.astype(object).iloc[combination]]


def rank(table: pd.DataFrame) -> Ranking:
    """The table is a whole sweep's, in which each combination's seeds are together."""
    seeds, validated = table["seed"].nunique(), "validation_loss" in table
    losses = table["validation_loss" if validated else "loss_after"].to_numpy().reshape(-1, seeds)
    settings = table.iloc[::seeds][list(SETTINGS)].reset_index(drop=True)
    return Ranking(
        "validation loss" if validated else "training loss",
        settings.loc[:, _varied(settings)],
        losses,
        np.argsort(np.median(losses, axis=1), kind="stable"),
    )


def _varied(settings: pd.DataFrame) -> list[str]:
    """Not those that differ only because each solver has its own default."""
    within = settings.groupby("solver").nunique().max()
    return [
        str(name) for name in settings if within.get(name, settings["solver"].nunique()) > 1
    ] or ["solver"]


def setting_text(value: object) -> str:
    if isinstance(value, tuple):
        return shape_text(value)
    if value is None or value is pd.NA or value != value:
        return "-"
    return f"{value:g}" if isinstance(value, float) else str(value)
