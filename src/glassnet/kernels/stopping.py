"""Early stopping: after each epoch, log it, keep the best weights and decide whether to stop.

This runs inside the kernels, since an epoch of a small network is quicker than a return to Python.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.block import Block, ExampleArrays
from glassnet.kernels.compiling import inlined, subroutine
from glassnet.kernels.evaluate import mean_loss
from glassnet.kernels.stop_reasons import (
    CONVERGED,
    DIVERGED,
    EARLY_STOPPING,
    REACHED_TARGET,
    RUNNING,
)

# One item of a structured array: named numbers that a kernel can change and Python can pickle.
Struct: TypeAlias = Any

STOPPING_STATE = np.dtype(
    [
        ("tol", "f8"),
        ("patience", "i8"),  # 0 never runs out
        ("adaptive", "?"),  # out of patience, slow down before stopping
        ("loss_limit", "f8"),  # a loss above this has diverged
        ("target_loss", "f8"),  # a monitored loss below this is enough
        ("epoch", "i8"),
        ("stop", "i8"),
        ("best", "f8"),  # the lowest validation loss or, without validation rows, training loss
        ("best_epoch", "i8"),
        ("bad_epochs", "i8"),  # epochs in a row without enough gain
        ("rate_factor", "f8"),  # what the adaptive schedule multiplies the learning rate by
    ],
    align=True,
)


class Workspace(NamedTuple):
    """What every solver's kernel is given."""

    block: Block
    rows: ExampleArrays
    validation: ExampleArrays  # may have no rows
    parameters: Floats
    penalty: Floats  # the L2 penalty of each parameter
    signs: Floats  # see `kernels.signs`
    best: Floats  # the parameters with the lowest validation loss
    stopping: Struct


@inlined
def copy(target: Floats, source: Floats) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@subroutine
def update_stopping(stopping: Struct, loss: float, monitored: float, validating: bool) -> bool:
    """Count an epoch, set `stopping.stop`, and return whether `monitored` is the lowest yet."""
    stopping.epoch += 1
    if not (loss < stopping.loss_limit and monitored < np.inf):
        stopping.stop = DIVERGED
        return False
    gain = stopping.best - monitored
    stopping.bad_epochs = 0 if gain > stopping.tol * monitored else stopping.bad_epochs + 1
    if gain > 0:
        stopping.best, stopping.best_epoch = monitored, stopping.epoch
    if monitored < stopping.target_loss:
        stopping.stop = REACHED_TARGET
    elif stopping.bad_epochs >= stopping.patience > 0:
        if stopping.adaptive and stopping.rate_factor > 1e-4:
            stopping.rate_factor, stopping.bad_epochs = stopping.rate_factor / 5, 0
        elif validating:
            stopping.stop = EARLY_STOPPING
        elif stopping.tol > 0 or not stopping.adaptive:
            stopping.stop = CONVERGED
    return bool(gain > 0)


@inlined
def end_epoch(work: Workspace, log: Floats, loss: float, objective: float) -> bool:
    """Write the training and validation loss to `log`, and return whether to stop."""
    validating = len(work.validation.inputs) > 0
    monitored = mean_loss(work.block, work.validation, work.parameters) if validating else objective
    log[0], log[1] = loss, monitored
    if update_stopping(work.stopping, loss, monitored, validating) and validating:
        copy(work.best, work.parameters)
    return bool(work.stopping.stop != RUNNING)
