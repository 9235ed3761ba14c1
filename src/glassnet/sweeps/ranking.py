"""Each combination of a sweep's settings, ranked by its median loss over the seeds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
from glassnet.sweeps.results import SETTINGS, shape_text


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
