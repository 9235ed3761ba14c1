"""Draw a network as a diagram of neurons and weights."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.model.model import Model, state_of
from glassnet.model.state import ModelState
from glassnet.network import Network
from glassnet.plot import style
from glassnet.program.graph import element_names
from glassnet.vocabulary import whole_number

_MOST_NEURONS = 20
_MOST_NUMBERED = 20  # weights: beyond this their numbers would collide


def network(model: Model | Network, *, network: int = 0, ax: Axes | None = None) -> Axes:
    """A network, or one of a model's `networks`. A line's width shows its weight's size.

    A small network has its weights written on the lines, and its biases in the neurons. A
    model's networks work on scaled inputs and targets.
    """
    state = state_of(Model.from_network(model) if isinstance(model, Network) else model)
    if not state.members:
        raise InputError("this model is a formula alone, so it has no network to draw")
    member = state.member(whole_number("network", network, 0, len(state.members) - 1))
    net = member.network
    if not np.isfinite(net.parameters).all():
        raise InputError("a network with NaN or infinite weights cannot be drawn")
    counts = [min(size, _MOST_NEURONS) for size in net.sizes]
    gap = 1 / max(*counts, 2)
    heights = [gap * ((count - 1) / 2 - np.arange(count)) for count in counts]
    numbered = sum(matrix.size for matrix in net.weights) <= _MOST_NUMBERED and max(counts) <= 7
    ax = style.axes(ax, 6.4, 4.4)
    _draw_weights(ax, net, heights, numbered)
    across = 32 if numbered else min(22.0, 190 * gap)
    for layer, ys in enumerate(heights):
        fill = "white" if layer else "#E8E8E8"
        ax.scatter([layer] * len(ys), ys, across**2, fill, edgecolors=style.INK, zorder=3)
        for y, bias in zip(ys, net.biases[layer - 1] if numbered and layer else (), strict=False):
            ax.text(layer, y, _short(bias), ha="center", va="center", fontsize="x-small", zorder=4)
    _label_neurons(ax, element_names(member.features), 0, heights[0], -across / 2 - 4)
    outputs = _output_names(state)[member.outputs]
    _label_neurons(ax, outputs, len(counts) - 1, heights[-1], across / 2 + 4)
    kinds = ["inputs", *[net.activation] * (len(counts) - 2), net.output]
    if member.bound is not None:
        kinds[-1] += f"\nwithin ±{member.bound:.3g}"
    captions = [
        f"{kind}\n{count} of {size:,} shown" if count < size else kind
        for kind, count, size in zip(kinds, counts, net.sizes, strict=True)
    ]
    ax.set_xticks(range(len(counts)), captions, fontsize="small")
    ax.set(yticks=[], xlim=(-0.2, len(counts) - 0.8), ylim=(-0.52, 0.52))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    signs = [
        (Line2D([], [], color=c), n) for c, n in ((style.BLUE, "above 0"), (style.RED, "below 0"))
    ]
    style.legend(ax, signs, loc="upper right", bbox_to_anchor=(1.05, 1.03))
    return ax


def _short(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 10 else f"{value:.3g}"


def _draw_weights(ax: Axes, net: Network, heights: list[Floats], numbered: bool) -> None:
    for layer, matrix in enumerate(net.weights):
        starts, ends = heights[layer : layer + 2]
        shown = matrix[: len(starts), : len(ends)]
        strengths = np.abs(shown).ravel() / (np.abs(shown).max() or 1)
        lines = LineCollection(
            [[(layer, start), (layer + 1, end)] for start in starts for end in ends],
            colors=[style.BLUE if weight >= 0 else style.RED for weight in shown.flat],
            linewidths=0.3 + (3.5 if numbered else 2) * strengths,
            alpha=0.9 if numbered else 0.15 + 0.7 * np.sqrt(strengths),
        )
        ax.add_collection(lines)
        # Each number sits near the wider layer, where the lines are furthest apart.
        near = min(0.3, 1 / (1 + min(shown.shape)))
        along = 1 - near if len(ends) >= len(starts) else near
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        for (source, neuron), weight in np.ndenumerate(shown if numbered else np.empty((0, 0))):
            x, y = layer + along, float(starts[source] + along * (ends[neuron] - starts[source]))
            text = _short(float(weight))
            ax.text(x, y, text, ha="center", va="center", fontsize="x-small", bbox=box)


def _label_neurons(
    ax: Axes, names: Sequence[str], layer: int, heights: Floats, offset: float
) -> None:
    for name, height in zip(names, heights, strict=False):
        ax.annotate(
            style.wrapped(name, 28, 1),
            (layer, height),
            (offset, 0),
            textcoords="offset points",
            ha="left" if offset > 0 else "right",
            va="center",
            fontsize="medium" if len(heights) <= 12 else "x-small",
            **style.AS_TYPED,
        )


def _output_names(state: ModelState) -> list[str]:
    names: list[str] = []
    for target, transform in zip(state.schema.targets, state.decoder.transforms, strict=True):
        if target.categories:
            names += map(str, target.categories[-transform.outputs :])
        else:
            prefixes = ["cos ", "sin "] if transform.period else ["log " * transform.log]
            names += [prefix + target.name for prefix in prefixes]
    return names
