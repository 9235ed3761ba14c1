"""A sweep's picture: the loss along one numeric setting or, failing that, the best combinations."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from glassnet.plot import style
from glassnet.plot.training import draw_spread, quartiles
from glassnet.sweeps.results import Ranking, setting_text

_MOST_LINES, _MOST_ROWS = 8, 20


def sweep_figure(ranking: Ranking) -> Figure:
    along = _setting_to_follow(ranking)
    rows = min(len(ranking.order), _MOST_ROWS)
    figure = Figure((8, 4.8 if along else 1.6 + 0.3 * rows), layout="constrained")
    ax = style.axes(figure.add_subplot())
    if along:
        _draw_lines(ax, ranking, along)
    else:
        _draw_best(ax, ranking)
    seeds, diverged = ranking.losses.shape[1], np.isinf(np.median(ranking.losses, axis=1)).any()
    title = f"The median and the middle half of {seeds:,} seeds" if seeds > 1 else "One seed"
    figure.suptitle(title + " (× diverged)" * bool(diverged))
    return figure


def _setting_to_follow(ranking: Ranking) -> str | None:
    settings = ranking.settings
    counts = {
        str(name): column.nunique()
        for name, column in settings.items()
        if is_numeric_dtype(column) and not is_bool_dtype(column) and column.notna().all()
    }
    along = max(counts, key=counts.__getitem__, default=None)
    return along if along and 3 <= counts[along] >= len(settings) / _MOST_LINES else None


def _draw_lines(ax: Axes, ranking: Ranking, along: str) -> None:
    settings, others = ranking.settings.sort_values(along), ranking.settings.columns.drop(along)
    names = [
        ", ".join(f"{name} {setting_text(row[name])}" for name in others)
        for row in settings.to_dict("records")
    ]
    entries = []
    for index, (name, line) in enumerate(settings.groupby(np.array(names), sort=False)):
        look = style.line(index) | {"marker": style.marker(index), "markersize": 4}
        runs = list(ranking.losses[line.index])
        entries.append((draw_spread(ax, line[along].tolist(), runs, look), name))
    style.legend(ax, entries if len(others) else [])
    wide = 0 < 10 * settings[along].min() <= settings[along].max()
    ax.set(xscale="log" if wide else "linear", yscale=_loss_scale(ranking))
    style.label(ax, along, ranking.measure)


def _draw_best(ax: Axes, ranking: Ranking) -> None:
    best = ranking.order[:_MOST_ROWS]
    for row, combination in enumerate(best):
        low, median, high = quartiles(ranking.losses[combination])
        if np.isinf(median):
            ax.plot(1, row, "x", color=style.RED, transform=ax.get_yaxis_transform(), clip_on=False)
            continue
        ends = [low, high if np.isfinite(high) else median]
        ax.plot(ends, [row, row], color=style.SKY, linewidth=5, solid_capstyle="butt")
        ax.plot(median, row, "o", color=style.BLUE)
    style.name_ticks(ax.yaxis, [",  ".join(ranking.cells(combination)) for combination in best], 60)
    ax.set(xscale=_loss_scale(ranking), ylim=(len(best) - 0.5, -0.5))
    style.label(ax, ranking.measure, ", ".join(ranking.settings.columns))


def _loss_scale(ranking: Ranking) -> str:
    medians = np.median(ranking.losses, axis=1)
    return "log" if (np.isfinite(medians) & (medians > 0)).any() else "linear"
