"""Study symmetry breaking: starting weights of zero against random ones."""

import numpy as np
from matplotlib.axes import Axes

from glassnet.arrays import Floats
from glassnet.plot import style
from glassnet.teaching.studies.experiment import SINE, XOR, ExperimentRunner, Replicates, log_spaced
from glassnet.teaching.studies.result import StudyResult, draw_learning_curves

_INITS = ("uniform", "zeros")


def study(runner: ExperimentRunner) -> StudyResult:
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
