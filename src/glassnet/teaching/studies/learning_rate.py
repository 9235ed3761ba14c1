"""Study the learning rate, from too small to divergence."""

import numpy as np
from matplotlib.axes import Axes

from glassnet.teaching.studies.experiment import SINE, XOR, ExperimentRunner
from glassnet.teaching.studies.result import StudyResult, draw_final_errors, draw_solved

_RATES = (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)


def study(runner: ExperimentRunner) -> StudyResult:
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
