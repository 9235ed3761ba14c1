"""The function that a model of one or two inputs has learnt."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, to_rgba_array
from matplotlib.patches import Patch

from glassnet.arrays import Flags, Floats
from glassnet.errors import InputError
from glassnet.model import Model
from glassnet.model.scores import nearest_turn
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.plot import style
from glassnet.plot.target_data import TargetData

_CURVE_POINTS = 1_000
_SURFACE_POINTS = 160
_UNFAMILIAR = "unfamiliar"
_HATCHED: style.Look = {"facecolor": "none", "edgecolor": style.GREY, "hatch": "//", "linewidth": 0}

Entries = list[tuple[Artist, object]]  # of a legend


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

    The pale band holds a share `level` of new observations, and the darker one the true curve. A
    bare network has neither. Stretches that are unfamiliar to the model are hatched. For a
    classifier, the curves are the classes' probabilities.
    """
    data = TargetData(model, X, y, target)
    data.require_numeric_inputs("curve", 1)
    grid = data.steps(0, data.span(0, margin=0.03), _CURVE_POINTS)
    ax, rows = style.axes(ax), style.sample_rows(len(data.slots))
    x, actual = data.slots[rows, 0], data.actual[rows]
    if data.is_logarithmic_input(0, grid):
        ax.set_xscale("log")
    if data.classes:
        entries = _probability_curves(ax, data, grid, x, actual)
    else:
        entries = _fitted_curve(ax, data, grid, None if y is None else (x, actual), level)
    if (odd := _unfamiliar_within_the_plot(data, grid[:, None])).any():
        across = ax.get_xaxis_transform()
        entries.append(
            (ax.fill_between(grid, 0, 1, odd, transform=across, **_HATCHED), _UNFAMILIAR)
        )
    style.label(
        ax, data.inputs[0].name, f"probability of {data.name}" if data.classes else data.name
    )
    style.number_ticks(ax.xaxis, data.slots[:, 0], 7)
    style.legend(ax, entries)
    return ax


def _probability_curves(
    ax: Axes, data: TargetData, grid: Floats, x: Floats, actual: Floats
) -> Entries:
    shares = data.predict(grid[:, None])
    entries: Entries = []
    for index, name in enumerate(data.classes):
        entries.append((ax.plot(grid, shares[:, index], **style.line(index))[0], name))
        members = x[actual == index]
        height = np.full_like(members, -0.04 * (index + 1))
        ax.plot(members, height, "|", color=style.colour(index), alpha=0.5, rasterized=True)
    return entries


def _fitted_curve(
    ax: Axes,
    data: TargetData,
    grid: Floats,
    points: tuple[Floats, Floats] | None,
    level: float | None,
) -> Entries:
    """An angle's curve runs on past the seam, and takes its points and bands with it."""
    answers, period = data.predict(grid[:, None])[:, 0], data.transform.period
    fitted = np.unwrap(answers, period=period) if period else answers
    entries: Entries = []
    seen = fitted
    if points:
        x, actual = points[0], nearest_turn(points[1], np.interp(points[0], grid, fitted), period)
        dots = ax.scatter(x, actual, color=style.INK, zorder=2, **style.dots(len(x)))
        entries.append((dots, "data"))
        seen = np.append(fitted, actual[~np.isnan(actual)])
    entries.append((ax.plot(grid, fitted, color=style.BLUE, linewidth=2)[0], "fit"))
    for noise, alpha, words in [(True, 0.3, "of new observations"), (False, 0.6, "for the curve")]:
        if band := data.band(grid[:, None], level, noise):
            low, high = band.low + (fitted - answers), band.high + (fitted - answers)
            shade = ax.fill_between(grid, low, high, color=style.SKY, alpha=alpha, lw=0, zorder=1)
            entries.append((shade, f"{100 * band.level:g}% {words}"))
    if data.is_logarithmic(seen):
        ax.set_yscale("log")
    data.label_angles(ax.yaxis)
    return entries


def _unfamiliar_within_the_plot(data: TargetData, points: Floats) -> Flags:
    """The thin margin around the rows is not worth marking, so it counts as their edge."""
    low, high = np.transpose([data.span(slot) for slot in range(points.shape[1])])
    return data.unfamiliar(points.clip(low, high))


def surface(
    model: Model | Network,
    X: Any = None,
    y: Any = None,
    *,
    target: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A two-input model from above: a classifier's regions, or a regression's contours.

    Combinations of the inputs that are unfamiliar to the model are hatched.
    """
    data = TargetData(model, X, y, target)
    data.require_numeric_inputs("surface", 2)
    sides = [data.steps(slot, data.span(slot, 0.06), _SURFACE_POINTS) for slot in (0, 1)]
    across, up = np.meshgrid(*sides)
    grid = np.column_stack([across.ravel(), up.ravel()])
    ax, rows = style.axes(ax, 6.0, 4.8), style.sample_rows(len(data.slots))
    for slot, set_scale in enumerate([ax.set_xscale, ax.set_yscale]):
        if data.is_logarithmic_input(slot, sides[slot]):
            set_scale("log")
    ax.set(xlim=sides[0][[0, -1]], ylim=sides[1][[0, -1]])
    mesh = across, up, data.predict(grid).reshape(*up.shape, -1)
    draw = _regions if data.classes else _contours
    entries = draw(ax, data, mesh, data.slots[rows], data.actual[rows])
    if (odd := _unfamiliar_within_the_plot(data, grid)).any():
        ax.contourf(across, up, odd.reshape(up.shape), [0.5, 1.5], hatches=["//"]).set(
            **_HATCHED, zorder=1
        )
        entries.append((Patch(**_HATCHED), _UNFAMILIAR))
    style.legend(ax, entries, **({} if data.classes else {"loc": "upper right"}))
    style.label(ax, data.inputs[0].name, data.inputs[1].name)
    for axis, values in zip((ax.xaxis, ax.yaxis), data.slots.T, strict=True):
        style.number_ticks(axis, values, 7)
    return ax


Mesh = tuple[Floats, Floats, Floats]  # x, y and the predictions there


def _regions(ax: Axes, data: TargetData, mesh: Mesh, points: Floats, actual: Floats) -> Entries:
    across, up, shares = mesh
    count, winners = len(data.classes), shares.argmax(axis=2)
    colours = to_rgba_array([style.colour(index) for index in range(count)])[winners, :3]
    sureness = np.clip((shares.max(axis=2, keepdims=True) - 1 / count) / (1 - 1 / count), 0, 1)
    picture = 1 - 0.3 * sureness * (1 - colours)
    for index in np.unique(winners)[:-1]:  # the last region's border is made of the others'
        lead = shares[..., index] - np.delete(shares, index, axis=2).max(axis=2)
        ax.contour(across, up, lead, [0], colors=style.INK, linewidths=0.8)
    entries: Entries = []
    for index, name in enumerate(data.classes):
        look = style.dots(len(points))
        look.update(color=style.colour(index), marker=style.marker(index), alpha=0.9, zorder=2)
        members = points[actual == index]
        entries.append((ax.scatter(members[:, 0], members[:, 1], **look), name))
    # It fills the axes, since the grid is even on them whatever their scales.
    ax.imshow(
        picture,
        origin="lower",
        extent=(0, 1, 0, 1),
        transform=ax.transAxes,
        aspect="auto",
        interpolation="bilinear",
    )
    return entries


def _contours(ax: Axes, data: TargetData, mesh: Mesh, points: Floats, actual: Floats) -> Entries:
    across, up, answers = mesh[0], mesh[1], mesh[2][..., 0]
    start, period = data.transform.start, data.transform.period
    filled: ScalarMappable
    if period:  # contours would crowd at the seam, where a cyclic map has none
        cycle = Normalize(start, start + period)
        filled = ax.pcolormesh(across, up, answers, cmap="twilight", norm=cycle, rasterized=True)
        actual = nearest_turn(actual, start + period / 2, period)
    elif data.is_logarithmic(answers):
        filled = ax.pcolormesh(across, up, answers, cmap="cividis", norm=LogNorm(), rasterized=True)
    else:
        filled = ax.contourf(across, up, answers, levels=16, cmap="cividis")
    ax.figure.colorbar(filled, ax=ax).set_label(style.wrapped(data.name), **style.AS_TYPED)
    look = style.dots(len(points))
    look.update(alpha=1, linewidths=0.4, edgecolors="white", cmap=filled.cmap, norm=filled.norm)
    ax.scatter(points[:, 0], points[:, 1], c=actual, zorder=2, **look)
    return []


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
    entries: Entries = []
    for index, share in enumerate((shares - shares.mean(axis=0)).T):
        entries.append((ax.plot(grid, share, **style.line(index))[0], f"unit {index}"))
    total = ax.plot(grid, last.sums[:, data.index], color=style.INK, linewidth=3)[0]
    style.label(ax, data.inputs[0].name, f"share of {data.name}, less its mean")
    named = entries if len(entries) < style.MOST_IN_LEGEND else []
    style.legend(ax, [*named, (total, "sum + bias")], loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
