"""The update rules of the first-order solvers, shared by `train` and the lanes of a sweep.

A rate or a momentum is a number for one network, or a vector with a lane for each network.
Both momentum rules start from `carried`, the momentum × the last velocity or first moment.
"""

import math

import numpy as np

from glassnet.kernels.compiling import inlined, subroutine
from glassnet.kernels.stopping import Struct
from glassnet.kernels.vector import Vector, quick_square_root

# iRprop+ (Igel and Hüsken 2000): a step size's start, its limits, and its factors η⁺ and η⁻.
RPROP_FIRST_STEP, RPROP_LEAST_STEP, RPROP_MOST_STEP = 0.0125, 1e-12, 50.0
RPROP_GROW, RPROP_SHRINK = 1.2, 0.5

UPDATE_RULE = np.dtype(
    [
        ("adam", "?"),
        ("learning_rate", "f8"),
        ("horizon", "i8"),  # the epoch at which the cosine schedule reaches 0; 0 for no cosine
        ("warm_up", "f8"),  # the share of the horizon over which the rate first rises
        ("power", "f8"),  # of scikit-learn's invscaling schedule
        ("momentum", "f8"),  # β₁ for Adam
        ("nesterov", "?"),
        ("beta2", "f8"),  # Adam's β₂
        ("epsilon", "f8"),
        ("penalised", "?"),  # some parameter has a penalty, so those must be read
        ("decay", "f8"),  # AdamW's weight decay, as a multiple of each parameter's penalty
        ("l1", "f8"),  # the L1 penalty of each weight
        ("like_sklearn", "?"),  # divide loss and penalty by the batch's weight; ε before correction
        ("batch_size", "i8"),
        ("shuffle", "?"),
        ("seed", "i8"),
        ("first_correction", "f8"),  # Adam's 1 − β₁ᵗ
        ("second_correction", "f8"),  # and 1 − β₂ᵗ
    ],
    align=True,
)


@subroutine
def scheduled_rate(rule: Struct, stopping: Struct, rows_seen: int, rows: int) -> float:
    """The learning rate after `rows_seen` rows of the present epoch."""
    rate: float = rule.learning_rate * stopping.rate_factor
    if rule.horizon:
        done = (stopping.epoch + rows_seen / rows) / rule.horizon
        rate *= 0.5 + 0.5 * math.cos(math.pi * done)
        if done < rule.warm_up:
            rate *= 0.05 + 0.95 * done / rule.warm_up
    if rule.power:
        rate /= (stopping.epoch * rows + 1.0) ** rule.power
    return rate


@inlined
def momentum_update(
    carried: Vector, slope: Vector, rate: Vector, momentum: Vector, nesterov: bool
) -> tuple[Vector, Vector]:
    """Gradient descent with momentum (Sutskever et al. 2013). Return the velocity and the move."""
    velocity = carried - rate * slope
    return velocity, momentum * velocity - rate * slope if nesterov else velocity


@inlined
def next_corrections(rule: Struct) -> tuple[float, float]:
    """Count a step, and return 1 − β₁ᵗ and √(1 − β₂ᵗ), which correct moments that start at 0."""
    rule.first_correction = rule.momentum * rule.first_correction + (1 - rule.momentum)
    rule.second_correction = rule.beta2 * rule.second_correction + (1 - rule.beta2)
    return rule.first_correction, math.sqrt(rule.second_correction)


@inlined
def adam_moments(
    carried: Vector, second: Vector, slope: Vector, beta1: Vector, beta2: float
) -> tuple[Vector, Vector]:
    """Adam (Kingma and Ba 2015): update the running means of the gradient and of its square."""
    first = carried + (1 - beta1) * slope
    return first, beta2 * second + ((1 - beta2) * slope * slope + 1e-32)


@inlined
def adam_step(first: Vector, second: Vector, rate: Vector, epsilon: float) -> Vector:
    """What Adam takes from a parameter. `rate` and `epsilon` hold the bias corrections."""
    return rate * first / (quick_square_root(second) + epsilon)
