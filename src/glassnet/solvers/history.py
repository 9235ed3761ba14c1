"""What a run of `train` did, and why it ended."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from glassnet.arrays import Examples, Floats
from glassnet.kernels import stop_reasons
from glassnet.network.losses import LOSSES
from glassnet.solvers.run import Checkpoint, Run
from glassnet.solvers.settings import DESCENT, Settings

_BLOCK_ROWS = 4096
_PLAIN_REASONS = {
    stop_reasons.RUNNING: "epochs",
    stop_reasons.EARLY_STOPPING: "early_stopping",
    stop_reasons.DIVERGED: "diverged",
}


@dataclass(frozen=True, repr=False, eq=False)
class History:
    """The record of a run. Pass it to `train` as `resume` to go on from where it ended."""

    loss: Floats
    """One an epoch, without the penalty. For batches, the mean as they were met."""
    validation_loss: Floats | None
    stop_reason: str
    """`epochs`, `converged`, `early_stopping`, `stalled` or `callback`."""
    message: str
    """The same in words, with what to try next."""
    _progress: Checkpoint = field(repr=False)

    def __repr__(self) -> str:
        return f"<History: {self.message}>"


def history_of(run: Run, examples: Examples, stopped_by_callback: bool = False) -> History:
    """Finish the run, and say how it went."""
    progress = run.finish()
    reason, message = _describe_stop(run, progress, examples, stopped_by_callback)
    validation_loss = progress.log[:, 1].copy() if run.validating else None
    return History(progress.log[:, 0].copy(), validation_loss, reason, message, progress)


def stop_reason(stop: int, loss: float, constant: Callable[[], float], settings: Settings) -> str:
    """Name a code of `kernels.stopping`. `constant` gives `baseline_loss`, if that is needed."""
    if stop in _PLAIN_REASONS:
        return _PLAIN_REASONS[stop]
    stuck = stop == stop_reasons.STUCK and settings.tol == 0
    return "stalled" if stuck or _on_a_plateau(loss, constant()) else "converged"


def _on_a_plateau(loss: float, constant: float) -> bool:
    return loss > 0.99 * constant > 0


def _describe_stop(
    run: Run, progress: Checkpoint, examples: Examples, stopped_by_callback: bool
) -> tuple[str, str]:
    if run.epoch == 0:
        return "epochs", "No epochs were asked for, so the network is as it was."
    losses, best = progress.log[:, 0], progress.stopping[0]
    where = f"after {run.epoch:,} epoch{'s' * (run.epoch != 1)}, at a loss of {losses[-1]:.3g}"
    constant = cache(partial(baseline_loss, examples, run.network.output, run.settings))
    reason = (
        "callback"
        if stopped_by_callback
        else stop_reason(run.stop, losses[-1], constant, run.settings)
    )
    if reason == "callback":
        message = f"The callback stopped it {where}. Pass resume to go on."
    elif reason == "early_stopping":
        message = f"Stopped early {where}. Raise patience to wait longer."
    elif reason == "epochs":
        message = f"Ended {where}, as asked. {_trend(losses, run.settings)}"
    elif _on_a_plateau(losses[-1], constant()):
        plateau = f"Stalled on a plateau {where}, no better than a constant"
        message = f"{plateau}: {_advice(run.settings)}."
    else:
        why = ": no step lowers it" * (reason == "stalled")
        message = f"{reason.title()} {where}{why}. If that is too high, {_advice(run.settings)}."
    if run.validating and np.isfinite(best["best"]):
        message += (
            f" The weights kept are from epoch {best['best_epoch']:,}, "
            f"when the validation loss was lowest, at {best['best']:.3g}."
        )
    return reason, message


def _trend(losses: Floats, settings: Settings) -> str:
    if settings.solver in DESCENT and losses[-1] > 2 * losses[0]:
        return f"The loss has risen from {losses[0]:.3g}: try a smaller learning_rate."
    if len(losses) < 10 or losses[-1] < 0.99 * losses[-1 - len(losses) // 10]:
        return "More epochs may lower it."
    return f"The loss is level: if it is too high, {_advice(settings)}."


def _advice(settings: Settings) -> str:
    rate = "another learning_rate, " if settings.solver in DESCENT else ""
    penalty = "a smaller alpha, " if settings.alpha else ""
    return f"try {rate}{penalty}another seed or init, more hidden units, or scaling X and y"


def baseline_loss(examples: Examples, output: str, settings: Settings) -> float:
    """The loss of always answering the targets' mean."""
    _, targets, weights = examples
    shares = np.broadcast_to(1.0, len(targets)) if weights is None else weights
    blocks = [slice(first, first + _BLOCK_ROWS) for first in range(0, len(targets), _BLOCK_ROWS)]
    mean = np.sum([shares[rows] @ targets[rows] for rows in blocks], axis=0) / shares.sum()
    value_of, total = LOSSES[settings.loss].value_of_prediction, 0.0
    for rows in blocks:
        losses = value_of(output, mean, targets[rows], settings.huber_delta)
        total += shares[rows] @ losses.sum(axis=1)
    return float(total / shares.sum())
