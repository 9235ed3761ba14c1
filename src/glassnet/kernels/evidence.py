"""MacKay's evidence updates: let the data set the penalty of each group of parameters."""

from typing import NamedTuple

from glassnet.arrays import Floats, Ints
from glassnet.kernels.compiling import inlined, subroutine


class EvidenceWorkspace(NamedTuple):
    groups: Ints  # each parameter's group, or −1 for one with no penalty; empty for plain lm
    group_sums: Floats  # (2, groups): each group's well-determined parameters, and its Σ w²
    inverse: Floats  # room to invert the factor in
    variances: Floats  # the diagonal of the inverse curvature
    observations: float  # the effective number of measured targets
    total_weight: float  # their weights' sum
    is_likelihood: bool  # the loss is a negative log-likelihood, with no noise to estimate


@inlined
def noise_variance(evidence: EvidenceWorkspace, summed_loss: float, effective: float) -> float:
    """σ² of a target of weight 1, on the degrees of freedom that `effective` parameters leave."""
    if evidence.is_likelihood:
        # The posterior is exp(−E / 2σ²), which is exp(−E) if the rows weigh the same.
        return 0.5 * evidence.total_weight / evidence.observations
    return summed_loss / max(evidence.observations - effective, 1.0)


@subroutine
def set_penalties(evidence: EvidenceWorkspace, penalty: Floats, value: float) -> None:
    for index in range(len(evidence.groups)):
        if evidence.groups[index] >= 0:
            penalty[index] = value


@subroutine
def update_penalties(
    evidence: EvidenceWorkspace,
    parameters: Floats,
    active: Floats,
    penalty: Floats,
    rows: int,
    loss: float,
    damping: float,
) -> float:
    """Set each group's penalty to σ² γ / Σ w², and return γ over all parameters.

    γ counts the parameters that the data, not the prior, has determined. The damping that the
    curvature was factorised with counts as prior, which saves a second factorisation.
    A parameter that is `active`, so held at 0 by its sign constraint, does not count.
    """
    determined, squares = evidence.group_sums[0], evidence.group_sums[1]
    for group in range(len(squares)):
        determined[group] = squares[group] = 0
    effective = 0.0
    for index in range(len(evidence.groups)):
        gamma = max(0.0, 1 - (rows * penalty[index] + damping) * evidence.variances[index])
        gamma *= 1 - active[index]
        effective += gamma
        if evidence.groups[index] >= 0:
            determined[evidence.groups[index]] += gamma
            squares[evidence.groups[index]] += parameters[index] * parameters[index]
    noise = noise_variance(evidence, rows * loss, effective)
    for index in range(len(evidence.groups)):
        group = evidence.groups[index]
        if group >= 0:
            # The small constants are a vague prior on the prior: no group is ever frozen at 0.
            estimate = noise * (determined[group] + 0.1) / (squares[group] + 1e-4) / rows
            penalty[index] = max(estimate, 1e-24 / rows)
    return effective
