"""What every solver does after an epoch: record it, keep the best weights, decide whether to stop.

This runs inside the kernels, since an epoch of a small network is quicker than a return to Python.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.block import Block, Rows
from glassnet.kernels.compiling import inlined, part
from glassnet.kernels.evaluate import mean_loss

# One item of a structured array: named numbers that a kernel can change and Python can pickle.
Record: TypeAlias = Any

RUNNING, CONVERGED, EARLY_STOPPING, STUCK, DIVERGED = range(5)

STOPPING_STATE = np.dtype(
    [
        ("tol", "f8"),
        ("patience", "i8"),  # 0 never runs out
        ("adaptive", "?"),  # out of patience, slow down before stopping
        ("ceiling", "f8"),  # a loss above this has diverged
        ("epoch", "i8"),
        ("stop", "i8"),
        ("best", "f8"),  # the lowest validation loss or, without validation rows, training loss
        ("best_epoch", "i8"),
        ("idle", "i8"),  # epochs in a row without enough gain
        ("slowdown", "f8"),  # what the adaptive schedule multiplies the learning rate by
    ],
    align=True,
)


class Job(NamedTuple):
    """What every solver's kernel is given."""

    block: Block
    rows: Rows
    validation: Rows  # may have no rows
    parameters: Floats
    penalty: Floats  # the L2 penalty of each parameter
    best: Floats  # the parameters with the lowest validation loss
    stopping: Record


@inlined
def copy(target: Floats, source: Floats) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@part
def judge(stopping: Record, loss: float, watched: float, validating: bool) -> bool:
    """Count an epoch and set `watch.stop`. Return whether `watched` is the lowest so far."""
    stopping.epoch += 1
    if not (loss < stopping.ceiling and watched < np.inf):
        stopping.stop = DIVERGED
        return False
    gain = stopping.best - watched
    stopping.idle = 0 if gain > stopping.tol * watched else stopping.idle + 1
    if gain > 0:
        stopping.best, stopping.best_epoch = watched, stopping.epoch
    if stopping.idle >= stopping.patience > 0:
        if stopping.adaptive and stopping.slowdown > 1e-4:
            stopping.slowdown, stopping.idle = stopping.slowdown / 5, 0
        elif validating:
            stopping.stop = EARLY_STOPPING
        elif stopping.tol > 0 or not stopping.adaptive:
            stopping.stop = CONVERGED
    return bool(gain > 0)


@inlined
def end_epoch(job: Job, log: Floats, loss: float, objective: float) -> bool:
    """Write the training and validation loss to `log`, and return whether to stop."""
    validating = len(job.validation.inputs) > 0
    watched = mean_loss(job.block, job.validation, job.parameters) if validating else objective
    log[0], log[1] = loss, watched
    if judge(job.stopping, loss, watched, validating) and validating:
        copy(job.best, job.parameters)
    return bool(job.stopping.stop != RUNNING)
