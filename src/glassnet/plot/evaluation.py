"""Plots of predictions against actual values."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from glassnet.arrays import Floats, Ints
from glassnet.model import Model
from glassnet.network import Network
from glassnet.plot import style
from glassnet.plot.target_data import RowPredictions, TargetData

_MOST_CLASSES = 20
_WORST_KEPT = 50
_BINS = 10


def predicted(
    model: Model | Network, X: Any, y: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """Predicted against actual values. A perfect model's points lie on the diagonal.

    Rows that are unfamiliar to the model are ringed.
    """
    data = TargetData(model, X, y, target)
    return draw_predicted(style.axes(ax, 4.8, 4.6), data.predictions("predicted", "regression"))


def residuals(
    model: Model | Network,
    X: Any,
    y: Any,
    *,
    level: float | None = 0.95,
    target: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Actual minus predicted, against predicted. A pattern is something that the model missed.

    Each row's bar is the interval that should hold a share `level` of the points. A target that
    spans decades and is fitted as a logarithm is shown as actual over predicted.
    """
    data = TargetData(model, X, y, target)
    return draw_residuals(style.axes(ax), data.predictions("residuals", "regression"), level)


def confusion(
    model: Model, X: Any, y: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """How many rows of each class were taken for each class."""
    data = TargetData(model, X, y, target)
    return draw_confusion(style.axes(ax, 5.2, 4.8), data.predictions("confusion", "classification"))


def calibration(
    model: Model, X: Any, y: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """Whether what is given a probability of 80% happens 80% of the time."""
    data = TargetData(model, X, y, target)
    predictions = data.predictions("calibration", "classification")
    return draw_calibration(style.axes(ax, 4.8, 4.6), predictions)


def _plotted_rows(errors: Floats) -> Ints:
    """A sample of the rows, together with those of the largest errors."""
    return np.union1d(style.sample_rows(len(errors)), np.argsort(np.abs(errors))[-_WORST_KEPT:])


def draw_predicted(ax: Axes, predictions: RowPredictions) -> Axes:
    data, actual = predictions.data, predictions.data.unwrapped(predictions.actual)
    answers = actual - predictions.errors if data.transform.period else predictions.answers[:, 0]
    ends = np.array([min(actual.min(), answers.min()), max(actual.max(), answers.max())])
    if data.is_logarithmic(ends):
        ax.set(xscale="log", yscale="log")
    ax.plot(ends, ends, color=style.GREY, linewidth=1, zorder=0)
    shown = _plotted_rows(predictions.errors)
    style.legend(ax, _draw_points(ax, actual[shown], answers[shown], predictions, shown))
    for axis in (ax.xaxis, ax.yaxis):
        style.number_ticks(axis, actual, 6)
        data.label_angles(axis)
    style.label(ax, f"actual {data.name}", f"predicted {data.name}")
    return ax


def draw_residuals(ax: Axes, predictions: RowPredictions, level: float | None) -> Axes:
    data, shown = predictions.data, _plotted_rows(predictions.errors)
    x = data.unwrapped(predictions.answers[shown, 0])
    as_ratio = data.is_logarithmic(np.append(predictions.actual, x))
    compare = np.divide if as_ratio else np.subtract
    ax.axhline(int(as_ratio), color=style.GREY, linewidth=1, zorder=0.5)
    errors = predictions.actual[shown] / x if as_ratio else predictions.errors[shown]
    entries = _draw_points(ax, x, errors, predictions, shown)
    if band := data.band(data.slots[predictions.rows[shown]], level):
        low, high = compare(band.low, band.predicted), compare(band.high, band.predicted)
        look: style.Look = {"color": style.PALE_SKY, "zorder": 0, "rasterized": len(x) > 300}
        entries.insert(0, (ax.vlines(x, low, high, **look), f"{100 * band.level:g}% interval"))
    if as_ratio:
        ax.set_xscale("log")
    if as_ratio and data.is_logarithmic(np.append(errors, 1)):
        ax.set_yscale("log")
    else:
        ax.locator_params("y", nbins=6)
    style.number_ticks(ax.xaxis, predictions.actual, 6)
    data.label_angles(ax.xaxis)
    style.label(ax, f"predicted {data.name}", f"actual {'/' if as_ratio else '−'} predicted")
    style.legend(ax, entries)
    return ax


def _draw_points(
    ax: Axes, x: Floats, y: Floats, predictions: RowPredictions, shown: Ints
) -> list[tuple[Artist, object]]:
    """Ring the unfamiliar rows, and return what the legend should say."""
    look = style.dots(len(x))
    ax.scatter(x, y, color=style.BLUE, **look)
    if not (
        odd := predictions.data.unfamiliar(predictions.data.slots[predictions.rows[shown]])
    ).any():
        return []
    look.update(s=2.5 * look["s"], alpha=1, linewidths=0.9, edgecolors=style.RED)
    return [(ax.scatter(x[odd], y[odd], facecolors="none", **look), "unfamiliar row")]


def draw_confusion(ax: Axes, predictions: RowPredictions) -> Axes:
    truth, guess = predictions.actual.astype(np.intp), predictions.answers.argmax(axis=1)
    name, names = predictions.data.name, list(predictions.data.classes)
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


def draw_calibration(ax: Axes, predictions: RowPredictions) -> Axes:
    classes, actual, shares = predictions.data.classes, predictions.actual, predictions.answers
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
