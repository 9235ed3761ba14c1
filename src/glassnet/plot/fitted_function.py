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
from glassnet.plot.target_data import TargetData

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
    data = TargetData(model, X, y, target)
    data.require_numeric_inputs("curve", 1)
    grid = np.linspace(*data.span(0, margin=0.03), _CURVE_POINTS)
    answers, band = data.predict(grid[:, None]), None
    if level is not None and data.state.uncertainty is not None:
        bounds = data.model.interval(grid[:, None], level)
        band = [bound.reshape(len(grid), -1)[:, data.index] for bound in bounds]
    ax, rows = style.axes(ax), style.sample_rows(len(data.slots))
    x, actual = data.slots[rows, 0], data.actual[rows]
    entries: list[tuple[Artist, object]] = []
    for index, name in enumerate(data.classes):
        entries.append((ax.plot(grid, answers[:, index], **style.line(index))[0], name))
        own = x[actual == index]
        height = np.full_like(own, -0.04 * (index + 1))
        ax.plot(own, height, "|", color=style.colour(index), alpha=0.5, rasterized=True)
    if not data.classes:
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
        ax, data.inputs[0].name, f"probability of {data.name}" if data.classes else data.name
    )
    style.number_ticks(ax.xaxis, data.slots[:, 0], 7)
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
    data = TargetData(model, X, y, target)
    data.require_numeric_inputs("surface", 2)
    across, up = np.meshgrid(*(np.linspace(*data.span(k, 0.06), _SURFACE_POINTS) for k in (0, 1)))
    answers = data.predict(np.column_stack([across.ravel(), up.ravel()])).reshape(*up.shape, -1)
    ax, rows = style.axes(ax, 6.0, 4.8), style.sample_rows(len(data.slots))
    draw = _regions if data.classes else _contours
    draw(ax, data, (across, up, answers), data.slots[rows], data.actual[rows])
    style.label(ax, data.inputs[0].name, data.inputs[1].name)
    for axis, values in zip((ax.xaxis, ax.yaxis), data.slots.T, strict=True):
        style.number_ticks(axis, values, 7)
    return ax


Mesh = tuple[Floats, Floats, Floats]  # x, y and the predictions there


def _regions(ax: Axes, data: TargetData, mesh: Mesh, points: Floats, actual: Floats) -> None:
    across, up, shares = mesh
    count, winners = len(data.classes), shares.argmax(axis=2)
    colours = to_rgba_array([style.colour(index) for index in range(count)])[winners, :3]
    sureness = np.clip((shares.max(axis=2, keepdims=True) - 1 / count) / (1 - 1 / count), 0, 1)
    picture = 1 - 0.3 * sureness * (1 - colours)
    extent = (across.min(), across.max(), up.min(), up.max())
    ax.imshow(picture, origin="lower", extent=extent, aspect="auto", interpolation="bilinear")
    for index in np.unique(winners)[:-1]:  # the last region's border is made of the others'
        lead = shares[..., index] - np.delete(shares, index, axis=2).max(axis=2)
        ax.contour(across, up, lead, [0], colors=style.INK, linewidths=0.8)
    entries: list[tuple[Artist, object]] = []
    for index, name in enumerate(data.classes):
        look = style.dots(len(points))
        look.update(color=style.colour(index), marker=style.marker(index), alpha=0.9)
        own = points[actual == index]
        entries.append((ax.scatter(own[:, 0], own[:, 1], **look), name))
    style.legend(ax, entries)


def _contours(ax: Axes, data: TargetData, mesh: Mesh, points: Floats, actual: Floats) -> None:
    across, up, answers = mesh
    filled = ax.contourf(across, up, answers[..., 0], levels=16, cmap="cividis")
    ax.figure.colorbar(filled, ax=ax).set_label(style.wrapped(data.name), **style.AS_TYPED)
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
    data = TargetData(net, X, target=target)
    data.require_numeric_inputs("units", 1)
    grid = np.linspace(*data.span(0), _CURVE_POINTS)
    last = forward(layers_of(net), grid[:, None])[-1]
    shares = last.inputs * net.weights[-1][:, data.index]
    ax = style.axes(ax)
    entries: list[tuple[Artist, object]] = []
    for index, share in enumerate((shares - shares.mean(axis=0)).T):
        entries.append((ax.plot(grid, share, **style.line(index))[0], f"unit {index}"))
    total = ax.plot(grid, last.sums[:, data.index], color=style.INK, linewidth=3)[0]
    style.label(ax, data.inputs[0].name, f"share of {data.name}, less its mean")
    named = entries if len(entries) < style.MOST_IN_LEGEND else []
    style.legend(ax, [*named, (total, "sum + bias")], loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
