"""Training over time: the loss, its spread over many runs, and an animation of the network."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from glassnet.arrays import Floats, finite_numbers
from glassnet.errors import InputError
from glassnet.model.model import Model, trace_of
from glassnet.network import Network
from glassnet.plot import style
from glassnet.plot.style import Look
from glassnet.plot.target_data import TargetData

_CELLS = 20
FRAMES_PER_SECOND, LAST_FRAME_HELD = 8, 12
_SHADES = LinearSegmentedColormap.from_list("shades", ["white", style.INK])
_LINE_COLOURS = (style.SKY, style.ORANGE, style.GREEN, style.PINK, style.YELLOW, style.RED)

DrawNetwork = Callable[[Network], list[Artist]]


def loss(history: Any, *, ax: Axes | None = None) -> Axes:
    """The loss by epoch, on logarithmic axes.

    `history` is what `train` returns, a list of losses, a dict of either by name, or a model
    that comes straight from `fit`.
    """
    curves = _curves(history)
    ax = style.axes(ax)
    entries: list[tuple[Artist, object]] = []
    for index, (name, losses) in enumerate(curves.items()):
        epochs, marker = 1 + np.arange(len(losses)), "o" if len(losses) == 1 else ""
        entries.append((ax.plot(epochs, losses, marker=marker, **style.line(index))[0], name))
    if max(map(len, curves.values())) >= 10:
        ax.set_xscale("log")
    if any((losses > 0).any() for losses in curves.values()):
        ax.set_yscale("log", nonpositive="mask")
    style.label(ax, "epoch", "loss")
    if list(curves) != ["training"]:
        style.legend(ax, entries)
    return ax


def _curves(history: Any) -> dict[str, Floats]:
    if isinstance(history, Model):
        if (trace := trace_of(history)) is None:
            raise InputError("only a model that comes straight from fit has its losses")
        if not (history := trace.losses):
            raise InputError(
                "this model is a Gaussian process, which is solved and not trained, so it has no "
                "losses by epoch: give fit a solver or hidden to train networks"
            )
    curves = {}
    named = isinstance(history, Mapping)
    for name, run in history.items() if named else [("training", history)]:
        if isinstance(run, Network):
            raise InputError("plot.loss needs the History that train returned, not the Network")
        curves[str(name)] = finite_numbers("the losses", getattr(run, "loss", run)).ravel()
        if getattr(run, "validation_loss", None) is not None:
            curves[f"{name}, validation" if named else "validation"] = run.validation_loss
    if not curves:
        raise InputError("there are no losses to draw")
    return curves


def animation(
    snapshots: Mapping[int, Network],
    X: Any,
    y: Any,
    history: Any = None,
    *,
    ax: Axes | Sequence[Axes] | None = None,
) -> FuncAnimation:
    """A network of one or two inputs as it learns. Its `save` method writes a GIF.

    `snapshots` holds copies of the network by epoch. With `history`, the loss is drawn beside it,
    and `ax` is a pair of axes.
    """
    if not isinstance(snapshots, Mapping) or not snapshots:
        raise InputError("plot.animation needs a dict of copies of the network, by epoch")
    count = 1 if history is None else 2
    if ax is None:
        figure = style.new_figure(4.6 * count, 4.4)
        ax = [figure.add_subplot(1, count, 1 + index) for index in range(count)]
    panels = [ax] if isinstance(ax, Axes) else list(ax)
    if len(panels) != count:
        raise InputError("ax must be a pair of axes if history is given, and otherwise one")
    show = draw_frames(panels, snapshots, X, y, history)
    epochs = sorted(snapshots)
    frames = epochs + epochs[-1:] * LAST_FRAME_HELD
    whole = panels[0].figure.figure
    freeze_layout(whole)
    return FuncAnimation(whole, show, frames, interval=1000 / FRAMES_PER_SECOND)


def freeze_layout(figure: Figure) -> None:
    """Lay the figure out once, so that its frames do not jitter."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")


def draw_frames(
    panels: Sequence[Axes], snapshots: Mapping[int, Network], X: Any, y: Any, history: Any
) -> Callable[[int], list[Artist]]:
    """Draw the last snapshot. The function returned goes to another epoch, and says what moved."""
    last = snapshots[max(snapshots)]
    if not all(isinstance(net, Network) and net.sizes == last.sizes for net in snapshots.values()):
        raise InputError("the snapshots must be Networks of one shape")
    if last.sizes[0] > 2 or last.sizes[-1] != 1:
        raise InputError("plot.animation needs a network of one or two inputs and one output")
    data, main = TargetData(last, X, y), style.axes(panels[0])
    show_network = _curve_frames(main, data) if last.sizes[0] == 1 else _heat_map_frames(main, data)
    losses: Floats = np.empty(0)
    dots = []
    if history is not None:
        losses, *_ = _curves(history).values()
        dots = loss(history, ax=panels[1]).plot([], [], "o", color=style.RED)

    def show(epoch: int) -> list[Artist]:
        for dot in dots:
            reached = losses[max(epoch - 1, 0) : epoch]
            dot.set_data([epoch] * len(reached), reached)
        title = main.set_title(f"epoch {epoch:,}", fontsize="medium")
        return [*show_network(snapshots[epoch]), *dots, title]

    show(max(snapshots))
    return show


def _curve_frames(ax: Axes, data: TargetData) -> DrawNetwork:
    grid, rows = np.linspace(*data.span(0, 0.03), 400), style.sample_rows(len(data.slots))
    ax.scatter(data.slots[rows], data.actual[rows], color=style.INK, **style.dots(len(rows)))
    ax.margins(y=0.15)
    ax.set_ylim(ax.get_ylim())
    (line,) = ax.plot(grid, np.zeros_like(grid), color=style.BLUE, linewidth=2)
    style.label(ax, data.inputs[0].name, data.name)

    def show(net: Network) -> list[Artist]:
        line.set_ydata(net.predict(grid)[:, 0])
        return [line]

    return show


def _heat_map_frames(ax: Axes, data: TargetData) -> DrawNetwork:
    across, up = (np.linspace(*data.span(slot), _CELLS + 1) for slot in (0, 1))
    middles = np.meshgrid((across[1:] + across[:-1]) / 2, (up[1:] + up[:-1]) / 2)
    points = np.column_stack([middle.ravel() for middle in middles])
    least, most = np.nanmin(data.actual), np.nanmax(data.actual)
    shade: style.Look = {"cmap": _SHADES, "vmin": least, "vmax": most}
    cells = ax.pcolormesh(
        across, up, middles[0], edgecolors="white", linewidth=0.25, antialiased=True, **shade
    )
    rows = style.sample_rows(len(data.slots))
    size, rim = (170, 1.5) if len(rows) <= 10 else (16, 0.5)
    x, y = data.slots[rows].T
    seen = ax.scatter(
        x, y, size, data.actual[rows], edgecolors=style.GREY, linewidths=rim, zorder=4, **shade
    )
    ax.set(xlim=data.span(0, 0.07), ylim=data.span(1, 0.07), box_aspect=1)
    ax.spines[:].set_visible(False)
    style.label(ax, data.inputs[0].name, data.inputs[1].name)
    sizes = data.model.networks[0].sizes
    lines = [
        ax.plot([], [], linewidth=3, color=_LINE_COLOURS[unit])[0]
        for unit in range(min(sizes[1], len(_LINE_COLOURS)))
    ]
    names = [f"hidden unit {unit}" for unit in range(len(lines))] if len(sizes) > 2 else ["output"]
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.14), "ncols": 3, "columnspacing": 1}
    style.legend(ax, list(zip(lines, names, strict=True)), **below)

    def show(net: Network) -> list[Artist]:
        cells.set_array(net.predict(points).reshape(_CELLS, _CELLS))
        for line, weights, bias in zip(lines, net.weights[0].T, net.biases[0], strict=False):
            line.set_data(*_decision_boundary(weights, bias, ax.get_xlim(), ax.get_ylim()))
        return [cells, *lines, seen]

    return show


def _decision_boundary(
    weights: Floats, bias: float, across: tuple[float, float], up: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Two points at which a unit's weighted sum is 0, one at each side of the picture."""
    if not weights.any():
        return np.empty(0), np.empty(0)
    if abs(weights[1]) >= abs(weights[0]):
        return np.array(across), -(bias + weights[0] * np.array(across)) / weights[1]
    return -(bias + weights[1] * np.array(up)) / weights[0], np.array(up)


def quartiles(runs: Floats) -> tuple[float, float, float]:
    # Interpolating towards infinity would give NaN.
    low, high = np.quantile(runs, [0.25, 0.75], method="inverted_cdf")
    return float(low), float(np.median(runs)), float(high)


def draw_spread(ax: Axes, x: Sequence[float], runs: Sequence[Floats], look: Look) -> Line2D:
    """A line through the medians, in a band. A cross at the top marks a median that diverged."""
    bounds = np.array([quartiles(losses) for losses in runs]).T
    diverged = np.isinf(bounds[1])
    low, median, high = np.where(diverged, np.nan, bounds)
    highest = np.max(bounds, where=np.isfinite(bounds), initial=0)
    ax.fill_between(x, low, np.minimum(high, highest), color=look["color"], alpha=0.2, linewidth=0)
    ax.plot(
        np.asarray(x)[diverged],
        np.ones(diverged.sum()),
        "x",
        color=look["color"],
        transform=ax.get_xaxis_transform(),
        clip_on=False,
        in_layout=False,
    )
    return ax.plot(x, median, **look)[0]
