"""A study's result, and the plots that the studies share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from glassnet.plot import style
from glassnet.plot.training import draw_spread
from glassnet.teaching.studies.experiment import Replicates

_PERCENT_COLUMNS = ("xor_solved", "sine_diverged")
_DOTTED: style.Look = {"color": style.BLUE, "marker": "o", "markersize": 4}


@dataclass(frozen=True)
class StudyResult:
    """A study's question, table and conclusion, and the function that draws its panels."""

    question: str
    table: list[dict[str, Any]]
    conclusion: str
    draw: Callable[[list[Axes]], None]
    panels: tuple[int, int] = (1, 2)

    def cells(self) -> list[list[str]]:
        """The table as rows of text, with the header first."""
        heads = [
            name.replace("_", " ").replace("xor", "XOR").replace("rmse", "RMSE")
            for name in self.table[0]
        ]
        return [heads, *([_cell(*entry) for entry in row.items()] for row in self.table)]

    def figure(self, seeds: int) -> Figure:
        figure = Figure((10, 1 + 3.2 * self.panels[0]), layout="constrained")
        figure.suptitle(self.question, fontsize="x-large")
        legend = f"{seeds:,} seeds for each setting. Errors: the median, in the middle half's band."
        figure.supxlabel(legend, fontsize="small", color="0.35")
        self.draw([style.axes(ax) for ax in figure.subplots(*self.panels, squeeze=False).flat])
        return figure


def _cell(name: str, value: object) -> str:
    if value is None or value == float("inf"):
        return "-"
    if name in _PERCENT_COLUMNS:
        return f"{value:.0%}"
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def draw_learning_curves(
    ax: Axes, curves: dict[str, Replicates], xs: Sequence[Any] | None = None
) -> None:
    """Draw each setting's error against epochs, or against `xs` if it is given."""
    places = xs or [runs.epochs for runs in curves.values()]
    lines = [
        (draw_spread(ax, places[index], list(runs.errors), style.line(index)), name)
        for index, (name, runs) in enumerate(curves.items())
    ]
    style.legend(ax, lines if len(lines) > 1 else [], loc="lower left")
    problem = next(iter(curves.values())).problem.name
    ax.set(xscale="log", yscale="log", xlabel="epochs", ylabel="RMSE", title=problem)


def draw_final_errors(
    ax: Axes, x: Sequence[float], variants: Sequence[Replicates], label: str
) -> None:
    """Draw the last epoch's error against the value of a setting."""
    draw_spread(ax, x, [runs.errors[-1] for runs in variants], _DOTTED)
    ax.set(yscale="log", xlabel=label, ylabel="RMSE", title=_final_title(variants[0]))


def draw_solved(ax: Axes, x: Sequence[float], variants: Sequence[Replicates], label: str) -> None:
    """Draw the share of seeds that solve the gate against the value of a setting."""
    ax.plot(x, [runs.solved[-1] for runs in variants], **_DOTTED)
    ax.set(xlabel=label, title=_final_title(variants[0]))
    format_solved_axis(ax)


def format_solved_axis(ax: Axes) -> None:
    ax.set(ylim=(-0.03, 1.03), ylabel="starts that solve it")
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _final_title(runs: Replicates) -> str:
    return f"{runs.problem.name}, after {runs.epochs[-1]:,} epochs"
