"""The kinds of feature, which are the numbers that networks take in, and how each is lowered.

A kind is a record of one feature's parameters. Its `lower` turns all the features of that kind
into one `Stage` of primitive operations, which is the only place where its formula is written.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace
from numpy.typing import NDArray

from glassnet.arrays import Floats, Ints
from glassnet.encoding.operations import (
    Expression,
    Gather,
    Parameter,
    ReadCategory,
    ReadNumber,
    apply,
)
from glassnet.encoding.program import FeatureProgram, Stage

_UNBOUNDED = (-1e300, 1e300)  # neither JSON nor a spreadsheet has infinity


class NumericFeature(Struct, frozen=True):
    """An input standardised to u = (input − center) / scale, and then softly clipped.

    With c being u clipped to `linear_range`, the feature is c + softness × asinh((u − c) /
    softness), which grows only as a logarithm outside that range. With no range it is u.
    """

    slot: int
    center: float = 0.0
    scale: float = 1.0
    fill: float = 0.0  # takes the place of a missing input, in the user's units
    linear_range: tuple[float, float] | None = None
    softness: float = 1.0

    @classmethod
    def lower(cls, features: Sequence[Self]) -> Stage:
        formula, table = cls._standardized(features, ReadNumber("input", "if_missing"))
        description = "A standardised input."
        if "softness" in table:
            description = "A standardised input, which grows as a logarithm beyond low and high."
        return Stage("numeric", description, "$input", formula, table)

    @classmethod
    def _standardized(
        cls, features: Sequence[Self], value: Expression
    ) -> tuple[Expression, dict[str, NDArray[Any]]]:
        table = _indices(input=[feature.slot for feature in features]) | _constants(
            center=[feature.center for feature in features],
            scale=[feature.scale for feature in features],
            if_missing=[feature.fill for feature in features],
        )
        formula = (value - Parameter("center")) / Parameter("scale")
        if any(feature.linear_range for feature in features):
            low, high = zip(*(one.linear_range or _UNBOUNDED for one in features), strict=True)
            table |= _constants(low=low, high=high, softness=[one.softness for one in features])
            formula = apply("soft_clip", formula, *map(Parameter, ("low", "high", "softness")))
        return formula, table

    def values(self, column: Floats) -> Floats:
        """This feature alone, from the values of its input."""
        stage, slots = self.lower([replace(self, slot=0)]), np.asarray(column, float)[:, None]
        return stage.evaluate(stage.formula, slots, slots[:, :0])[:, 0]


class LogFeature(NumericFeature, frozen=True):
    """The same, of an input's natural logarithm."""

    floor: float = 1e-30  # a smaller input counts as this, so that 0 has a logarithm

    @classmethod
    def lower(cls, features: Sequence[Self]) -> Stage:
        positive = apply("max", ReadNumber("input", "if_missing"), Parameter("least"))
        formula, table = cls._standardized(features, apply("log", positive))
        table |= _constants(least=[feature.floor for feature in features])
        return Stage("logarithm", "An input's standardised log.", "log $input", formula, table)


class PeriodicFeature(Struct, frozen=True):
    """sin(frequency × input + phase). An input that wraps around has a sine and a cosine."""

    slot: int
    frequency: float
    phase: float
    fill: float

    @classmethod
    def lower(cls, features: Sequence[Self]) -> Stage:
        table = _indices(input=[feature.slot for feature in features]) | _constants(
            frequency=[feature.frequency for feature in features],
            phase=[feature.phase for feature in features],
            if_missing=[feature.fill for feature in features],
        )
        angle = Parameter("frequency") * ReadNumber("input", "if_missing") + Parameter("phase")
        description = "A sine of an input that wraps around."
        return Stage("periodic", description, "sine of $input", apply("sin", angle), table)


class IndicatorFeature(Struct, frozen=True):
    """One-hot encoding: 1 if the input holds this category, `fill` if it is missing, else 0."""

    slot: int
    category: int  # an index, or MISSING, which nothing equals
    fill: float

    @classmethod
    def lower(cls, features: Sequence[Self]) -> Stage:
        table = _indices(
            input=[feature.slot for feature in features],
            category=[feature.category for feature in features],
        ) | _constants(if_missing=[feature.fill for feature in features])
        description = "1 if an input holds a category, else 0. Category -1 only marks it missing."
        formula = ReadCategory("input", "category", "if_missing")
        return Stage("indicator", description, "$input is $category", formula, table)


class DerivedFeature(Struct, frozen=True):
    """A feature that is computed from earlier features, and so holds their positions."""

    def renumbered(self, positions: Sequence[int]) -> Self:
        """The same feature, once the feature that was at k has moved to `positions[k]`."""
        raise NotImplementedError


class FourierFeature(DerivedFeature, frozen=True):
    """sin(frequency × source + phase), which lets a network follow fine detail (Tancik 2020)."""

    source: int
    frequency: float
    phase: float

    @classmethod
    def lower(cls, features: Sequence[Self]) -> Stage:
        table = _indices(source=[feature.source for feature in features]) | _constants(
            frequency=[feature.frequency for feature in features],
            phase=[feature.phase for feature in features],
        )
        formula = apply("sin", Parameter("frequency") * Gather("source") + Parameter("phase"))
        return Stage("fourier", "A sine of an earlier feature.", "sine of $source", formula, table)

    def renumbered(self, positions: Sequence[int]) -> Self:
        return replace(self, source=positions[self.source])


class HatFeature(DerivedFeature, frozen=True):
    """A linear B-spline of its source: 1 at `peak`, and 0 below `start` and above `end`."""

    source: int
    start: float
    peak: float
    end: float

    @classmethod
    def lower(cls, features: Sequence[Self]) -> Stage:
        table = _indices(source=[feature.source for feature in features]) | _constants(
            start=[feature.start for feature in features],
            rise=[1 / (feature.peak - feature.start) for feature in features],
            stop=[feature.end for feature in features],
            fall=[1 / (feature.peak - feature.end) for feature in features],
            base=[0] * len(features),
        )
        rising = (Gather("source") - Parameter("start")) * Parameter("rise")
        falling = (Gather("source") - Parameter("stop")) * Parameter("fall")
        formula = apply("max", apply("min", rising, falling), Parameter("base"))
        return Stage(
            "hat", "A triangle along an earlier feature.", "hat on $source", formula, table
        )

    def renumbered(self, positions: Sequence[int]) -> Self:
        return replace(self, source=positions[self.source])


class ProductFeature(DerivedFeature, frozen=True):
    """Two features multiplied, or one squared."""

    first: int
    second: int

    @classmethod
    def lower(cls, features: Sequence[Self]) -> Stage:
        table = _indices(
            first=[feature.first for feature in features],
            second=[feature.second for feature in features],
        )
        formula, description = Gather("first") * Gather("second"), "Two features multiplied."
        return Stage("product", description, "$first × $second", formula, table)

    def renumbered(self, positions: Sequence[int]) -> Self:
        return replace(self, first=positions[self.first], second=positions[self.second])


class Features(Struct, frozen=True):
    """A set of features, with a field for each kind. They are numbered in this order."""

    numeric: tuple[NumericFeature, ...] = ()
    logs: tuple[LogFeature, ...] = ()
    periodic: tuple[PeriodicFeature, ...] = ()
    indicators: tuple[IndicatorFeature, ...] = ()
    fourier: tuple[FourierFeature, ...] = ()
    hats: tuple[HatFeature, ...] = ()
    products: tuple[ProductFeature, ...] = ()

    def lower(self) -> FeatureProgram:
        """The same features as primitive operations, which is how a model holds them."""
        return FeatureProgram(tuple(group[0].lower(group) for group in astuple(self) if group))

    @property
    def count(self) -> int:
        return sum(map(len, astuple(self)))

    @property
    def monotone(self) -> tuple[NumericFeature, ...]:
        """The leading features, each of which rises with one input."""
        return self.numeric + self.logs

    @property
    def slots(self) -> Ints:
        """For each feature, the first of the slots that it is computed from."""
        return self.lower().slots

    def values(self, slots: Floats, out: Floats | None = None) -> Floats:
        """Return (rows, features), in `out` if it is given."""
        return self.lower().values(slots, out)


def select_features(features: Features, positions: Sequence[int]) -> Features:
    """The features at these positions, of a set that has no derived features."""
    selected, start = [], 0
    for group in astuple(features):
        selected.append(tuple(group[k - start] for k in positions if 0 <= k - start < len(group)))
        start += len(group)
    return Features(*selected)


def merge_features(feature_sets: Sequence[Features]) -> tuple[Features, list[tuple[int, ...]]]:
    """One set that serves them all, and the positions in it of each one's features.

    A feature that reads the inputs directly is kept once, however many sets have it.
    """
    merged: list[tuple[Any, ...]] = []
    positions: list[list[int]] = [[] for _ in feature_sets]
    for groups in zip(*map(astuple, feature_sets), strict=True):
        start = sum(map(len, merged))
        kept: list[Any] = []
        shared: dict[object, int] = {}
        for group, own in zip(groups, positions, strict=True):
            for feature in group:
                if isinstance(feature, DerivedFeature):
                    own.append(start + len(kept))
                    kept.append(feature.renumbered(own))
                    continue
                if feature not in shared:
                    shared[feature] = start + len(kept)
                    kept.append(feature)
                own.append(shared[feature])
        merged.append(tuple(kept))
    return Features(*merged), list(map(tuple, positions))


def _indices(**columns: Sequence[int]) -> dict[str, NDArray[Any]]:
    return {name: np.array(cells, np.intp) for name, cells in columns.items()}


def _constants(**columns: Sequence[Any]) -> dict[str, NDArray[Any]]:
    return {name: np.array(cells, np.float64) for name, cells in columns.items()}
