"""Iterations of Levenberg-Marquardt with geodesic acceleration, and of `bayes` on top of it."""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.compiling import inlined, kernel, part
from glassnet.kernels.curvature import Curvature, gauss_newton, pull_of_shift
from glassnet.kernels.evaluate import penalty_of
from glassnet.kernels.evidence import Evidence, set_penalties, update_penalties
from glassnet.kernels.linear import add_multiple, dot, factorise, inverse_diagonal, solve
from glassnet.kernels.pages import mean_loss_kept
from glassnet.kernels.stopping import STUCK, Job, Record, copy, end_epoch

MARQUARDT = np.dtype(
    [
        ("damping", "f8"),  # per row
        ("warm_up", "i8"),  # bayes: iterations under a light penalty before the evidence is used
        ("initial_penalty", "f8"),  # that penalty, as a multiple of the residual variance
        ("effective", "f8"),  # bayes: how many parameters the data determines
    ],
    align=True,
)

_PROBE = 0.1  # the share of a step at which its bend is measured
_MOST_BEND = 0.75  # a step whose acceleration is larger, relative to it, is not trusted
_LEAST_DAMPING, _MOST_DAMPING = 1e-20, 1e12


class Steps(NamedTuple):
    """Working arrays. The equations are in sums over rows, not means."""

    factor: Floats
    prior: Floats  # the penalties × rows
    downhill: Floats  # −½ the objective's gradient
    velocity: Floats
    acceleration: Floats
    trial: Floats


@part
def _find_velocity(steps: Steps, matrix: Floats, parameters: Floats, damping: float) -> bool:
    """Solve (JᵀJ + prior + damping) velocity = downhill, and put the probe point in `trial`."""
    if not factorise(steps.factor, matrix, steps.prior, damping):
        return False
    copy(steps.velocity, steps.downhill)
    solve(steps.factor, steps.velocity)
    copy(steps.trial, parameters)
    add_multiple(steps.trial, _PROBE, steps.velocity)
    return True


@part
def _accelerate(steps: Steps, parameters: Floats, damping: float) -> bool:
    """Curve the step along the valley (Transtrum and Sethna 2012), and put its end in `trial`."""
    velocity, acceleration = steps.velocity, steps.acceleration
    for index in range(len(velocity)):
        if_straight = steps.downhill[index] - (steps.prior[index] + damping) * velocity[index]
        acceleration[index] = (if_straight - acceleration[index] / _PROBE) * (2 / _PROBE)
    solve(steps.factor, acceleration)
    copy(steps.trial, parameters)
    add_multiple(steps.trial, 1.0, velocity)
    add_multiple(steps.trial, 0.5, acceleration)
    return dot(acceleration, acceleration) <= _MOST_BEND**2 * dot(velocity, velocity)


@inlined
def _step(
    job: Job, state: Record, curvature: Curvature, steps: Steps, loss: float
) -> tuple[bool, float]:
    """Raise the damping until a step lowers the objective. Return whether one did, and the loss."""
    block, rows, parameters = job.block, job.rows, job.parameters
    objective, growth = loss + penalty_of(job.penalty, parameters), 2.0
    while state.damping < _MOST_DAMPING:
        damping = state.damping * len(rows.inputs)
        if _find_velocity(steps, curvature.matrix, parameters, damping):
            pull_of_shift(block, rows, parameters, steps.trial, curvature, steps.acceleration)
            if _accelerate(steps, parameters, damping):
                trial_loss = mean_loss_kept(block, rows, steps.trial, curvature.pages)
                if trial_loss + penalty_of(job.penalty, steps.trial) < objective:
                    copy(parameters, steps.trial)
                    return True, trial_loss
        state.damping *= growth
        growth *= 2
    return False, loss


@kernel
def marquardt(
    job: Job, log: Floats, state: Record, curvature: Curvature, steps: Steps, evidence: Evidence
) -> None:
    """Run up to len(log) iterations."""
    parameters, penalty, rows = job.parameters, job.penalty, len(job.rows.inputs)
    bayes = len(evidence.groups) > 0
    for epoch in range(len(log)):
        loss = gauss_newton(job.block, job.rows, parameters, curvature, steps.downhill)
        warming = bayes and job.stopping.epoch < state.warm_up
        if warming:
            noise = 0.5 if job.block.log_loss else rows * loss / evidence.observations
            set_penalties(evidence, penalty, max(state.initial_penalty * noise, 1e-24) / rows)
        for index in range(len(parameters)):
            steps.prior[index] = rows * penalty[index]
            steps.downhill[index] *= -0.5
            steps.downhill[index] -= steps.prior[index] * parameters[index]

        before = loss + penalty_of(penalty, parameters)
        moved, loss = _step(job, state, curvature, steps, loss)
        objective = loss + penalty_of(penalty, parameters)
        if bayes and len(job.validation.inputs) == 0:
            # The penalties change, so a gain is measured within the iteration, under one set.
            job.stopping.best = np.inf if warming else before
        if not moved:
            state.damping = 1e-3
            if warming:
                state.warm_up = 0
            else:
                job.stopping.stop = STUCK
        elif bayes and not warming:
            inverse_diagonal(steps.factor, evidence.inverse, evidence.variances)
            state.effective = update_penalties(
                evidence, parameters, penalty, rows, loss, state.damping * rows, job.block.log_loss
            )
        state.damping = max(state.damping / 3, _LEAST_DAMPING)
        if end_epoch(job, log[epoch], loss, objective):
            return
