"""`glassnet optimize` and `propagate`: the best setting of a model, and how its parts spread."""

from typing import Annotated

from cyclopts import Parameter

from glassnet.cli.flags import File
from glassnet.cli.goal_flags import (
    NO_GOAL,
    UNRESTRICTED,
    GoalFlags,
    InputFlags,
    named_ranges,
    named_values,
    naming_flags,
)
from glassnet.cli.outputs import STILLS, check_picture, check_table, save_answers, save_figure
from glassnet.errors import InputError


def optimize(
    model: str,
    /,
    *,
    tolerance: tuple[str, ...] = (),
    confidence: float = 0.9,
    count: int = 5,
    out: File = "-",
    plot: str | None = None,
    extrapolate: bool = False,
    seed: int = 0,
    goal: GoalFlags = NO_GOAL,
    inputs: InputFlags = UNRESTRICTED,
) -> None:
    """Find the inputs that best meet a goal.

    Args:
        model: A file saved by fit.
        tolerance: NAME=SD for an input that scatters by that standard deviation. May be repeated.
        confidence: The chance that a new measurement keeps the goal's limits (default 0.9).
        count: The most answers to give (default 5).
        out: Write this file (.csv, .tsv or .xlsx), not standard output.
        plot: Draw the trade-off between two targets in this file, such as front.png.
        extrapolate: Search all of the bounds, even where the model is unfamiliar.
        seed: The same seed gives the same answers (default 0).
    """
    wishes, allowed = goal.given(), inputs.given()
    if not wishes:
        raise InputError("say what you want, with --maximize, --minimize or --goal")
    check_table(out, model)
    if plot is not None:
        check_picture("--plot", plot, STILLS, model)
        if len(goal.maximize) + len(goal.minimize) < 2:
            raise InputError("--plot draws a trade-off, so maximize or minimize two targets")

    from glassnet.design import optimization
    from glassnet.model import load

    with naming_flags():
        answers = optimization.optimize(
            load(model),
            wishes,
            tolerances=named_values("--tolerance", tolerance, "SD"),
            confidence=confidence,
            count=count,
            extrapolate=extrapolate,
            seed=seed,
            **allowed,
        )
    save_answers(answers, out)
    if plot is not None:
        from matplotlib.figure import Figure

        from glassnet.plot import front

        figure = Figure((6, 4.2), layout="constrained")
        front(answers, ax=figure.add_subplot())
        save_figure(figure, plot)


def propagate(
    model: str,
    /,
    *,
    setting: Annotated[tuple[str, ...], Parameter(name="--set")] = (),
    tolerance: tuple[str, ...] = (),
    limit: tuple[str, ...] = (),
    out: File = "-",
    seed: int = 0,
) -> None:
    """Find the spread and the yield at a setting whose inputs scatter.

    Args:
        model: A file saved by fit.
        setting: NAME=VALUE, once for each input.
        tolerance: NAME=SD for an input that scatters by that standard deviation. May be repeated.
        limit: NAME=LOW:HIGH for a target, of which either may be empty. May be repeated.
        out: Write this file (.csv, .tsv or .xlsx), not standard output.
        seed: The same seed gives the same figures (default 0).
    """
    values, limits = named_values("--set", setting, "VALUE"), named_ranges("--limit", limit)
    tolerances = named_values("--tolerance", tolerance, "SD")
    check_table(out, model)

    from glassnet.design import propagation
    from glassnet.model import load

    table = propagation.propagate(load(model), values, tolerances, limits, seed=seed)
    save_answers(table.reset_index(), out)
