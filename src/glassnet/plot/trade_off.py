"""The trade-off front that `optimize` finds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from glassnet.errors import InputError
from glassnet.plot import style
from glassnet.tables.names import positions


def front(
    answers: pd.DataFrame, x: str | None = None, y: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """The answers of `optimize`, one target against another, each with its intervals and its row.

    `x` and `y` name the targets. By default they are the first two that were maximised or
    minimised.
    """
    if not isinstance(answers, pd.DataFrame):
        raise InputError("plot.front draws the data frame that optimize returns")
    names = list(map(str, answers.columns))
    named = [
        name and (f"predicted_{name}" if f"predicted_{name}" in names else name) for name in (x, y)
    ]
    usual = [
        *answers.attrs.get("objectives", ()),
        *(n for n in names if n.startswith("predicted_")),
    ]
    spare = iter(dict.fromkeys(name for name in usual if name not in named))
    chosen = [name or next(spare, "") for name in named]
    if not all(chosen):
        raise InputError("a trade-off needs two targets: optimize for both, or name x and y")
    columns = [names[place] for place in positions(chosen, names)]
    targets = [column.removeprefix("predicted_") for column in columns]
    ax, ordered = style.axes(ax), answers.sort_values(columns[0])
    across, up = (ordered[column].to_numpy(float) for column in columns)
    for target, at, orientation in zip(targets, (up, across), "xy", strict=True):
        if {f"{target}_low", f"{target}_high"} <= set(names):
            draw: Any = ax.hlines if orientation == "x" else ax.vlines
            draw(at, ordered[f"{target}_low"], ordered[f"{target}_high"], color=style.SKY)
    ax.plot(across, up, "o-", color=style.BLUE, markersize=5, linewidth=1.2)
    side = -1 if up[-1] > up[0] else 1  # the labels keep off the line
    for place in np.unique(np.linspace(0, len(ordered) - 1, 20).astype(int)):
        look: style.Look = {"textcoords": "offset points", "fontsize": "small", "ha": "center"}
        label = style.wrapped(ordered.index[place], 12, 1)
        ax.annotate(label, (across[place], up[place]), (8 * side, 4), **look, **style.AS_TYPED)
    style.label(ax, *targets)
    return ax
