"""How much each input matters: permutation importance, and Sobol's shares of the variance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassnet import limits
from glassnet.arrays import Floats, Ints
from glassnet.errors import InputError
from glassnet.model.state import ModelState

_TWINS = 0.95  # the correlation from which two inputs carry the same information
_EVALUATIONS = 150_000
_SAMPLES = (256, 4_096)  # the least and the most
_CORRELATED = 0.5  # the correlation ratio of one input's ranks on another input
_BINS = 8
_STRANGE_SHARE = 0.25  # of the drawn rows, which are unfamiliar although the given ones are not


def permutation_importance(
    slots: Floats, loss: Callable[[Floats], float], random: np.random.Generator
) -> Floats:
    """How much `loss` rises when each input is shuffled (Breiman 2001).

    Shuffling one of two nearly equal inputs makes rows that could never occur. So such inputs are
    shuffled together, and share the rise in proportion to their separate ones.
    """

    def rise(inputs: Ints) -> float:
        original = slots[:, inputs]
        slots[:, inputs] = random.permutation(original)
        change = loss(slots) - before
        slots[:, inputs] = original
        return change

    before, groups = loss(slots), _correlated_groups(slots)
    rises = np.array([rise(np.array([slot])) for slot in range(slots.shape[1])])
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = np.flatnonzero(groups == group)
        shares = np.maximum(rises[members], 1e-300)
        rises[members] = rise(members) * shares / shares.sum()
    return rises


def _correlated_groups(slots: Floats) -> Ints:
    from scipy.sparse.csgraph import connected_components

    columns = np.ma.masked_invalid(slots).anom(axis=0).filled(0)
    columns = columns / (np.abs(columns).max(axis=0) + 1e-300)
    columns = (columns / (np.linalg.norm(columns, axis=0) + 1e-300)).astype(np.float32)
    return np.asarray(connected_components(np.abs(columns.T @ columns) > _TWINS)[1])


class Interactions(NamedTuple):
    shares: Floats  # (inputs, inputs)
    caveat: str  # empty unless the inputs depend on each other


def find_interactions(
    state: ModelState,
    predict: Callable[[Floats], Floats],
    slots: Floats,
    target: int | None,
    seed: int,
) -> Interactions:
    """Sobol's (1993) shares of first and second order, by Saltelli's (2002) design.

    Each input is drawn from its own column of the rows, independently of the others. With no
    `target`, the targets' shares are averaged.
    """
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
    first, second = (np.take_along_axis(np.sort(slots, 0), half, 0) for half in np.hsplit(ranks, 2))

    def changes(base: Floats, other: Floats) -> tuple[Floats, Floats]:
        """The outputs, and what taking each input from `other` adds: (inputs, rows, outputs)."""
        usual = _comparable(state, predict(base))
        crossed = (np.where(chosen, other, base) for chosen in np.eye(width, dtype=bool))
        return usual, np.array([_comparable(state, predict(mixed)) - usual for mixed in crossed])

    (usual, forth), (other, back) = changes(first, second), changes(second, first)
    variances, shares = np.vstack([usual, other]).var(axis=0), []
    is_regression = state.schema.task == "regression"
    places = (
        [at for _, at in state.decoder.layout] if is_regression else state.decoder.result_places
    )
    for place in places if target is None else [places[target]]:
        # The mean product of the two changes is a pair's variance, or −2 × that of one input.
        products = np.tensordot(forth[..., place], back[..., place], ((1, 2), (1, 2))) / count
        parts = (products + products.T) / np.where(np.eye(width), -4, 2)
        shares.append(parts.clip(0) / (variances[place].sum() or 1))
    return Interactions(np.mean(shares, axis=0).clip(0, 1), _caveat(state, slots, first))


def _comparable(state: ModelState, outputs: Floats) -> Floats:
    """The outputs, but an angle as a point on a circle, which does not jump where it wraps."""
    pairs = zip(state.decoder.transforms, state.decoder.result_places, strict=True)
    return np.hstack(
        [kind.encode(outputs[:, at.start]) if kind.period else outputs[:, at] for kind, at in pairs]
    )


def _caveat(state: ModelState, slots: Floats, drawn: Floats) -> str:
    columns, given = state.schema.inputs, slots[:: 1 + len(slots) // _SAMPLES[1]]
    ranks = pd.DataFrame(given).rank(pct=True).fillna(0.5)
    numeric = np.array([len(column.categories or ()) <= 2 for column in columns])
    explained = np.zeros((len(columns), len(columns)))
    for slot, column in enumerate(ranks.to_numpy().T):
        groups = ranks.groupby(np.ceil(column * _BINS) if numeric[slot] else column)
        by_chance = 2 * groups.ngroups / len(given)
        explained[slot] = (groups.transform("mean").var() / ranks.var()).fillna(0) - by_chance
    explained *= numeric * ~np.eye(len(columns), dtype=bool)
    first, second = np.unravel_index(explained.argmax(), explained.shape)
    if explained[first, second] > _CORRELATED**2:
        cause = f"{columns[first].name!r} and {columns[second].name!r} are correlated"
    elif (
        state.evaluate("unfamiliar", drawn).mean()
        > state.evaluate("unfamiliar", given).mean() + _STRANGE_SHARE
    ):
        cause = "the inputs are correlated"
    else:
        return ""
    return (
        f"{cause}, so these shares are unreliable: they vary each input independently, and so ask "
        "the model about combinations that do not occur"
    )
