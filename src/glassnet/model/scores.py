"""The measures of error, by target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.model.targets import TargetDecoder

Figures = dict[str, dict[str, float | None]]  # by target, then by measure

CLASS_MEASURES = ("accuracy", "log_loss", "roc_auc", "precision", "recall", "rare_class")
_LEAST_PROBABILITY = 1e-15


def figures_of(
    targets: Sequence[Column],
    decoder: TargetDecoder,
    actual: Floats,
    outputs: Floats,
    weights: Floats | None = None,
    *,
    extremes: bool = False,
    brief: bool = False,
) -> Figures:
    """Compare target slots with a program's outputs.

    `extremes` adds a regression's worst error and, for a positive target, its median relative one.
    A classifier's precision and recall are for the class that is rarest in these rows, whose index
    is `rare_class`. `brief` leaves those out, with the ROC AUC, which takes a sort for each class.
    A target that no row has gets None for every measure.
    """
    is_classification = targets[0].categories is not None
    measures = [*CLASS_MEASURES] if is_classification else ["rmse", "r2"]
    measures += ["worst_error", "relative_error"] * (extremes and not is_classification)
    figures: Figures = {}
    for index, (target, place) in enumerate(zip(targets, decoder.result_places, strict=True)):
        known = ~np.isnan(actual[:, index])
        truth, shares = actual[known, index], None if weights is None else weights[known]
        if not known.any():
            values = {}
        elif is_classification:
            values = _class_figures(truth, outputs[known, place], shares)
            values |= {} if brief else _ranking_figures(truth, outputs[known, place], shares)
        else:
            period = decoder.transforms[index].period
            values = _number_figures(truth, outputs[known, index], shares, period)
        figures[target.name] = {measure: values.get(measure) for measure in measures}
    return figures


def with_means(figures: Figures) -> dict[str, Any]:
    """Each measure's mean over the targets, and under `targets` the same by name."""
    means: dict[str, Any] = {}
    for measure in next(iter(figures.values())):
        values = [value for row in figures.values() if (value := row[measure]) is not None]
        is_partial = measure == "relative_error" and len(values) < len(figures)  # some cross 0
        if measure == "rare_class":
            means[measure] = values[0] if len(figures) == len(values) == 1 else None
            continue
        means[measure] = float(np.mean(values)) if values and not is_partial else None
    return means | {"targets": figures}


def with_labels(figures: Figures, targets: Sequence[Column]) -> dict[str, Any]:
    """As `with_means`, with each rare class by its label."""
    classes = {target.name: target.categories or () for target in targets}
    labelled: Any = {name: dict(measures) for name, measures in figures.items()}
    for name, measures in labelled.items():
        if (index := measures.get("rare_class")) is not None:
            measures["rare_class"] = classes[name][int(index)]
    return with_means(labelled)


def circular_mean(angles: Floats, period: float, weights: Floats | None = None) -> Floats:
    """Along the first axis, within half a period of 0."""
    resultant = np.average(np.exp(2j * np.pi / period * angles), axis=0, weights=weights)
    return np.asarray(np.angle(resultant) * period / (2 * np.pi))


def nearest_turn(angles: Floats, reference: Floats | float, period: float | None) -> Floats:
    """Each is moved by whole periods, if there is a period, to be nearest to the reference."""
    return angles + period * np.round((reference - angles) / period) if period else angles


def _number_figures(
    truth: Floats, predicted: Floats, weights: Floats | None, period: float | None
) -> dict[str, float | None]:
    if period:
        mean = float(circular_mean(truth, period, weights))
        truth = nearest_turn(truth, mean, period)
    else:
        mean = float(np.average(truth, weights=weights))
    errors = np.abs(nearest_turn(predicted, truth, period) - truth)
    error, spread = root_mean_square(errors, weights), root_mean_square(truth - mean, weights)
    varies, is_positive = spread > 0 and truth.min() < truth.max(), truth.min() > 0 and not period
    with np.errstate(over="ignore"):
        relative = float(np.median(errors / truth)) if is_positive else None
    return {
        "rmse": error,
        "r2": 1 - (error / spread) * (error / spread) if varies else None,
        "worst_error": float(errors.max()),
        "relative_error": relative,
    }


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


def _ranking_figures(
    truth: Floats, probabilities: Floats, weights: Floats | None
) -> dict[str, float | None]:
    """With more than two classes, the ROC AUC is the mean of each against the rest."""
    weights = np.ones(len(truth)) if weights is None else weights
    present = np.unique(truth[(truth >= 0) & (weights > 0)]).astype(np.intp)
    if len(present) < 2:
        return {}
    totals, areas = np.array([weights[truth == index].sum() for index in present]), []
    for index, total in zip(present, totals, strict=True):
        ranks = np.unique(probabilities[:, index], return_inverse=True)[1]
        hits, others = (
            np.bincount(ranks, weights * side) for side in (truth == index, truth != index)
        )
        areas.append(hits @ (others.cumsum() - others / 2) / (total * others.sum()))
    rare = present[::-1][totals[::-1].argmin()]  # of two that are as common, the second
    is_rare, is_called = truth == rare, probabilities.argmax(axis=1) == rare
    caught, called = weights[is_rare & is_called].sum(), weights[is_called].sum()
    return {
        "roc_auc": float(np.mean(areas)),
        "precision": float(caught / called) if called else None,
        "recall": float(caught / totals.min()),
        "rare_class": float(rare),
    }


def interval_score(low: Floats, high: Floats, truth: Floats, level: float) -> Floats:
    """The width, plus a penalty for each miss (Gneiting and Raftery 2007). Lower is better."""
    return np.asarray(high - low + 2 / (1 - level) * np.abs(truth - np.clip(truth, low, high)))


def root_mean_square(values: Floats, weights: Floats | None = None) -> float:
    """In a form that neither overflows nor vanishes, whatever the units."""
    largest = float(np.abs(values).max()) or 1.0
    return largest * float(np.sqrt(np.average((values / largest) ** 2, weights=weights)))
