"""Sobol's (1993) shares of the variance, of first and second order, by Saltelli's (2002) design.

Each input is drawn from its own column of the rows, independently of the others.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassnet import limits
from glassnet.arrays import Floats
from glassnet.encoding.targets import class_outputs
from glassnet.errors import InputError
from glassnet.model.state import ModelState

_EVALUATIONS = 150_000
_SAMPLES = (256, 4_096)  # the least and the most
_CORRELATED = 0.5  # the correlation ratio of one input's ranks on another input
_BINS = 8
_STRANGE_SHARE = 0.25  # of the drawn rows, which are unfamiliar although the given ones are not


class Interactions(NamedTuple):
    shares: Floats  # (inputs, inputs)
    caveat: str  # empty unless the inputs depend on each other


def find_interactions(
    state: ModelState,
    means: Callable[[Floats], Floats],
    slots: Floats,
    target: int | None,
    seed: int,
) -> Interactions:
    """`means` gives the blend's means. With no `target`, the targets' shares are averaged."""
    from scipy.stats import qmc

    rows, width = slots.shape
    if rows < 2:
        raise InputError("interactions needs rows that vary, such as those that were fitted")
    if width > limits.INTERACTING_INPUTS:
        raise InputError(
            f"the model has {width:,} inputs, and the limit for interactions is "
            f"{limits.INTERACTING_INPUTS}: use importance"
        )
    count = np.clip(2 ** int(np.log2(_EVALUATIONS / (2 * width + 2))), *_SAMPLES)
    ranks = (rows * qmc.Sobol(2 * width, seed=seed).random(count)).astype(np.intp)
    first, second = (np.take_along_axis(np.sort(slots, 0), one, 0) for one in np.hsplit(ranks, 2))

    def changes(own: Floats, other: Floats) -> tuple[Floats, Floats]:
        """The outputs, and what taking each input from `other` adds: (inputs, rows, outputs)."""
        usual = _comparable(state, means(own))
        crossed = (np.where(one, other, own) for one in np.eye(width, dtype=bool))
        return usual, np.array([_comparable(state, means(one)) - usual for one in crossed])

    (usual, forth), (other, back) = changes(first, second), changes(second, first)
    variances, shares = np.vstack([usual, other]).var(axis=0), []
    places = _places(state, len(variances))
    for place in places if target is None else [places[target]]:
        # The mean product of the two changes is a pair's variance, or −2 × that of one input.
        products = np.tensordot(forth[..., place], back[..., place], ((1, 2), (1, 2))) / count
        parts = (products + products.T) / np.where(np.eye(width), -4, 2)
        shares.append(parts.clip(0) / (variances[place].sum() or 1))
    return Interactions(np.mean(shares, axis=0).clip(0, 1), _caveat(state, slots, first))


def _comparable(state: ModelState, means: Floats) -> Floats:
    """The outputs, but an angle as a point on a circle, which does not jump where it wraps."""
    outputs = state.outputs(means)
    if not state.blend.transforms:
        return outputs
    pairs = zip(state.blend.transforms, outputs.T, strict=True)
    return np.hstack([one.encode(own) if one.period else own[:, None] for one, own in pairs])


def _places(state: ModelState, outputs: int) -> list[slice]:
    if state.schema.task == "classification":
        return class_outputs(state.schema.targets, outputs)
    return [place for _, place in state.blend.decoder.layout] or [
        slice(k, k + 1) for k in range(outputs)
    ]


def _caveat(state: ModelState, slots: Floats, drawn: Floats) -> str:
    columns, given = state.schema.inputs, slots[:: 1 + len(slots) // _SAMPLES[1]]
    ranks = pd.DataFrame(given).rank(pct=True).fillna(0.5)
    numeric = np.array([len(column.categories or ()) <= 2 for column in columns])
    explained = np.zeros((len(columns), len(columns)))
    for slot, own in enumerate(ranks.to_numpy().T):
        groups = ranks.groupby(np.ceil(own * _BINS) if numeric[slot] else own)
        by_chance = 2 * groups.ngroups / len(given)
        explained[slot] = (groups.transform("mean").var() / ranks.var()).fillna(0) - by_chance
    explained *= numeric * ~np.eye(len(columns), dtype=bool)
    one, other = np.unravel_index(explained.argmax(), explained.shape)
    if explained[one, other] > _CORRELATED**2:
        cause = f"{columns[one].name!r} and {columns[other].name!r} are correlated"
    elif (support := state.support) and (
        support.excludes(drawn).mean() > support.excludes(given).mean() + _STRANGE_SHARE
    ):
        cause = "the inputs are correlated"
    else:
        return ""
    return (
        f"{cause}, so these shares are unreliable: they vary each input independently, and so ask "
        "the model about combinations that do not occur"
    )
