"""Lowered features: a program of stages, with its values, its derivatives and its features' names.

This is all that a model, its file, the exporters and the explanations know about features.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, takewhile
from string import Template
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from glassnet.arrays import Floats, Ints
from glassnet.encoding.operations import (
    FUNCTIONS,
    MISSING,
    Elementwise,
    Expression,
    Gather,
    Leaf,
    MatrixProduct,
    Parameter,
    ReadCategory,
    ReadNumber,
    walk,
)
from glassnet.encoding.schema import Column

_BLOCK_NUMBERS = 65_536  # so that a stage's temporary arrays stay in the processor's cache
_LEAST_BLOCK_ROWS = 32
_QUOTED_CHARACTERS = 200  # of one feature's name, within another's


class Stage:
    """One formula and a table of parameters. Each row of the table gives one feature.

    A column holds positions, as integers, or constants; that of a matrix product has a row of
    weights in each cell. `label` is the template of a feature's name: in it, `$column` stands for
    the input, category or feature that the column points to, and `$row` counts from 1. Exported
    code has `name` and the columns' names in identifiers, and `description` as a comment.
    """

    def __init__(
        self,
        name: str,
        description: str,
        label: str,
        formula: Expression,
        table: dict[str, NDArray[Any]],
    ) -> None:
        self.name, self.description, self.label = name, description, label
        self.formula, self.table = formula, table

    @property
    def count(self) -> int:
        return len(next(iter(self.table.values())))

    def sources(self, product: MatrixProduct) -> range:
        """The positions of the features that a matrix product reads."""
        return range(product.start, product.start + self.table[product.weights].shape[1])

    def evaluate(self, node: Expression, slots: Floats, features: Floats) -> Floats:
        """A part of the formula, as a new (rows, count) array. A parameter is (count,).

        Constants are rounded to the precision of `slots`.
        """
        table = self.table
        match node:
            case Parameter(column):
                return table[column].astype(slots.dtype, copy=False)
            case Elementwise(function, arguments):
                values = [self.evaluate(argument, slots, features) for argument in arguments]
                compute = FUNCTIONS[function].value
                if not isinstance(compute, np.ufunc):
                    return compute(*values)
                return np.asarray(compute(*values, out=values[0 if values[0].ndim == 2 else 1]))
            case ReadNumber(slot, fill):
                numbers: Floats = slots[:, table[slot]]
                if np.count_nonzero(missing := np.isnan(numbers)):
                    np.copyto(numbers, table[fill], where=missing)
                return numbers
            case ReadCategory(slot, category, fill):
                given = slots[:, table[slot]]
                holds = (given == table[category]) & (table[category] != MISSING)
                return np.where(np.isnan(given), table[fill].astype(slots.dtype), holds)
            case Gather(source):
                return features[:, table[source]]
            case MatrixProduct(weights, start):
                matrix = table[weights].astype(slots.dtype, copy=False)
                return features[:, start : start + matrix.shape[1]] @ matrix.T

    def leaf_slopes(
        self, node: Expression, slots: Floats, features: Floats
    ) -> Iterator[tuple[Leaf, Floats | float]]:
        """Yield each leaf under `node` that can vary, with ∂node/∂leaf by the chain rule."""
        if not isinstance(node, Elementwise):
            if not isinstance(node, Parameter | ReadCategory):
                yield node, 1.0
            return
        values = [self.evaluate(argument, slots, features) for argument in node.arguments]
        for argument, slope in zip(node.arguments, FUNCTIONS[node.function].slopes, strict=False):
            for leaf, inner in self.leaf_slopes(argument, slots, features):
                yield leaf, slope(*values) * inner


class FeatureProgram(Struct, frozen=True, dict=True):
    """Stages that run in turn. The features are those of the first, then the second, and so on."""

    stages: tuple[Stage, ...]

    @cached_property
    def layout(self) -> list[tuple[Stage, slice]]:
        """Each stage, with the positions of its features."""
        stops = accumulate(stage.count for stage in self.stages)
        pairs = zip(self.stages, stops, strict=True)
        return [(stage, slice(stop - stage.count, stop)) for stage, stop in pairs]

    @cached_property
    def count(self) -> int:
        return self.layout[-1][1].stop if self.stages else 0

    def count_of(self, name: str) -> int:
        """How many features the stage of this name has, or 0 if there is no such stage."""
        return sum(stage.count for stage in self.stages if stage.name == name)

    def direct(self) -> "FeatureProgram":
        """The leading stages, which read the inputs alone. Their features keep their positions."""

        def reads_no_feature(stage: Stage) -> bool:
            return not any(isinstance(node, Gather | MatrixProduct) for node in walk(stage.formula))

        return FeatureProgram(tuple(takewhile(reads_no_feature, self.stages)))

    def values(self, slots: Floats, out: Floats | None = None) -> Floats:
        """Return (rows, features), in `out` if it is given."""
        features = np.empty((len(slots), self.count), slots.dtype) if out is None else out
        step = max(_LEAST_BLOCK_ROWS, _BLOCK_NUMBERS // max(1, self.count))
        for start in range(0, len(slots), step):
            given, block = slots[start : start + step], features[start : start + step]
            for stage, positions in self.layout:
                block[:, positions] = stage.evaluate(stage.formula, given, block)
        return features

    def backpropagate(self, slots: Floats, features: Floats, by_feature: Floats) -> Floats:
        """Turn ∂output/∂feature, which is overwritten, into ∂output/∂slot.

        Both are (rows, outputs, ·). The slope along a missing input is 0.
        """
        by_slot = np.zeros((*by_feature.shape[:2], slots.shape[1]))
        for stage, positions in reversed(self.layout):
            for leaf, slope in stage.leaf_slopes(stage.formula, slots, features):
                slopes = np.broadcast_to(slope, (len(slots), stage.count))
                if isinstance(leaf, ReadNumber):
                    slopes = np.where(np.isnan(slots[:, stage.table[leaf.slot]]), 0, slopes)
                by_leaf = by_feature[:, :, positions] * slopes[:, None]
                match leaf:
                    case ReadNumber(slot):
                        _scatter_add(by_slot, stage.table[slot], by_leaf)
                    case Gather(source):
                        _scatter_add(by_feature, stage.table[source], by_leaf)
                    case MatrixProduct(weights):
                        by_feature[:, :, stage.sources(leaf)] += by_leaf @ stage.table[weights]
        return by_slot

    def locate(self, feature: int) -> tuple[Stage, int]:
        """The stage that computes a feature, and its row in that stage's table."""
        return next((stage, feature - at.start) for stage, at in self.layout if feature < at.stop)

    @cached_property
    def dependencies(self) -> list[tuple[int, ...]]:
        """For each feature, the slots that it is computed from."""
        found: list[tuple[int, ...]] = []
        for stage in self.stages:
            rows: list[tuple[int, ...]] = [()] * stage.count
            for node in walk(stage.formula):
                match node:
                    case ReadNumber(slot) | ReadCategory(slot):
                        more = [(index,) for index in stage.table[slot].tolist()]
                    case Gather(source):
                        more = [found[index] for index in stage.table[source]]
                    case MatrixProduct():
                        more = [tuple(s for k in stage.sources(node) for s in found[k])] * len(rows)
                    case _:
                        continue
                rows = [tuple(dict.fromkeys(a + b)) for a, b in zip(rows, more, strict=True)]
            found += rows
        return found

    @property
    def slots(self) -> Ints:
        """For each feature, the first of the slots that it is computed from."""
        return np.array([slots[0] for slots in self.dependencies], dtype=np.intp)

    def names(self, inputs: tuple[Column, ...]) -> list[str]:
        """Each feature's name, for people to read."""
        names: list[str] = []
        for stage in self.stages:
            for row in range(stage.count):
                words = {"row": str(row + 1)}
                for node in walk(stage.formula):
                    if isinstance(node, ReadNumber | ReadCategory):
                        words[node.slot] = inputs[stage.table[node.slot][row]].name
                    if isinstance(node, ReadCategory):
                        labels = inputs[stage.table[node.slot][row]].categories or ()
                        index = stage.table[node.category][row]
                        words[node.category] = "missing" if index == MISSING else str(labels[index])
                    if isinstance(node, Gather):
                        quoted = names[stage.table[node.source][row]]
                        words[node.source] = quoted[:_QUOTED_CHARACTERS]
                names.append(Template(stage.label).safe_substitute(words))
        return names


def _scatter_add(totals: Floats, positions: Ints, terms: Floats) -> None:
    """Add along the last axis, where a position may come more than once."""
    order = np.argsort(positions, kind="stable")
    distinct, starts = np.unique(positions[order], return_index=True)
    totals[:, :, distinct] += np.add.reduceat(terms[:, :, order], starts, axis=2)
