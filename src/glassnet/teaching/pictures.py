"""Draw a demo, as an animated GIF of training or as a still picture of the result."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from glassnet import datasets, plot
from glassnet.files import replacing
from glassnet.plot import style
from glassnet.plot.training import FRAMES_PER_SECOND, LAST_FRAME_HELD, draw_frames, freeze_layout
from glassnet.teaching.demos import DemoResult


def save_picture(outcome: DemoResult, title: str, path: str) -> None:
    """Write the picture in the format that `path` ends in."""
    kind = Path(path).suffix.lower().removeprefix(".")
    with replacing(path) as draft:
        if kind != "gif" and outcome.X.shape[1] == 1:
            sine_figure(outcome, title).savefig(draft, format=kind, dpi=110)
            return
        figure = Figure((8, 4.6), dpi=90, layout=ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.08))
        figure.suptitle(title)
        panels = list(figure.subplots(1, 2))
        X = {"x": outcome.X[:, 0]} if outcome.X.shape[1] == 1 else outcome.X
        show = draw_frames(panels, outcome.snapshots, X, outcome.y, outcome.history)
        if kind == "gif":
            _save_gif(figure, show, list(outcome.snapshots), draft)
        else:
            figure.savefig(draft, format=kind, dpi=110)


def _save_gif(
    figure: Figure, show: Callable[[int], list[Artist]], epochs: list[int], path: Path
) -> None:
    """Redrawing only what moves, in one palette, is quicker and smaller than `Animation.save`."""
    canvas: Any = FigureCanvasAgg(figure)
    freeze_layout(figure)
    for artist in show(epochs[-1]):
        artist.set_animated(True)
    canvas.draw()
    background, frames = canvas.copy_from_bbox(figure.bbox), []
    for epoch in epochs:
        canvas.restore_region(background)
        for artist in show(epoch):
            figure.draw_artist(artist)
        frames.append(np.array(canvas.buffer_rgba())[..., :3])
    height, width, _ = frames[0].shape
    strip = Image.fromarray(np.vstack(frames)).quantize(256)
    first, *rest = (
        strip.crop((0, top, width, top + height)) for top in range(0, strip.height, height)
    )
    beats = [1] * len(rest) + [LAST_FRAME_HELD]
    durations = [1000 * beat // FRAMES_PER_SECOND for beat in beats]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def sine_figure(outcome: DemoResult, title: str) -> Figure:
    """Draw the learnt curve over sin x, with its error and the loss by epoch."""
    figure = Figure((9, 4.4), layout="constrained")
    figure.suptitle(title)
    grid = figure.add_gridspec(2, 2, height_ratios=[3, 1], width_ratios=[3, 2])
    fit = style.axes(figure.add_subplot(grid[0, 0]))
    error = style.axes(figure.add_subplot(grid[1, 0], sharex=fit))
    x, truth = datasets.sine(1000)
    learnt = outcome.network.predict(x)[:, 0]

    fit.plot(x, truth, color=style.ORANGE, linewidth=6, alpha=0.45, label="sin x")
    fit.plot(x, learnt, color=style.BLUE, label="the network")
    fit.scatter(outcome.X, outcome.y, 22, style.INK, zorder=3, label="training points")
    fit.legend(frameon=False)
    fit.set_ylabel("y")
    fit.tick_params(labelbottom=False)

    error.axhline(0, color=style.GREY, linewidth=0.8)
    error.plot(x, learnt - truth, color=style.BLUE)
    error.scatter(outcome.X, outcome.outputs - outcome.y, 8, style.INK, zorder=3)
    error.set_xticks(np.pi * np.arange(5) / 2, ["0", "π/2", "π", "3π/2", "2π"])
    style.label(error, "x", "error")

    plot.loss(outcome.history, ax=figure.add_subplot(grid[:, 1]))
    return figure
