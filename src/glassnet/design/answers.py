"""From slots to the table that `optimize` and `suggest` return, and to a model's outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import truncnorm

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.design.outputs import model_outputs, output_names
from glassnet.model.model import Model, state_of
from glassnet.tables.names import distinct_names, interval_names

LEVEL = 0.95  # of the intervals


def as_table(columns: Sequence[Column], slots: Floats) -> pd.DataFrame:
    """With labels in place of the categories' indices."""
    if not any(column.categories for column in columns):
        return pd.DataFrame(slots, columns=[column.name for column in columns])
    cells: dict[str, Any] = {}
    for column, values in zip(columns, slots.T, strict=True):
        labels = np.array([*(column.categories or ()), None], dtype=object)
        is_number = column.categories is None
        cells[column.name] = (
            values if is_number else labels[np.nan_to_num(values, nan=-1).astype(int)]
        )
    return pd.DataFrame(cells)


def model_predictions(model: Model, X: pd.DataFrame) -> pd.DataFrame:
    targets, predicted = state_of(model).schema.targets, model.predict(X).reshape(len(X), -1)
    if model.task == "classification":
        labels = pd.DataFrame(predicted, columns=[f"predicted_{name}" for name in model.targets])
        shares = pd.DataFrame(model_outputs(model, X), columns=output_names(targets))
        return pd.concat([labels, shares], axis=1)
    unknown = np.full((2, *predicted.shape), np.nan)
    low, high = model.interval(X, LEVEL) if state_of(model).has("std") else unknown
    return predictions_with_intervals(model.targets, predicted, low, high)


def predictions_with_intervals(
    targets: Sequence[str], predicted: Floats, low: Floats, high: Floats
) -> pd.DataFrame:
    cells = np.stack([part.reshape(predicted.shape) for part in (predicted, low, high)], axis=2)
    return pd.DataFrame(cells.reshape(len(predicted), -1), columns=interval_names(targets))


def keep_possible(predictions: pd.DataFrame, target: Column, seen: tuple[float, float]) -> None:
    """Keep a target that was never negative from being so, and a percentage from passing 100.

    The prediction and the far end of its interval become those of a truncated distribution.
    Merely clipping them could claim that a run is certain to give 0.
    """
    names = interval_names([target.name])
    is_share = bool(target.number_format and target.number_format.unit == "%")
    floor, ceiling = 0 if seen[0] >= 0 else -np.inf, 1 if is_share and seen[1] <= 1 else np.inf
    cells, tail = predictions[names].to_numpy(copy=True), (1 - LEVEL) / 2
    for row in cells:
        if row[1] < min(floor, row[2]) or row[2] > max(ceiling, row[1]):
            middle, deviation = row[0], (row[2] - row[1]) / (2 * ndtri(1 - tail))
            ends = (floor - middle) / deviation, (ceiling - middle) / deviation
            row[0], low, high = truncnorm.ppf([0.5, tail, 1 - tail], *ends, middle, deviation)
            row[1] = floor if row[1] < floor else min(row[1], low)
            row[2] = ceiling if row[2] > ceiling else max(row[2], high)
    predictions[names] = cells.clip(floor, ceiling)


def blank_predictions(targets: Sequence[Column], rows: int) -> pd.DataFrame:
    names = interval_names([target.name for target in targets])
    return pd.DataFrame(np.nan, range(rows), names)


def answer_table(inputs: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """Side by side, under the index of `inputs`."""
    table = pd.concat([inputs, predictions.set_axis(inputs.index)], axis=1)
    return table.set_axis(distinct_names([*inputs.columns, *predictions.columns]), axis=1)


def tidy_inputs(columns: Sequence[Column], slots: Floats, whole: Sequence[bool]) -> pd.DataFrame:
    """As `as_table`, with whole numbers as integers."""
    counts = [column.name for column, is_whole in zip(columns, whole, strict=True) if is_whole]
    table = as_table(columns, slots).infer_objects()
    return table.astype({name: "int64" for name in counts if table[name].abs().max() < 2**53})
