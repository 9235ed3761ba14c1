"""Study how long each solver takes to reach a given error."""

from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glassnet.arrays import Floats
from glassnet.plot import style
from glassnet.solvers.run import Run
from glassnet.teaching.studies.experiment import SINE, XOR, ExperimentRunner, Replicates, log_spaced
from glassnet.teaching.studies.result import StudyResult, draw_learning_curves, format_solved_axis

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


def study(runner: ExperimentRunner) -> StudyResult:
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
