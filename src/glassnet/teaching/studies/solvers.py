"""Plain gradient descent against the other five, by the clock."""

from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glassnet.arrays import Floats
from glassnet.plot import style
from glassnet.solvers.run import Run
from glassnet.teaching.studies.finding import Finding, draw_courses, share_axis
from glassnet.teaching.studies.lab import SINE, XOR, Lab, Runs, log_spaced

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


def study(lab: Lab) -> Finding:
    variants = [{"solver": solver, **settings} for solver, settings in _SOLVERS.items()]
    sine, xor = (
        dict(zip(_SOLVERS, lab.run(problem, variants, log_spaced((1, 2, 5))), strict=True))
        for problem in (SINE, XOR)
    )
    clocks = [[_milliseconds(runs) for runs in problem.values()] for problem in (sine, xor)]
    to_goal = {
        solver: float(np.min(clock, where=runs.medians <= _GOAL, initial=np.inf))
        for (solver, runs), clock in zip(sine.items(), clocks[0], strict=True)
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
        draw_courses(panels[0], sine, clocks[0])
        for index, (runs, clock) in enumerate(zip(xor.values(), clocks[1], strict=True)):
            panels[1].plot(clock, runs.solved, **style.line(index))
        share_axis(panels[1])
        for ax, title in zip(panels, ("sine", "XOR"), strict=True):
            ax.set(xscale="log", xlabel="milliseconds, for one network", title=title)

    return Finding("Which solver gets there first?", table, conclusion, draw)


def _milliseconds(runs: Runs) -> Floats:
    """Networks that share lanes have no time of their own, so a few are timed alone."""
    (X, y), settings = runs.problem.training, runs.setup.settings
    brief, paces = replace(settings, epochs=min(settings.epochs, _TIMED_EPOCHS)), []
    for seed in range(_TIMED_SEEDS):  # the median leaves out the first, which may compile
        run, started = (
            Run(runs.setup.initial_network(seed), (X, y[:, None], None), brief),
            perf_counter(),
        )
        run.complete()
        paces.append((perf_counter() - started) / run.epoch)
    return np.asarray(1e3 * np.median(paces) * runs.epochs)
