"""Colours, and text that shows as it was typed. Nothing here changes matplotlib's settings."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glassnet.arrays import Floats, Ints

# Okabe and Ito's palette, whose colours stay apart in the common kinds of colour blindness.
BLUE, RED, GREEN, PINK = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, YELLOW, INK = "#E69F00", "#56B4E9", "#F0E442", "#222222"
GREY, PALE_SKY = "#999999", "#C4E4F7"
_COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INK, YELLOW)
_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":")

Look = dict[str, Any]

# Without these, matplotlib would read a name with two $ signs as a formula.
AS_TYPED: Look = {"parse_math": False, "usetex": False}
MOST_POINTS = 4_000
MOST_IN_LEGEND = 10


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def line(index: int) -> Look:
    return {"color": colour(index), "linestyle": _DASHES[index // len(_COLOURS) % len(_DASHES)]}


def new_figure(width: float, height: float) -> Figure:
    from matplotlib import pyplot  # only now, since it chooses a backend

    return pyplot.figure(figsize=(width, height), layout="constrained")


def axes(ax: Axes | None, width: float = 6.0, height: float = 4.2) -> Axes:
    """`ax`, or the axes of a new figure of this size in inches, with no top or right border."""
    ax = new_figure(width, height).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def wrapped(name: object, width: int = 44, lines: int = 3) -> str:
    """A name as it was typed, but wrapped and cut if it would crowd out the picture."""
    text = "".join(sign if sign.isprintable() else " " for sign in str(name)[: 2 * width * lines])
    if len(text) <= width:
        return text
    pieces = wrap(text, width)
    return "\n".join(pieces[:lines]) + "…" * (len(pieces) > lines)


def label(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(wrapped(x), **AS_TYPED)
    ax.set_ylabel(wrapped(y, 34), **AS_TYPED)


def number_ticks(axis: Axis, values: Floats, most: int = 8) -> None:
    """Ticks at round numbers, and only at whole ones if the values are whole, as years are."""
    known = values[np.isfinite(values)]
    whole = bool(known.size) and bool((known == known.round()).all())
    if axis.get_scale() == "linear":  # the caller's own axes may be logarithmic
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=whole))


def angle_ticks(axis: Axis, start: float, period: float | None) -> None:
    """On an axis that runs on past the seam, label each angle as it is from `start` on."""
    if period:
        axis.set_major_locator(
            MaxNLocator(7, steps=[1, 2, 3, 6, 10])
        )  # as degrees and hours divide
        axis.set_major_formatter(FuncFormatter(lambda at, _: f"{start + (at - start) % period:g}"))


def name_ticks(axis: Axis, names: Sequence[object], width: int = 24) -> None:
    """One tick for each name, slanted if they would collide."""
    texts = [wrapped(name, width, 2 if len(names) <= 12 else 1) for name in names]
    crowded = isinstance(axis, XAxis) and len(texts) * max(map(len, texts)) > 32
    slant: Look = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(range(len(texts)), texts, **AS_TYPED, **slant)


def legend(ax: Axes, entries: Sequence[tuple[Artist, object]], **options: Any) -> None:
    if not 0 < len(entries) <= MOST_IN_LEGEND:
        return
    # The names go in afterwards, or one that starts with an underscore would be left out.
    look: Look = {"fontsize": "small", "edgecolor": "none", "framealpha": 0.85, **options}
    box = ax.legend([artist for artist, _ in entries], ["-"] * len(entries), **look)
    for text, (_, name) in zip(box.get_texts(), entries, strict=True):
        text.set(text=wrapped(name, 48, 2), **AS_TYPED)


def sample_rows(count: int, most: int = MOST_POINTS) -> Ints:
    """All of the rows or, if there are too many, the same random choice every time."""
    if count <= most:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, most, replace=False)


def dots(count: int) -> Look:
    """More points are drawn smaller and fainter and, in a vector file, as one bitmap."""
    crowding = max(1.0, count / 40)
    return {
        "s": max(5.0, 30 / crowding**0.4),
        "alpha": max(0.35, crowding**-0.2),
        "linewidths": 0,
        "rasterized": count > 300,
    }
