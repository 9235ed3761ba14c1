"""Iterations of the first-order solvers that see every row at once: iRprop+ and L-BFGS."""

import math

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.compiling import inlined, kernel, subroutine
from glassnet.kernels.evaluate import mean_loss_and_gradient, penalty_of
from glassnet.kernels.linear import add_multiple, dot
from glassnet.kernels.signs import project, project_gradient
from glassnet.kernels.stop_reasons import STUCK
from glassnet.kernels.stopping import Struct, Workspace, copy, end_epoch
from glassnet.kernels.updates import RPROP_GROW, RPROP_LEAST_STEP, RPROP_MOST_STEP, RPROP_SHRINK

FULL_BATCH = np.dtype(
    [
        ("started", "?"),
        ("loss", "f8"),
        ("objective", "f8"),
        ("worsened", "?"),  # rprop: the last step raised the objective
        ("pairs", "i8"),  # lbfgs: how many steps have been remembered
    ],
    align=True,
)

RPROP_VECTORS = 4
LBFGS_MEMORY = 20
LBFGS_VECTORS = 4 + 2 * LBFGS_MEMORY


@subroutine
def _evaluate(work: Workspace, parameters: Floats, gradient: Floats) -> tuple[float, float]:
    """Return the loss and the objective, and fill in the objective's projected gradient."""
    loss = mean_loss_and_gradient(work.block, work.rows, parameters, work.penalty, gradient)
    project_gradient(gradient, parameters, work.signs)
    return loss, loss + penalty_of(work.penalty, parameters)


@kernel
def rprop(work: Workspace, log: Floats, progress: Struct, state: Floats) -> None:
    """iRprop+: each parameter's step size grows while its slope keeps its sign."""
    parameters = work.parameters
    gradient, last_gradient, step_sizes, last_move = state[0], state[1], state[2], state[3]
    if not progress.started:
        progress.started, progress.objective = True, _evaluate(work, parameters, gradient)[1]
    for epoch in range(len(log)):
        for index in range(len(parameters)):
            slope = np.sign(gradient[index])
            if slope * last_gradient[index] < 0:
                step_sizes[index] = max(step_sizes[index] * RPROP_SHRINK, RPROP_LEAST_STEP)
                if progress.worsened:
                    parameters[index] -= last_move[index]
                last_gradient[index] = 0
                continue
            if slope * last_gradient[index] > 0:
                step_sizes[index] = min(step_sizes[index] * RPROP_GROW, RPROP_MOST_STEP)
            last_move[index], last_gradient[index] = -slope * step_sizes[index], slope
            if len(work.signs) and work.signs[index] * (parameters[index] + last_move[index]) < 0:
                last_move[index] = -parameters[index]
            parameters[index] += last_move[index]
        project(parameters, work.signs)  # a move that was taken back may be out by a rounding error
        loss, objective = _evaluate(work, parameters, gradient)
        progress.worsened, progress.objective = objective > progress.objective, objective
        if end_epoch(work, log[epoch], loss, objective):
            return


@inlined
def _find_direction(
    direction: Floats, moves: Floats, changes: Floats, pairs: int, scratch: Floats
) -> None:
    """The two-loop recursion: turn the gradient in `direction` into inverse Hessian × gradient."""
    oldest = max(0, pairs - LBFGS_MEMORY)
    for age in range(pairs - 1, oldest - 1, -1):
        slot = age % LBFGS_MEMORY
        scratch[slot] = dot(moves[slot], direction) / dot(moves[slot], changes[slot])
        add_multiple(direction, -scratch[slot], changes[slot])
    newest = (pairs - 1) % LBFGS_MEMORY
    if pairs:
        scale = dot(moves[newest], changes[newest]) / dot(changes[newest], changes[newest])
    else:
        scale = 1 / math.sqrt(dot(direction, direction))
    for index in range(len(direction)):
        direction[index] *= scale
    for age in range(oldest, pairs):
        slot = age % LBFGS_MEMORY
        along = dot(changes[slot], direction) / dot(moves[slot], changes[slot])
        add_multiple(direction, scratch[slot] - along, moves[slot])


@inlined
def _search_line(work: Workspace, progress: Struct, state: Floats) -> bool:
    """Find a trial point that meets the weak Wolfe conditions, by doubling and bisection."""
    gradient, direction, trial, trial_gradient = state[0], state[1], state[2], state[3]
    for index in range(len(work.signs)):  # a parameter leaves 0 only if its own slope says so
        if work.signs[index] and work.parameters[index] == 0:
            direction[index] *= gradient[index] * direction[index] > 0
    descent_slope = dot(gradient, direction)
    if not descent_slope > 0:
        return False
    length, too_short, too_long = 1.0, 0.0, np.inf
    for attempt in range(40):
        copy(trial, work.parameters)
        add_multiple(trial, -length, direction)
        project(trial, work.signs)
        loss, objective = _evaluate(work, trial, trial_gradient)
        if not objective < progress.objective - 1e-4 * length * descent_slope:
            too_long = length
        elif dot(trial_gradient, direction) > 0.9 * descent_slope and attempt < 20:
            too_short = length
        else:
            progress.loss, progress.objective = loss, objective
            return True
        length = 2 * length if too_long == np.inf else (too_short + too_long) / 2
    return False


@kernel
def lbfgs(work: Workspace, log: Floats, progress: Struct, state: Floats, scratch: Floats) -> None:
    """`state` holds four working vectors, then the remembered moves and changes of gradient."""
    gradient, direction, trial, trial_gradient = state[0], state[1], state[2], state[3]
    moves, changes = state[4 : 4 + LBFGS_MEMORY], state[4 + LBFGS_MEMORY :]
    if not progress.started:
        progress.started = True
        progress.loss, progress.objective = _evaluate(work, work.parameters, gradient)
    for epoch in range(len(log)):
        while True:
            copy(direction, gradient)
            _find_direction(direction, moves, changes, progress.pairs, scratch)
            moved = _search_line(work, progress, state)
            if moved or progress.pairs == 0:
                break
            progress.pairs = 0  # the memory misleads: try the plain gradient
        if moved:
            slot = progress.pairs % LBFGS_MEMORY
            for index in range(len(trial)):
                moves[slot, index] = trial[index] - work.parameters[index]
                changes[slot, index] = trial_gradient[index] - gradient[index]
            progress.pairs = progress.pairs + 1 if dot(moves[slot], changes[slot]) > 0 else 0
            copy(work.parameters, trial)
            copy(gradient, trial_gradient)
        else:
            work.stopping.stop = STUCK
        if end_epoch(work, log[epoch], progress.loss, progress.objective):
            return
