"""Iterations of Levenberg-Marquardt with geodesic acceleration, and of `bayes` on top of it."""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.compiling import inlined, kernel, subroutine
from glassnet.kernels.curvature import Curvature, finite_difference_product, gauss_newton
from glassnet.kernels.evaluate import penalty_of
from glassnet.kernels.evidence import (
    EvidenceWorkspace,
    noise_variance,
    set_penalties,
    update_penalties,
)
from glassnet.kernels.forward_cache import cached_mean_loss
from glassnet.kernels.linear import add_multiple, dot, factorise, inverse_diagonal, solve
from glassnet.kernels.signs import project
from glassnet.kernels.stop_reasons import STUCK
from glassnet.kernels.stopping import Struct, Workspace, copy, end_epoch
from glassnet.kernels.subnormals import flush_subnormals, set_mode

MARQUARDT = np.dtype(
    [
        ("damping", "f8"),  # per row
        ("warm_up", "i8"),  # bayes: iterations under a light penalty before the evidence is used
        ("initial_penalty", "f8"),  # that penalty, as a multiple of the residual variance
        ("settling", "?"),  # the last iteration gained so little that cheaper steps will do
        ("effective", "f8"),  # bayes: how many parameters the data determines
    ],
    align=True,
)

_DELTA = 0.1  # the finite difference's step h, as a share of the velocity
_MOST_ACCELERATION_SQUARED = 0.75**2  # relative to the step: with more, it is not trusted
_LEAST_DAMPING, _MOST_DAMPING = 1e-20, 1e12
# After a gain of less than this share, acceleration is skipped and the damping falls more slowly,
# so that fewer steps are refused. On few rows it costs little, and shortens the way off a plateau.
_SMALL_GAIN, _MANY_ROWS = 1e-4, 500
_RIGID = 1e30  # a curvature so large that the other terms cannot move a parameter that has it


class StepWorkspace(NamedTuple):
    """Working arrays. The equations are in sums over rows, not means."""

    factor: Floats
    prior: Floats  # the penalties × rows
    right_side: Floats  # −½ the objective's gradient
    velocity: Floats
    acceleration: Floats
    trial: Floats
    active: Floats  # 1 for a parameter that its sign constraint holds at 0, and otherwise 0


@subroutine
def _find_velocity(
    steps: StepWorkspace, matrix: Floats, parameters: Floats, signs: Floats, damping: float
) -> bool:
    """Solve (JᵀJ + prior + damping) velocity = right_side. Set `trial` to w + h velocity.

    Sign constraints are met by an active-set method. The set starts with the parameters that the
    gradient presses against 0. Any that the step takes past 0 joins it, and the rest are solved
    for again, so that they make up for it.
    """
    active, velocity, diagonal = steps.active, steps.velocity, steps.trial
    for index in range(len(signs)):
        active[index] = parameters[index] == 0 and signs[index] * steps.right_side[index] < 0
    crossed = True
    while crossed:
        for index in range(len(parameters)):
            held = active[index] > 0
            diagonal[index] = _RIGID if held else steps.prior[index]
            velocity[index] = -_RIGID * parameters[index] if held else steps.right_side[index]
        if not factorise(steps.factor, matrix, diagonal, damping):
            return False
        solve(steps.factor, velocity)
        crossed = False
        for index in range(len(signs)):
            if not active[index] and signs[index] * (parameters[index] + velocity[index]) < 0:
                active[index], crossed = 1, True
    copy(steps.trial, parameters)
    add_multiple(steps.trial, _DELTA, steps.velocity)
    return True


@subroutine
def _accelerate(steps: StepWorkspace, parameters: Floats, damping: float) -> bool:
    """Add geodesic acceleration (Transtrum and Sethna 2012). The step's end goes in `trial`."""
    velocity, acceleration = steps.velocity, steps.acceleration
    for index in range(len(velocity)):
        linear_term = steps.right_side[index] - (steps.prior[index] + damping) * velocity[index]
        acceleration[index] = (linear_term - acceleration[index] / _DELTA) * (2 / _DELTA)
    solve(steps.factor, acceleration)
    copy(steps.trial, parameters)
    add_multiple(steps.trial, 1.0, velocity)
    add_multiple(steps.trial, 0.5, acceleration)
    return dot(acceleration, acceleration) <= _MOST_ACCELERATION_SQUARED * dot(velocity, velocity)


@inlined
def _step(
    work: Workspace, state: Struct, curvature: Curvature, steps: StepWorkspace, loss: float
) -> tuple[bool, float]:
    """Raise the damping until a step lowers the objective. Return whether one did, and the loss."""
    block, rows, parameters = work.block, work.rows, work.parameters
    objective, growth = loss + penalty_of(work.penalty, parameters), 2.0
    while state.damping < _MOST_DAMPING:
        damping = state.damping * len(rows.inputs)
        if _find_velocity(steps, curvature.matrix, parameters, work.signs, damping):
            if state.settling:
                add_multiple(steps.trial, 1 - _DELTA, steps.velocity)
            else:
                finite_difference_product(
                    block, rows, parameters, steps.trial, curvature, steps.acceleration
                )
            if state.settling or _accelerate(steps, parameters, damping):
                for index in range(len(work.signs)):
                    steps.trial[index] *= 1 - steps.active[index]
                project(steps.trial, work.signs)
                trial_loss = cached_mean_loss(block, rows, steps.trial, curvature.cache)
                if trial_loss + penalty_of(work.penalty, steps.trial) < objective:
                    copy(parameters, steps.trial)
                    return True, trial_loss
        state.damping *= growth
        growth *= 2
    return False, loss


@kernel
def marquardt(
    work: Workspace,
    log: Floats,
    state: Struct,
    curvature: Curvature,
    steps: StepWorkspace,
    evidence: EvidenceWorkspace,
) -> None:
    """Run up to len(log) iterations."""
    parameters, penalty, rows = work.parameters, work.penalty, len(work.rows.inputs)
    bayes, mode = len(evidence.groups) > 0, flush_subnormals()
    for epoch in range(len(log)):
        loss = gauss_newton(work.block, work.rows, parameters, curvature, steps.right_side)
        warming = bayes and work.stopping.epoch < state.warm_up
        if warming:
            noise = noise_variance(evidence, rows * loss, 0.0)
            set_penalties(evidence, penalty, max(state.initial_penalty * noise, 1e-24) / rows)
        for index in range(len(parameters)):
            steps.prior[index] = rows * penalty[index]
            steps.right_side[index] *= -0.5
            steps.right_side[index] -= steps.prior[index] * parameters[index]

        before = loss + penalty_of(penalty, parameters)
        moved, loss = _step(work, state, curvature, steps, loss)
        objective = loss + penalty_of(penalty, parameters)
        state.settling = rows >= _MANY_ROWS and objective > (1 - _SMALL_GAIN) * before
        if bayes and len(work.validation.inputs) == 0:
            # The penalties change, so a gain is measured within the iteration, under one set.
            work.stopping.best = np.inf if warming else before
        if not moved:
            state.damping = 1e-3
            if bayes and not state.effective:
                # At the least of the warm-up's objective, only new penalties can move anything.
                state.warm_up, warming, damping = 0, False, state.damping * rows
                moved = _find_velocity(steps, curvature.matrix, parameters, work.signs, damping)
        if not moved:
            work.stopping.stop = STUCK
        elif bayes and not warming:
            inverse_diagonal(steps.factor, evidence.inverse, evidence.variances)
            state.effective = update_penalties(
                evidence, parameters, steps.active, penalty, rows, loss, state.damping * rows
            )
        state.damping = max(state.damping / (1.5 if state.settling else 3), _LEAST_DAMPING)
        if end_epoch(work, log[epoch], loss, objective):
            break
    set_mode(mode)
