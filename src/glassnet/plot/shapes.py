"""The function that a model of one or two inputs has learnt."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.model import Model
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.plot import style
from glassnet.plot.view import View

_CURVE_POINTS = 1_000
_SURFACE_POINTS = 160


def curve(
    model: Model | Network,
    X: Any = None,
    y: Any = None,
    *,
    level: float | None = 0.95,
    target: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The curve of a one-input model, over the points X, y.

    The band holds a share `level` of new observations. A bare network has none. For a classifier,
    the curves are the classes' probabilities.
    """
    view = View(model, X, y, target)
    view.need_numbers("curve", 1)
    grid = np.linspace(*view.span(0, margin=0.03), _CURVE_POINTS)
    answers, band = view.answers(grid[:, None]), None
    if level is not None and view.state.uncertainty is not None:
        bounds = view.model.interval(grid[:, None], level)
        band = [bound.reshape(len(grid), -1)[:, view.index] for bound in bounds]
    ax, rows = style.axes(ax), style.some_rows(len(view.slots))
    x, actual = view.slots[rows, 0], view.actual[rows]
    entries: list[tuple[Artist, object]] = []
    for index, name in enumerate(view.classes):
        entries.append((ax.plot(grid, answers[:, index], **style.line(index))[0], name))
        own = x[actual == index]
        height = np.full_like(own, -0.04 * (index + 1))
        ax.plot(own, height, "|", color=style.colour(index), alpha=0.5, rasterized=True)
    if not view.classes:
        if y is not None:
            points = ax.scatter(x, actual, color=style.INK, zorder=2, **style.dots(len(x)))
            entries.append((points, "data"))
        entries.append((ax.plot(grid, answers, color=style.BLUE, linewidth=2)[0], "fit"))
    if band and level:
        shade = ax.fill_between(
            grid, band[0], band[1], color=style.SKY, alpha=0.3, linewidth=0, zorder=1
        )
        entries.append((shade, f"{100 * level:g}% of new observations"))
    style.label(
        ax, view.inputs[0].name, f"probability of {view.name}" if view.classes else view.name
    )
    style.legend(ax, entries)
    return ax


def surface(
    model: Model | Network,
    X: Any = None,
    y: Any = None,
    *,
    target: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A two-input model from above: a classifier's regions, or a regression's contours."""
    view = View(model, X, y, target)
    view.need_numbers("surface", 2)
    across, up = np.meshgrid(*(np.linspace(*view.span(k, 0.06), _SURFACE_POINTS) for k in (0, 1)))
    answers = view.answers(np.column_stack([across.ravel(), up.ravel()])).reshape(*up.shape, -1)
    ax, rows = style.axes(ax, 6.0, 4.8), style.some_rows(len(view.slots))
    draw = _regions if view.classes else _contours
    draw(ax, view, (across, up, answers), view.slots[rows], view.actual[rows])
    style.label(ax, view.inputs[0].name, view.inputs[1].name)
    return ax


Grid = tuple[Floats, Floats, Floats]


def _regions(ax: Axes, view: View, grid: Grid, points: Floats, actual: Floats) -> None:
    across, up, shares = grid
    count, winners = len(view.classes), shares.argmax(axis=2)
    colours = to_rgba_array([style.colour(index) for index in range(count)])[winners, :3]
    sureness = np.clip((shares.max(axis=2, keepdims=True) - 1 / count) / (1 - 1 / count), 0, 1)
    picture = 1 - 0.3 * sureness * (1 - colours)
    extent = (across.min(), across.max(), up.min(), up.max())
    ax.imshow(picture, origin="lower", extent=extent, aspect="auto", interpolation="bilinear")
    for index in np.unique(winners)[:-1]:  # the last region's border is made of the others'
        lead = shares[..., index] - np.delete(shares, index, axis=2).max(axis=2)
        ax.contour(across, up, lead, [0], colors=style.INK, linewidths=0.8)
    entries: list[tuple[Artist, object]] = []
    for index, name in enumerate(view.classes):
        look = style.dots(len(points))
        look.update(color=style.colour(index), marker=style.marker(index), alpha=0.9)
        own = points[actual == index]
        entries.append((ax.scatter(own[:, 0], own[:, 1], **look), name))
    style.legend(ax, entries)


def _contours(ax: Axes, view: View, grid: Grid, points: Floats, actual: Floats) -> None:
    across, up, answers = grid
    filled = ax.contourf(across, up, answers[..., 0], levels=16, cmap="cividis")
    ax.figure.colorbar(filled, ax=ax).set_label(style.fitted(view.name), **style.AS_TYPED)
    look = style.dots(len(points))
    look.update(alpha=1, linewidths=0.4, edgecolors="white", cmap="cividis", norm=filled.norm)
    ax.scatter(points[:, 0], points[:, 1], c=actual, **look)


def units(net: Network, X: Any, *, target: str | None = None, ax: Axes | None = None) -> Axes:
    """How the last hidden layer's units add up to a one-input network's curve.

    Each unit's share, its value times its outgoing weight, is drawn about its own mean.
    """
    if not isinstance(net, Network) or len(net.sizes) < 3:
        raise InputError(
            "plot.units needs a Network with a hidden layer, such as model.networks[0]"
        )
    view = View(net, X, target=target)
    view.need_numbers("units", 1)
    grid = np.linspace(*view.span(0), _CURVE_POINTS)
    last = forward(layers_of(net), grid[:, None])[-1]
    shares = last.inputs * net.weights[-1][:, view.index]
    ax = style.axes(ax)
    entries: list[tuple[Artist, object]] = []
    for index, share in enumerate((shares - shares.mean(axis=0)).T):
        entries.append((ax.plot(grid, share, **style.line(index))[0], f"unit {index}"))
    total = ax.plot(grid, last.sums[:, view.index], color=style.INK, linewidth=3)[0]
    style.label(ax, view.inputs[0].name, f"share of {view.name}, less its mean")
    named = entries if len(entries) < style.MOST_IN_LEGEND else []
    style.legend(ax, [*named, (total, "sum + bias")], loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
