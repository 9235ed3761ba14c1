"""The measures of error, by target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.schema import Column
from glassnet.encoding.targets import class_outputs
from glassnet.errors import InputError
from glassnet.model.blend import class_probabilities

Figures = dict[str, dict[str, float | None]]  # by target, then by measure

_LEAST_PROBABILITY = 1e-15


def figures_of(
    targets: Sequence[Column],
    actual: Floats,
    outputs: Floats,
    weights: Floats | None = None,
    *,
    extremes: bool = False,
) -> Figures:
    """Compare target slots with predictions or, for a classifier, with the blend's mean.

    `extremes` adds a regression's worst error and, for a positive target, its median relative one.
    """
    is_classification = targets[0].categories is not None
    places = class_outputs(targets, outputs.shape[1]) if is_classification else []
    figures = {}
    for index, target in enumerate(targets):
        known = ~np.isnan(actual[:, index])
        if not known.any():
            raise InputError(f"no row has a value for {target.name!r}, so nothing can be scored")
        truth, shares = actual[known, index], None if weights is None else weights[known]
        if is_classification:
            probabilities = class_probabilities(outputs[known, places[index]])
            figures[target.name] = _class_figures(truth, probabilities, shares)
        else:
            figures[target.name] = _number_figures(truth, outputs[known, index], shares)
        if extremes and not is_classification:
            errors = np.abs(outputs[known, index] - truth)
            relative = float(np.median(errors / truth)) if truth.min() > 0 else None
            figures[target.name] |= {"worst_error": float(errors.max()), "relative_error": relative}
    return figures


def with_means(figures: Figures) -> dict[str, Any]:
    """Each measure's mean over the targets, and under `targets` the same by name."""
    means: dict[str, Any] = {}
    for measure in next(iter(figures.values())):
        values = [value for found in figures.values() if (value := found[measure]) is not None]
        means[measure] = float(np.mean(values)) if values else None
    return means | {"targets": figures}


def _number_figures(
    truth: Floats, predicted: Floats, weights: Floats | None
) -> dict[str, float | None]:
    error = root_mean_square(predicted - truth, weights)
    spread = root_mean_square(truth - np.average(truth, weights=weights), weights)
    varies = spread > 0 and truth.min() < truth.max()
    return {"rmse": error, "r2": 1 - (error / spread) * (error / spread) if varies else None}


def _class_figures(
    truth: Floats, probabilities: Floats, weights: Floats | None
) -> dict[str, float | None]:
    classes = truth.astype(np.intp)  # negative for one that the model has never seen
    given = np.where(classes >= 0, probabilities[np.arange(len(classes)), classes], 0)
    surprise = -np.log(np.maximum(given, _LEAST_PROBABILITY))
    return {
        "accuracy": float(np.average(probabilities.argmax(axis=1) == classes, weights=weights)),
        "log_loss": float(np.average(surprise, weights=weights)),
    }


def interval_score(low: Floats, high: Floats, truth: Floats, level: float) -> Floats:
    """The width, plus a penalty for each miss (Gneiting and Raftery 2007). Lower is better."""
    return np.asarray(high - low + 2 / (1 - level) * np.abs(truth - np.clip(truth, low, high)))


def root_mean_square(values: Floats, weights: Floats | None = None) -> float:
    """In a form that neither overflows nor vanishes, whatever the units."""
    largest = float(np.abs(values).max()) or 1.0
    return largest * float(np.sqrt(np.average((values / largest) ** 2, weights=weights)))
