"""Partial dependence (Friedman 2001), permutation importance (Breiman 2001) and interactions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.model import Model
from glassnet.model.scores import circular_mean, nearest_turn
from glassnet.network import Network
from glassnet.plot import style
from glassnet.plot.target_data import TargetData
from glassnet.tables.names import positions

_ROWS_AVERAGED, _ROWS_DRAWN, _STEPS = 200, 25, 40
_MOST_INTERACTING = 10
_MOST_CATEGORIES, _MOST_CLASSES, _MOST_BARS, _MOST_PANELS = 12, 6, 20, 24


def effect(
    model: Model | Network,
    X: Any,
    column: str,
    *,
    target: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean answer for the rows of X as one input is varied: its partial dependence.

    Faint lines are single rows. Where they are not parallel, the effect depends on other inputs.
    Each stops where that row would become unfamiliar to the model.
    """
    data = TargetData(model, X, target=target)
    slot = positions([str(column)], data.model.inputs)[0]
    return draw_effect(style.axes(ax), data, slot)


def effects(
    model: Model | Network,
    X: Any,
    columns: Sequence[str] | None = None,
    *,
    target: str | None = None,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """`effect` for each of `columns`, by default every input. `ax` has one axes for each."""
    data = TargetData(model, X, target=target)
    names = [columns] if isinstance(columns, str) else columns
    slots = positions(data.model.inputs if names is None else list(names), data.model.inputs)
    if ax is None:
        if not 0 < len(slots) <= _MOST_PANELS:
            raise InputError(f"plot.effects draws 1 to {_MOST_PANELS} inputs: choose with columns")
        across = min(len(slots), 3)
        figure = style.new_figure(3.2 * across + 0.5, 2.7 * -(-len(slots) // across))
        ax = grid_of_axes(figure, len(slots), across)
    panels = list(np.ravel(np.asarray(ax, dtype=object)))
    if len(panels) < len(slots):
        raise InputError(f"ax has {len(panels)} axes, but there are {len(slots)} inputs to draw")
    return draw_effects(panels, data, slots)


def grid_of_axes(figure: Figure, count: int, across: int) -> list[Axes]:
    """On one scale, so that the effects can be compared."""
    panels = figure.subplots(-(-count // across), across, sharey=True, squeeze=False).ravel()
    for spare in panels[count:]:
        spare.remove()
    return list(panels[:count])


def draw_effects(panels: Sequence[Axes], data: TargetData, slots: Sequence[int]) -> list[Axes]:
    """One partial dependence plot for each input, with one legend and one y label a row."""
    drawn: list[Axes] = []
    for panel, slot in zip(panels, slots, strict=False):
        drawn.append(draw_effect(style.axes(panel), data, slot, named=not drawn))
        if (place := panel.get_subplotspec()) and not place.is_first_col():
            panel.set_ylabel("")
    return drawn


def importance(model: Model | Network, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """`Model.importance` as bars, the greatest first."""
    fitted = TargetData(model, X, y).model
    return draw_importance(style.axes(ax), fitted, fitted.importance(X, y))


def draw_importance(ax: Axes, model: Model, rises: Floats) -> Axes:
    order = np.argsort(-rises, kind="stable")[:_MOST_BARS][::-1]
    ax.barh(range(len(order)), rises[order], height=0.65, color=style.BLUE)
    beside: style.Look = {"textcoords": "offset points", "va": "center", "fontsize": "small"}
    for place, rise in enumerate(rises[order]):
        ax.annotate(f"{rise:z.3f}", (max(rise, 0), place), (3, 0), **beside)
    roomy = ax.figure.figure.get_figwidth() >= 6  # inches
    style.name_ticks(ax.yaxis, [model.inputs[slot] for slot in order], width=36 if roomy else 20)
    ax.tick_params(axis="y", length=0)
    ax.margins(x=0.12 if roomy else 0.2)
    change = "fall in R²" if model.task == "regression" else "rise in log loss"
    rest = f"\n(top {len(order)} of {len(rises):,})" if len(order) < len(rises) else ""
    ax.set_xlabel(f"{change} when shuffled{rest}")
    return ax


def interactions(
    model: Model | Network, X: Any, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """`Model.interactions` as a triangle of shares, whose diagonal has each input alone."""
    data = TargetData(model, X, target=target)
    shares = data.model.interactions(X, target=data.name)
    return draw_interactions(style.axes(ax, 5.6, 4.8), shares, data.name)


def draw_interactions(ax: Axes, shares: pd.DataFrame, target: str) -> Axes:
    order = np.argsort(-shares.to_numpy().sum(axis=0), kind="stable")[:_MOST_INTERACTING]
    cells, names = shares.to_numpy()[np.ix_(order, order)], shares.columns[order].tolist()
    below, most = np.tri(len(order), dtype=bool), max(cells.max(), 0.01)
    shades = np.where(below, 0.06 + 0.9 * np.sqrt(cells / most), np.nan)
    ax.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(below):
        share, is_dark = cells[row, column], shades[row, column] > 0.6
        look: style.Look = {"ha": "center", "va": "center", "fontsize": 9}
        look |= {
            "color": "white" if is_dark else style.INK,
            "weight": "bold" if row == column else "normal",
        }
        ax.text(column, row, f"{share:.0%}" if share >= 0.005 else "·", **look)
    style.name_ticks(ax.xaxis, names, 20)
    style.name_ticks(ax.yaxis, names, 20)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    lines = [f"shares of the variance of\n{style.wrapped(target, 22, 1)}", "(bold: an input alone)"]
    lines += [f"top {len(order)} of {len(shares):,} inputs"] * (len(order) < len(shares))
    lines += ["unreliable: the inputs\nare correlated"] * bool(shares.attrs.get("caveat"))
    corner: style.Look = {
        "ha": "right",
        "va": "top",
        "fontsize": 9,
        "transform": ax.transAxes,
    }
    ax.text(1, 1, "\n".join(lines), **corner, **style.AS_TYPED)
    return ax


def draw_effect(ax: Axes, data: TargetData, slot: int, named: bool = True) -> Axes:
    """The partial dependence on one input. `named` asks for a legend of the classes."""
    if not len(data.slots):
        raise InputError("X has no rows to average over")
    column, values = data.inputs[slot], _grid_values(data, slot)
    rows = data.slots[style.sample_rows(len(data.slots), _ROWS_AVERAGED)]
    varied = np.repeat(rows[:, None], len(values), axis=1)
    varied[:, :, slot] = values
    answers = data.predict(varied.reshape(-1, rows.shape[1])).reshape(len(rows), len(values), -1)
    means = answers.mean(axis=0)
    if period := data.transform.period:
        means = np.unwrap(circular_mean(answers, period), axis=0, period=period)
        usual = circular_mean(data.predict(rows), period)  # so that all panels are on one turn
        means += nearest_turn(means.mean(axis=0), usual, period) - means.mean(axis=0)
        answers = nearest_turn(answers, means, period)
        data.label_angles(ax.yaxis)
    if data.is_logarithmic(data.predict(rows)):
        ax.set_yscale("log")
    if data.is_logarithmic_input(slot, values):
        ax.set_xscale("log")
    x = np.arange(len(values)) if column.categories else values
    look: dict[str, Any] = {"marker": "o", "linestyle": "none"} if column.categories else {}
    if len(data.classes) > 2:
        crowded = len(data.classes) > _MOST_CLASSES  # then each panel shows those that move most
        entries: list[tuple[Artist, object]] = [
            (ax.plot(x, means[:, k], **(style.line(k) | look))[0], data.classes[k])
            for k in np.sort(np.argsort(-np.ptp(means, axis=0))[: 3 if crowded else None])
        ]
        if named or crowded:
            across = 3 if all(len(str(name)) <= 6 for _, name in entries) else 1
            above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0}
            style.legend(ax, entries, ncols=across, columnspacing=1, **above)
    else:
        drawn = style.sample_rows(len(rows), _ROWS_DRAWN)
        singles = answers[drawn, :, -1]
        singles[data.unfamiliar(np.vstack(list(varied[drawn]))).reshape(singles.shape)] = np.nan
        lines = [np.column_stack([x, single]) for single in singles]
        ax.add_collection(LineCollection(lines, colors=style.SKY, alpha=0.35, linewidths=0.7))
        ax.plot(x, means[:, -1], color=style.BLUE, linewidth=2.2, **look)
    if column.categories:
        style.name_ticks(ax.xaxis, [column.categories[int(value)] for value in values], 16)
        ax.set_xlim(-0.4, len(values) - 0.6)
    else:
        style.number_ticks(ax.xaxis, data.slots[:, slot], 5)
    subject = data.classes[1] if len(data.classes) == 2 else data.name
    answer = f"probability of {subject}" if data.classes else data.name
    ax.set_ylabel(style.wrapped(answer, 24), **style.AS_TYPED)
    ax.set_xlabel(style.wrapped(column.name, 32), **style.AS_TYPED)
    return ax


def _grid_values(data: TargetData, slot: int) -> Floats:
    """The commonest categories, or steps across a number's range without its far outliers."""
    seen, categories = data.slots[:, slot], data.inputs[slot].categories
    seen = seen[~np.isnan(seen)]
    if categories:
        counts = np.bincount(seen.astype(np.intp), minlength=len(categories))[: len(categories)]
        return np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]).astype(np.float64)
    low, high = np.quantile(seen, [0.005, 0.995], method="nearest") if seen.size else (0, 0)
    ends = (float(low), float(high)) if low < high else data.span(slot)
    return data.steps(slot, ends, _STEPS)
