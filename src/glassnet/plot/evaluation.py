"""Plots of predictions against actual values. The `draw_` functions take plain numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glassnet.arrays import Floats, Ints
from glassnet.model import Model
from glassnet.network import Network
from glassnet.plot import style
from glassnet.plot.target_data import TargetData

_MOST_CLASSES = 20
_WORST_KEPT = 50
_BINS = 10


def predicted(
    model: Model | Network, X: Any, y: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """Predicted against actual values. A perfect model's points lie on the diagonal."""
    data = TargetData(model, X, y, target)
    actual, answers = data.actual_and_predicted("predicted", "regression")
    return draw_predicted(style.axes(ax, 4.8, 4.6), data.name, actual, answers[:, 0])


def residuals(
    model: Model | Network, X: Any, y: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """Actual minus predicted, against predicted. A pattern is something that the model missed."""
    data = TargetData(model, X, y, target)
    actual, answers = data.actual_and_predicted("residuals", "regression")
    return draw_residuals(style.axes(ax), data.name, actual, answers[:, 0])


def confusion(
    model: Model, X: Any, y: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """How many rows of each class were taken for each class."""
    data = TargetData(model, X, y, target)
    actual, shares = data.actual_and_predicted("confusion", "classification")
    return draw_confusion(style.axes(ax, 5.2, 4.8), data.name, data.classes, actual, shares)


def calibration(
    model: Model, X: Any, y: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """Whether what is given a probability of 80% happens 80% of the time."""
    data = TargetData(model, X, y, target)
    actual, shares = data.actual_and_predicted("calibration", "classification")
    return draw_calibration(style.axes(ax, 4.8, 4.6), data.classes, actual, shares)


def _plotted_rows(errors: Floats) -> Ints:
    """A sample of the rows, together with those of the largest errors."""
    return np.union1d(style.sample_rows(len(errors)), np.argsort(np.abs(errors))[-_WORST_KEPT:])


def draw_predicted(ax: Axes, name: str, actual: Floats, predictions: Floats) -> Axes:
    rows = _plotted_rows(actual - predictions)
    ends = [min(actual.min(), predictions.min()), max(actual.max(), predictions.max())]
    ax.plot(ends, ends, color=style.GREY, linewidth=1, zorder=0)
    ax.scatter(actual[rows], predictions[rows], color=style.BLUE, **style.dots(len(rows)))
    for axis in (ax.xaxis, ax.yaxis):
        style.number_ticks(axis, actual, 6)
    style.label(ax, f"actual {name}", f"predicted {name}")
    return ax


def draw_residuals(ax: Axes, name: str, actual: Floats, predictions: Floats) -> Axes:
    errors = actual - predictions
    rows = _plotted_rows(errors)
    ax.axhline(0, color=style.GREY, linewidth=1, zorder=0)
    ax.scatter(predictions[rows], errors[rows], color=style.BLUE, **style.dots(len(rows)))
    ax.locator_params("y", nbins=6)
    style.number_ticks(ax.xaxis, actual, 6)
    style.label(ax, f"predicted {name}", "actual − predicted")
    return ax


def draw_confusion(
    ax: Axes, name: str, classes: Sequence[object], actual: Floats, shares: Floats
) -> Axes:
    truth, guess, names = actual.astype(np.intp), shares.argmax(axis=1), list(classes)
    if len(names) > _MOST_CLASSES:
        common = np.sort(np.argsort(-np.bincount(truth, minlength=len(names)))[: _MOST_CLASSES - 1])
        place = np.full(len(names), len(common))
        place[common] = np.arange(len(common))
        truth, guess, names = place[truth], place[guess], [*(names[k] for k in common), "(others)"]
    counts = np.zeros((len(names), len(names)), dtype=np.intp)
    np.add.at(counts, (truth, guess), 1)
    shades = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shades, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    size = min(12.0, 360 / len(names) / max(2.5, len(str(counts.max()))))
    for (row, column), count in np.ndenumerate(counts):
        if count or len(names) <= 6:
            ink = "white" if shades[row, column] > 0.6 else style.INK
            ax.text(column, row, str(count), ha="center", va="center", color=ink, fontsize=size)
    for axis in (ax.xaxis, ax.yaxis):
        style.name_ticks(axis, names)
    ax.tick_params(length=0, labelsize="medium" if len(names) <= 10 else "x-small")
    ax.spines[:].set_visible(False)
    style.label(ax, f"predicted {name}", f"actual {name}")
    return ax


def draw_calibration(ax: Axes, classes: Sequence[object], actual: Floats, shares: Floats) -> Axes:
    if len(classes) == 2:
        said, happened = shares[:, 1], actual == 1
        style.label(ax, f"probability given to {classes[1]}", f"share that were {classes[1]}")
    else:
        said, happened = shares.max(axis=1), actual == shares.argmax(axis=1)
        style.label(ax, "probability given to the likeliest class", "share that were right")
    bins = np.minimum((said * _BINS).astype(np.intp), _BINS - 1)
    _, bins, rows = np.unique(bins, return_inverse=True, return_counts=True)
    mean, rate = np.bincount(bins, said) / rows, np.bincount(bins, happened) / rows
    # Wilson's 95% interval, which is wide for a bin of a few rows even if they all agree.
    pull = 1.96**2 / rows
    middle = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    ax.plot([0, 1], [0, 1], color=style.GREY, linewidth=1, zorder=0)
    ax.vlines(mean, middle - half, middle + half, color=style.SKY, linewidth=1.5, zorder=1)
    ax.scatter(mean, rate, s=15 + 120 * rows / rows.max(), color=style.BLUE, linewidths=0)
    return ax
