"""`glassnet optimize`: the inputs at which a model best meets a goal."""

from glassnet.cli.flags import File
from glassnet.cli.goal_flags import NO_GOAL, UNRESTRICTED, GoalFlags, InputFlags, naming_flags
from glassnet.cli.outputs import STILLS, check_picture, check_table, save_answers, save_figure
from glassnet.errors import InputError


def optimize(
    model: str,
    /,
    *,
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
