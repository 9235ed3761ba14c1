"""Interventional Shapley values: how each input moves a prediction from that of a background.

With few inputs every coalition is tried. With more, each background row is reached by changing the
inputs in a random order and in its reverse, which is exact unless three or more inputs interact.
"""

from collections.abc import Callable, Sequence
from math import comb
from numbers import Integral
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Column
from glassnet.errors import InputError, suggestion
from glassnet.model.scores import circular_mean, nearest_turn
from glassnet.model.state import ModelState
from glassnet.tables.cells import folded
from glassnet.tables.names import listed, positions

_EXACT_INPUTS = 6
_FEW_PREDICTIONS = 5_000  # if every coalition takes no more than these, all are tried
_AFFORDABLE_INPUTS = 8  # with no more, the work is whatever the error needs
_ERROR = 0.002  # the standard error to aim for, as a share of the predictions' deviation
_PILOT_PAIRS = 128
_MOST_ORDERS = 4_096  # for a row, over all of its background
_WORK = 2e10  # in uses of a weight, beyond which a large background is summarised
_LEAST_ROW_WORK = 2_000
_WHOLE_BACKGROUND, _LEAST_STRATA, _MOST_BACKGROUND = 128, 32, 20_000
_BLOCK_NUMBERS = 2_000_000

Function = Callable[[Floats], Floats]  # from rows of slots to a number for each


class Explained(NamedTuple):
    """One of a program's outputs."""

    output: int
    name: str
    period: float | None = None


def explained_output(state: ModelState, target: object) -> Explained:
    """`target` names a target or a class. Of two classes, the default is the second."""
    names = [column.name for column in state.schema.targets]
    if state.schema.task == "classification":
        return _explained_class(state.schema.targets, target)
    if target is None and len(names) > 1:
        raise InputError(f"say which target to explain, of {listed(names)}")
    if isinstance(target, Integral) and 0 <= int(target) < len(names):
        target = names[int(target)]
    index = 0 if target is None else positions([str(target)], names)[0]
    return Explained(index, names[index], state.decoder.transforms[index].period)


def _explained_class(targets: Sequence[Column], target: object) -> Explained:
    classes = [(column, label) for column in targets for label in column.categories or ()]
    spellings: list[list[object]] = []
    for column, label in classes:
        is_default = (column.categories or ())[1:] == (label,)
        spellings.append([label, f"{column.name}_{label}", *[column.name, None] * is_default])
    exact = [k for k, words in enumerate(spellings) if target in words]
    alike = [
        k
        for k, words in enumerate(spellings)
        if folded(str(target)) in (folded(str(w)) for w in words if w is not None)
    ]
    for matches in (exact, alike * (target is not None)):
        if len(matches) == 1:
            column, label = classes[matches[0]]
            return Explained(matches[0], f"probability that {column.name} is {label}")
    choices = [words[len(targets) > 1] for words in spellings]
    hint = "" if target is None else f", not {target!r}{suggestion(str(target), map(str, choices))}"
    raise InputError(f"say which class to explain, of {listed(choices)}{hint}")


def shapley_values(
    predict: Function,
    slots: Floats,
    background: Floats,
    period: float | None,
    weight_count: int,
    random: np.random.Generator,
) -> Floats:
    """Return (rows, inputs + 1). The last is the baseline, with which a row adds up."""
    if len(background) > _MOST_BACKGROUND:
        background = random.choice(background, _MOST_BACKGROUND, replace=False)
    predicted, usual = predict(slots), predict(background)
    middle = float(circular_mean(usual, period)) if period else 0.0
    unwrapped, usual = nearest_turn(predicted, middle, period), nearest_turn(usual, middle, period)
    game = _Game(lambda rows: nearest_turn(predict(rows), middle, period), random)
    rows, others = np.column_stack([slots, unwrapped]), np.column_stack([background, usual])

    width, affordable = slots.shape[1], _WORK / max(weight_count, _LEAST_ROW_WORK) / len(rows)
    count = len(others)
    if count > _WHOLE_BACKGROUND:
        count = int(np.clip(affordable / game.cost(width, 1), _LEAST_STRATA, count))
    # Each stratum's middle row stands for it, and the way on to its other rows is added once. So
    # effects that simply add are still exact for the whole background.
    strata = np.array_split(np.argsort(usual, kind="stable"), count)
    sizes, chosen = np.array([*map(len, strata)]), [part[len(part) // 2] for part in strata]
    values = np.zeros(slots.shape)
    if count < len(others):
        starts = others[np.repeat(chosen, sizes)]
        values += game.values(starts, others[np.concatenate(strata)], 1).mean(axis=0)
        rounds = 1
    else:
        rounds = game.rounds_needed(rows, others, np.append(unwrapped, usual).std())
        if width > _AFFORDABLE_INPUTS:
            rounds = int(np.clip(affordable / count / game.cost(width, 1), 1, rounds))
    step = 1 + _BLOCK_NUMBERS // (count * width * 8)
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        pairs = np.repeat(block, count, axis=0), np.tile(others[chosen], (len(block), 1))
        by_pair = game.values(*pairs, rounds).reshape(len(block), count, width)
        values[start : start + step] += np.average(by_pair, axis=1, weights=sizes)
    return np.column_stack([values, usual.mean() + (predicted - unwrapped)])


class _Game:
    """Splits the difference between two rows' predictions. A row ends with its prediction."""

    def __init__(self, predict: Function, random: np.random.Generator) -> None:
        self._predict, self._random = predict, random

    @staticmethod
    def cost(width: int, rounds: int) -> int:
        """The predictions for a pair of rows: at most one for each coalition."""
        every, sampled = 2**width - 2, 2 * (width - 1) * rounds
        return int(max(1, every if width <= _EXACT_INPUTS else min(every, sampled)))

    def rounds_needed(self, rows: Floats, others: Floats, deviation: float) -> int:
        """From how much two orders disagree, on a few pairs."""
        width = rows.shape[1] - 1
        if width <= _EXACT_INPUTS or not deviation:
            return 1
        if len(rows) * len(others) * 2**width <= _FEW_PREDICTIONS:
            return int(2**width)
        rows, drawn = (self._random.choice(side, _PILOT_PAIRS) for side in (rows, others))
        gaps = (self.values(rows, drawn, 1) - self.values(rows, drawn, 1)) / deviation
        variance = (gaps**2).mean(axis=0).max() / 2
        return int(
            np.clip(np.ceil(variance / len(others) / _ERROR**2), 1, 1 + _MOST_ORDERS // len(others))
        )

    def values(self, rows: Floats, others: Floats, rounds: int) -> Floats:
        """Return (pairs, inputs)."""
        width = rows.shape[1] - 1
        is_exact = self.cost(width, rounds) >= 2**width - 2
        step = 1 + _BLOCK_NUMBERS // (width * self.cost(width, rounds if is_exact else 1))
        blocks = []
        for start in range(0, len(rows), step):
            pair = rows[start : start + step], others[start : start + step]
            if is_exact:
                blocks.append(self._exact(*pair))
            else:
                blocks.append(np.mean([self._sampled(*pair) for _ in range(rounds)], axis=0))
        return np.vstack(blocks)

    def _mixed(self, rows: Floats, others: Floats, coalitions: Ints) -> Floats:
        """The predictions from no input taken from `rows`, through `coalitions`, to all of them."""
        points = np.where(coalitions, rows[:, None, :-1], others[:, None, :-1])
        flat = points.reshape(-1, points.shape[2])
        between = self._predict(flat) if len(flat) else np.empty(0)
        return np.column_stack([others[:, -1], between.reshape(len(rows), -1), rows[:, -1]])

    def _exact(self, rows: Floats, others: Floats) -> Floats:
        width = rows.shape[1] - 1
        members = (np.arange(2**width)[:, None] >> np.arange(width)) & 1
        shares = np.array([1 / (width * comb(width - 1, size)) for size in range(width)] + [0])
        sizes = members.sum(axis=1, keepdims=True)
        weights = np.where(members, shares[sizes - 1], -shares[sizes])
        return np.asarray((self._mixed(rows, others, members[1:-1]) - others[:, -1:]) @ weights)

    def _sampled(self, rows: Floats, others: Floats) -> Floats:
        from scipy.stats import qmc

        width = rows.shape[1] - 1
        points = qmc.Sobol(width, seed=self._random).random_base2((len(rows) - 1).bit_length())
        ranks = points[: len(rows)].argsort(axis=1).argsort(axis=1)
        firsts = ranks[:, None] < np.arange(1, width)[:, None]
        steps = np.diff(self._mixed(rows, others, firsts) - self._mixed(others, rows, firsts)) / 2
        return np.take_along_axis(steps, ranks, axis=1)
