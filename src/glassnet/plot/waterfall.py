"""Why one row's prediction is what it is: its inputs' contributions, one after another."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.model.contributions import explained_output
from glassnet.model.model import Model
from glassnet.model.summary import readable
from glassnet.network import Network
from glassnet.plot import style
from glassnet.plot.target_data import TargetData
from glassnet.vocabulary import whole_number

_MOST_STEPS = 12


def waterfall(
    model: Model | Network,
    X: Any,
    row: int = 0,
    *,
    background: Any = None,
    target: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """From the average prediction to that of one row of X, by `Model.contributions`.

    `row` is a position, from 0. The `background` defaults to X, and `target` may name a class.
    """
    data = TargetData(model, X)
    if background is None and len(data.slots) < 2:
        raise InputError("one row differs in nothing from itself: give more rows, or a background")
    slots = data.slots[[whole_number("row", row, 0, len(data.slots) - 1)]]
    others = X if background is None else background
    values = data.model.contributions(data.as_table(slots), others, target=target)
    names = list(map(_with_value, data.inputs, slots[0]))
    steps = pd.Series(values.iloc[0, :-1].to_numpy(), names).sort_values(key=abs, ascending=False)
    if len(steps) > _MOST_STEPS:
        rest = steps.iloc[_MOST_STEPS - 1 :]
        steps = pd.concat(
            [steps.iloc[: _MOST_STEPS - 1], pd.Series({f"{len(rest)} other inputs": rest.sum()})]
        )
    ax = style.axes(ax, height=1.3 + 0.32 * (len(steps) + 2))
    _draw(ax, steps, float(values.to_numpy()[0, -1]))
    style.label(ax, explained_output(data.state, target).name, "")
    return ax


def _with_value(column: Column, slot: float) -> str:
    if np.isnan(slot):
        return f"{column.name} is blank"
    return f"{column.name} = {column.labels[int(slot)] if column.categories else readable(slot)}"


def _draw(ax: Axes, steps: "pd.Series[float]", baseline: float) -> None:
    sizes = steps.to_numpy()
    levels, places = baseline + np.append(0, sizes.cumsum()), np.arange(len(sizes) + 1)
    span = np.ptp(levels) or abs(baseline) or 1
    decimals = 2 - int(np.floor(np.log10(span)))
    form = f"z,.{max(decimals, 0)}f" if -7 < decimals < 7 else ".4g"
    colours = np.where(sizes > 0, style.RED, style.BLUE).tolist()
    ax.barh(places[1:], sizes, 0.66, levels[:-1], color=colours)
    ax.vlines(levels, places, places + 1, color=style.GREY, linewidth=0.8, zorder=0)
    ax.plot(levels[[0, -1]], [0, len(levels)], "o", color=style.INK, markersize=6)
    texts = [f"{baseline:{form}}", *(f"{size:+{form}}" for size in sizes), f"{levels[-1]:{form}}"]
    ends = [baseline, *np.maximum(levels[:-1], levels[1:]), levels[-1]]
    for place, (text, end) in enumerate(zip(texts, ends, strict=True)):
        look: style.Look = {"textcoords": "offset points", "va": "center", "fontsize": "small"}
        ax.annotate(text.replace("-", "−"), (end, place), (6, 0), **look)
    ax.set(xlim=(levels.min() - span / 20, levels.max() + span / 4), ylim=(len(levels) + 0.6, -0.6))
    style.name_ticks(ax.yaxis, ["average", *steps.index, "prediction"], 30)
    ax.locator_params("x", nbins=5)
