"""The five studies: what each trains, its table and conclusion, and its panels."""

from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glassnet.arrays import Floats
from glassnet.plot import style
from glassnet.solvers.run import Run
from glassnet.teaching.studies.experiment import SINE, XOR, ExperimentRunner, Replicates, log_spaced
from glassnet.teaching.studies.result import (
    StudyResult,
    draw_final_errors,
    draw_learning_curves,
    draw_solved,
    format_solved_axis,
)

_TABLE_EPOCHS = (10, 100, 500, 1_000, 5_000, 10_000, 50_000)
_INITS = ("uniform", "zeros")
_RATES = (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)
_SOLVERS: dict[str, dict[str, Any]] = {
    "sgd": {},
    "adam": {"learning_rate": 0.02, "batch_size": 32, "epochs": 10_000},
    "rprop": {"epochs": 10_000},
    "lbfgs": {"epochs": 300},
    "lm": {"epochs": 100},
    "bayes": {"epochs": 100},
}
_GOAL = 0.01
_TIMED_SEEDS, _TIMED_EPOCHS = 7, 2_000
_WIDTHS = (0, 1, 2, 3, 4, 5, 6, 8)


def study_epochs(runner: ExperimentRunner) -> StudyResult:
    """How the error falls with the number of epochs."""
    (sine,), (xor,) = (
        runner.run(problem, [{"epochs": 50_000}], log_spaced()) for problem in (SINE, XOR)
    )
    epochs = sine.epochs.tolist()
    table = {
        epoch: {
            "epochs": epoch,
            "sine_rmse": sine.medians[epochs.index(epoch)],
            "xor_rmse": xor.medians[epochs.index(epoch)],
            "xor_solved": xor.solved[epochs.index(epoch)],
        }
        for epoch in _TABLE_EPOCHS
    }
    early, middle, late = (table[epoch] for epoch in (500, 5_000, 50_000))
    half = epochs[np.argmax(xor.solved >= xor.solved[-1] / 2)]
    conclusion = (
        f"Going from 500 to 5,000 epochs divides the sine's error by "
        f"{early['sine_rmse'] / middle['sine_rmse']:.1f}, and going on to 50,000 divides it by "
        f"{middle['sine_rmse'] / late['sine_rmse']:.1f}.\n"
        f"Half of the starts that ever solve XOR do so within {half:,} epochs. After 5,000, "
        f"{1 - middle['xor_solved']:.0%} have not; after ten times as many, "
        f"{1 - late['xor_solved']:.0%}."
    )

    def draw(panels: list[Axes]) -> None:
        draw_learning_curves(panels[0], {"": sine})
        draw_learning_curves(panels[1], {"": xor})
        panels[2].plot(epochs, xor.solved, color=style.BLUE)
        panels[2].set(xscale="log", xlabel="epochs", title="XOR, solved")
        format_solved_axis(panels[2])

    return StudyResult(
        "How long should a network train?", [*table.values()], conclusion, draw, (1, 3)
    )


def study_init(runner: ExperimentRunner) -> StudyResult:
    """Symmetry breaking: starting weights of zero against random ones."""
    variants = [{"init": start} for start in _INITS]
    sine, xor = (
        dict(zip(_INITS, runner.run(problem, variants, log_spaced()), strict=True))
        for problem in (SINE, XOR)
    )
    random, zeros = table = [
        {
            "init": start,
            "sine_rmse": sine[start].medians[-1],
            "xor_solved": xor[start].solved[-1],
            "gap_between_units": float(np.median(np.ptp(_input_weights(sine[start])[-1], axis=1))),
        }
        for start in _INITS
    ]
    gap = np.ptp(_input_weights(sine["zeros"]), axis=2).max()
    units = "stay identical, and act as one" if gap == 0 else f"never differ by more than {gap:.1g}"
    conclusion = (
        f"From zeros the hidden units {units}: each gets the same gradient at every step.\n"
        f"The sine's error ends at {zeros['sine_rmse']:.2g}, against {random['sine_rmse']:.2g} "
        f"from random weights. XOR is solved from {zeros['xor_solved']:.0%} of starts, "
        f"against {random['xor_solved']:.0%}."
    )

    def draw(panels: list[Axes]) -> None:
        draw_learning_curves(panels[0], sine)
        draw_learning_curves(panels[1], xor)
        panels[3].sharey(panels[2])
        for ax, (start, runs) in zip(panels[2:], sine.items(), strict=True):
            # Each line is thinner than the last, so that identical ones can all be seen.
            for unit, weights in enumerate(_input_weights(runs)[:, 0].T):
                ax.plot(runs.epochs, weights, color=style.colour(unit), linewidth=9 - 2 * unit)
            title = f"the sine's five hidden units, from {start} (seed 0)"
            ax.set(xscale="log", xlabel="epochs", ylabel="weight from x", title=title)

    return StudyResult("Why not start every weight at zero?", table, conclusion, draw, (2, 2))


def _input_weights(runs: Replicates) -> Floats:
    """(epochs, seeds, hidden units), for a network of one input."""
    return runs.parameters[:, :, : runs.config.sizes[1]]


def study_learning_rate(runner: ExperimentRunner) -> StudyResult:
    """The learning rate, from too small to divergence."""
    sine = runner.run(SINE, [{"learning_rate": rate, "epochs": 10_000} for rate in _RATES])
    xor = runner.run(XOR, [{"learning_rate": rate} for rate in _RATES])
    table = [
        {
            "learning_rate": rate,
            "sine_rmse": curve.medians[-1],
            "sine_diverged": curve.diverged,
            "xor_solved": gate.solved[-1],
        }
        for rate, curve, gate in zip(_RATES, sine, xor, strict=True)
    ]
    errors = [runs.medians[-1] for runs in sine]
    best, best_for_xor = np.argmin(errors), np.argmax([runs.solved[-1] for runs in xor])
    diverging = next(
        (rate for rate, runs in zip(_RATES, sine, strict=True) if runs.diverged > 0.5), 0
    )
    conclusion = (
        f"The sine does best at {_RATES[best]:g}, with an error of {errors[best]:.2g}. "
        f"At {_RATES[0]:g} it is {errors[0] / errors[best]:.0f} times that"
        f"{f', and at {diverging:g} most starts diverge' * bool(diverging)}.\n"
        f"XOR does best at {_RATES[best_for_xor]:g}, where {xor[best_for_xor].solved[-1]:.0%} of "
        f"starts solve it. At {_RATES[-1]:g}, {xor[-1].solved[-1]:.0%} do."
    )

    def draw(panels: list[Axes]) -> None:
        draw_final_errors(panels[0], _RATES, sine, "learning rate (× diverged)")
        draw_solved(panels[1], _RATES, xor, "learning rate")
        for ax in panels:
            ax.set_xscale("log")

    return StudyResult("Which learning rate?", table, conclusion, draw)


def study_solvers(runner: ExperimentRunner) -> StudyResult:
    """How long each solver takes to reach a given error."""
    variants = [{"solver": solver, **settings} for solver, settings in _SOLVERS.items()]
    sine, xor = (
        dict(zip(_SOLVERS, runner.run(problem, variants, log_spaced((1, 2, 5))), strict=True))
        for problem in (SINE, XOR)
    )
    times = [[_milliseconds(runs) for runs in problem.values()] for problem in (sine, xor)]
    to_goal = {
        solver: float(np.min(elapsed, where=runs.medians <= _GOAL, initial=np.inf))
        for (solver, runs), elapsed in zip(sine.items(), times[0], strict=True)
    }
    table = [
        {
            "solver": solver,
            "sine_epochs": int(sine[solver].epochs[-1]),
            "sine_rmse": sine[solver].medians[-1],
            f"ms_to_{_GOAL}": to_goal[solver],
            "xor_solved": xor[solver].solved[-1],
        }
        for solver in _SOLVERS
    ]
    fastest = min(to_goal, key=to_goal.__getitem__)
    closest = min(sine, key=lambda solver: sine[solver].medians[-1])
    surest = max(xor, key=lambda solver: xor[solver].solved[-1])
    conclusion = (
        f"On the sine, {fastest} is first to an error of {_GOAL}, "
        f"{to_goal['sgd'] / to_goal[fastest]:.0f} times as soon as plain gradient descent (sgd). "
        f"{closest} ends lowest, at {sine[closest].medians[-1]:.2g}.\n"
        f"XOR is solved most often by {surest}: from {xor[surest].solved[-1]:.0%} of starts."
    )

    def draw(panels: list[Axes]) -> None:
        draw_learning_curves(panels[0], sine, times[0])
        for index, (runs, elapsed) in enumerate(zip(xor.values(), times[1], strict=True)):
            panels[1].plot(elapsed, runs.solved, **style.line(index))
        format_solved_axis(panels[1])
        for ax, title in zip(panels, ("sine", "XOR"), strict=True):
            ax.set(xscale="log", xlabel="milliseconds, for one network", title=title)

    return StudyResult("Which solver gets there first?", table, conclusion, draw)


def _milliseconds(runs: Replicates) -> Floats:
    """Networks that share lanes have no time of their own, so a few are timed alone."""
    (X, y), settings = runs.problem.training, runs.config.settings
    brief, epoch_seconds = replace(settings, epochs=min(settings.epochs, _TIMED_EPOCHS)), []
    for seed in range(_TIMED_SEEDS):  # the median leaves out the first, which may compile
        run = Run(runs.config.initial_network(seed), (X, y[:, None], None), brief)
        started = perf_counter()
        run.complete()
        epoch_seconds.append((perf_counter() - started) / run.epoch)
    return np.asarray(1e3 * np.median(epoch_seconds) * runs.epochs)


def study_width(runner: ExperimentRunner) -> StudyResult:
    """How many hidden units each problem needs."""
    shapes = [{"hidden": (width,) if width else ()} for width in _WIDTHS]
    sine = runner.run(SINE, [{**shape, "epochs": 10_000} for shape in shapes])
    xor = runner.run(XOR, shapes)
    errors = {width: runs.medians[-1] for width, runs in zip(_WIDTHS, sine, strict=True)}
    solved = {width: runs.solved[-1] for width, runs in zip(_WIDTHS, xor, strict=True)}
    table = [
        {"hidden_units": width, "sine_rmse": errors[width], "xor_solved": solved[width]}
        for width in _WIDTHS
    ]
    least = _first_width(share > 0 for share in solved.values())
    safe = _first_width(share >= 0.98 * max(solved.values()) for share in solved.values())
    enough = _first_width(error <= 2 * min(errors.values()) for error in errors.values())
    conclusion = (
        f"XOR needs {least} hidden units, and then {solved[least]:.0%} of starts solve it. "
        f"With {safe}, {solved[safe]:.0%} do.\n"
        f"The sine's error falls from {errors[0]:.2g} with none to {errors[enough]:.2g} with "
        f"{enough}, which is within twice the best of any width."
    )

    def draw(panels: list[Axes]) -> None:
        draw_final_errors(panels[0], _WIDTHS, sine, "hidden units")
        draw_solved(panels[1], _WIDTHS, xor, "hidden units")

    return StudyResult("How many hidden units?", table, conclusion, draw)


def _first_width(passes: Iterable[bool]) -> int:
    return _WIDTHS[list(passes).index(True)]


STUDIES = {
    "epochs": study_epochs,
    "init": study_init,
    "learning-rate": study_learning_rate,
    "solvers": study_solvers,
    "width": study_width,
}
