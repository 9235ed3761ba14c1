"""Study how the error falls with the number of epochs."""

import numpy as np
from matplotlib.axes import Axes

from glassnet.plot import style
from glassnet.teaching.studies.experiment import SINE, XOR, ExperimentRunner, log_spaced
from glassnet.teaching.studies.result import StudyResult, draw_learning_curves, format_solved_axis

_TABLE_EPOCHS = (10, 100, 500, 1_000, 5_000, 10_000, 50_000)


def study(runner: ExperimentRunner) -> StudyResult:
    (sine,), (xor,) = (runner.run(one, [{"epochs": 50_000}], log_spaced()) for one in (SINE, XOR))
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
