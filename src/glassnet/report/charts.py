"""The plots that suit a model, as SVG to go inside the page."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassnet import plot
from glassnet.arrays import Floats
from glassnet.model.model import Model, trace_of, without_notes
from glassnet.plot import evaluation, inspection, style
from glassnet.plot.target_data import RowPredictions, TargetData
from glassnet.report.tables import LEVEL

# In inches. A narrow chart fills a phone's screen, or half of the page, with its text at full size.
_WIDE, _NARROW = 9.2, 4.5
_BACKGROUND_ROWS = 128
_MOST_EFFECTS = 9
_MOST_CLASSES_NARROW = 8
_MOST_EPOCHS_AS_LINES = 3_000
# Text stays text, so that the browser can show any script, and search it.
_SVG: Any = {"svg.fonttype": "none", "svg.image_inline": True}

Draw = Callable[[Axes], object]


class Chart(NamedTuple):
    """A figure of the page. Where it has both layouts, the screen's width chooses between them."""

    caption: str
    wide: Markup | None = None
    narrow: Markup | None = None


def chart(draw: Draw, caption: str, *, wide: float = 0, narrow: float = 0) -> Chart:
    """Call `draw` once for each layout that is given a height, in inches.

    A chart that is only narrow takes half of the page. One that is only wide scrolls on a phone.
    """

    def layout(width: float, height: float) -> Markup | None:
        if not height:
            return None
        figure = Figure((width, height), layout="constrained")
        draw(style.axes(figure.add_subplot()))
        return _svg(figure, caption)

    return Chart(caption, layout(_WIDE, wide), layout(_NARROW, narrow))


def _svg(figure: Figure, caption: str) -> Markup:
    # A hidden layout's clip paths do not work, so no other drawing may share their ids.
    salt: Any = {"svg.hashsalt": f"{caption} {figure.get_figwidth()}"}
    text = io.StringIO()
    with matplotlib.rc_context(_SVG | salt), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(text, format="svg", dpi=130, metadata=metadata)
    svg = text.getvalue()
    # matplotlib escapes all text. Its ids for groups would repeat from one chart to the next.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))


def fitted_function(predictions: RowPredictions, X: Any, y: Any) -> list[Chart]:
    """The whole curve or surface, if the model has few enough inputs for it to be seen."""
    data = predictions.data
    if len(data.inputs) > 2 or any(column.categories for column in data.inputs):
        return []
    if len(data.inputs) == 1:
        curve = partial(plot.curve, data.model, X, y, target=data.name)
        caption = "The fitted curve, with the rows that it was fitted to."
        return [chart(lambda ax: curve(ax=ax), caption, wide=4.4, narrow=3.6)]
    surface = partial(plot.surface, data.model, X, y, target=data.name)
    caption = (
        "The likeliest class at each point. Pale means unsure."
        if data.classes
        else "The fitted surface. A point that stands out from its background is off the surface."
    )
    return [chart(lambda ax: surface(ax=ax), caption, narrow=3.8)]


def errors(predictions: RowPredictions) -> list[Chart]:
    """Predicted against actual and residuals, or the confusion matrix and calibration."""
    classes = predictions.data.classes
    if not classes:
        bars = " Pale bars are the model's error bars." * predictions.data.state.has("std")
        return [
            chart(
                lambda ax: evaluation.draw_predicted(ax, predictions),
                "Predicted against actual. A perfect model's points lie on the line.",
                narrow=4,
            ),
            chart(
                lambda ax: evaluation.draw_residuals(ax, predictions, LEVEL),
                f"Residuals. A bend is something missed; a fan is noise that grows.{bars}",
                narrow=4,
            ),
        ]
    height = {"narrow": 4.2} if len(classes) <= _MOST_CLASSES_NARROW else {"wide": 7.5}
    return [
        chart(
            lambda ax: evaluation.draw_confusion(ax, predictions),
            "Confusion matrix. Rows on the diagonal were classed rightly.",
            **height,
        ),
        chart(
            lambda ax: evaluation.draw_calibration(ax, predictions),
            "Calibration. Probabilities can be taken at their word where the bars meet the line. "
            "Larger dots stand for more rows.",
            narrow=4.2,
        ),
    ]


def importance(model: Model, rises: Floats) -> Chart:
    """The permutation importance of each input, as bars."""
    height = 0.9 + 0.34 * min(len(rises), 20)
    return chart(
        lambda ax: inspection.draw_importance(ax, model, rises),
        "Importance: how much worse the fit to these rows gets when one input is shuffled. "
        "Inputs that are nearly the same are shuffled together, and share the result.",
        wide=height,
        narrow=height,
    )


def effects(predictions: RowPredictions, rises: Floats) -> Chart:
    """The partial dependence on the most important inputs, a panel each."""
    data = predictions.data
    slots: Sequence[int] = np.argsort(-rises, kind="stable")[:_MOST_EFFECTS].tolist()
    which = "each input" if len(slots) == len(rises) else f"the {len(slots)} most important inputs"
    singles = " Faint lines are single rows, for as long as they stay familiar."
    singles *= len(data.classes) <= 2
    caption = (
        f"The effect of {which} on {data.name}: the mean answer as that input alone is "
        f"varied.{singles} This describes the model, and does not prove a cause."
    )

    def layout(width: float, across: int) -> Markup:
        height = 3.1 if len(data.classes) > 2 else 2.6  # with room for a legend
        figure = Figure((width, height * -(-len(slots) // across)), layout="constrained")
        inspection.draw_effects(inspection.grid_of_axes(figure, len(slots), across), data, slots)
        return _svg(figure, caption)

    across = 2 if len(slots) == 4 else min(len(slots), 3)
    return Chart(caption, layout(_WIDE, across), layout(_NARROW, 1))


def interactions(predictions: RowPredictions, X: Any) -> Chart:
    """The shares of the variance due to each input and each pair."""
    name = predictions.data.name
    shares = without_notes(predictions.data.model).interactions(X, target=name)
    caption = (
        f"Interactions: the share of the variance of {name} that is due to each input alone, and "
        "to each pair beyond that. In a pair with a share, the effect of one depends on the other."
    )
    caption += f" But {caveat}." if (caveat := shares.attrs["caveat"]) else ""
    return chart(lambda ax: inspection.draw_interactions(ax, shares, name), caption, narrow=4)


def waterfall(data: TargetData, row_names: Sequence[object]) -> Chart:
    """For the row with the highest prediction or, of a classifier, the rarest class's surest."""
    rows = style.sample_rows(len(data.slots), _BACKGROUND_ROWS)
    slots, counts = data.slots[rows], [np.sum(data.actual == k) for k in range(len(data.classes))]
    column = int(np.argmin(counts)) if counts else 0
    target = f"{data.name}_{data.classes[column]}" if counts else data.name
    row, X = int(data.predict(slots)[:, column].argmax()), data.as_table(slots)
    caption = (
        f"Why the prediction for row {row_names[rows[row]]} is among the highest: what each of its "
        "inputs adds to the average prediction. These are Shapley values."
    )
    return chart(
        lambda ax: plot.waterfall(data.model, X, row, target=target, ax=ax), caption, narrow=4
    )


def losses(model: Model) -> list[Chart]:
    """The training loss by epoch, if the model comes straight from `fit`."""
    trace = trace_of(model)
    if trace is None or not any(len(curve) > 1 for curve in trace.losses.values()):
        return []

    def draw(ax: Axes) -> None:
        for line in plot.loss(model, ax=ax).lines:
            line.set_rasterized(np.size(line.get_xdata()) > _MOST_EPOCHS_AS_LINES)

    caption = (
        "The training loss of one network of each kind, on scaled values. It can rise when a "
        "solver trades some fit for smoothness."
    )
    return [chart(draw, caption, wide=3.4, narrow=3.4)]
